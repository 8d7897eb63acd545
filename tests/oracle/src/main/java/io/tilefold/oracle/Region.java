package io.tilefold.oracle;

import io.tilefold.View;
import io.tilefold.oracle.Storage.Format;
import java.util.Arrays;
import java.util.function.UnaryOperator;

/** One array or buffer of a {@link Trial}, with all that it holds before and after the call. */
final class Region {
  final Type type;
  final Format format;

  /** The contents before the call, which may change until the region is first used. */
  long[] before;

  private int[] resultPositions = {};
  private long[] result = {};
  private Storage live;
  private Storage initial;
  private Storage expected;

  /** A copy of the live values, which stands in for them. */
  private View moved;

  Region(Type type, Format format, long[] before) {
    this.type = type;
    this.format = format;
    this.before = before;
  }

  void expect(int[] positions, long[] values) {
    resultPositions = positions;
    result = values;
  }

  Storage live() {
    return live;
  }

  View view() {
    return moved == null ? live.view() : moved;
  }

  void moveTo(UnaryOperator<View> place) {
    reset();
    moved = place.apply(live.view());
  }

  void reset() {
    if (live != null) {
      live.copyFrom(initial);
      return;
    }
    long[] after = before.clone();
    for (int i = 0; i < resultPositions.length; i++) {
      after[resultPositions[i]] = result[i];
    }
    live = new Storage(format, type, before);
    initial = new Storage(format, type, before);
    expected = resultPositions.length == 0 ? initial : new Storage(format, type, after);
  }

  /** Checks every element: the result, the gaps in it, its neighbours, and the inputs. */
  void check() {
    if (moved == null && live.hasSameBytes(expected)) {
      return;
    }
    long[] right = expected.values();
    long[] actual = moved == null ? live.values() : movedValues();
    int at = Arrays.mismatch(right, actual);
    if (at >= 0) {
      throw new AssertionError(
          "position %d of %s went from %s to %s, not to %s"
              .formatted(
                  at, this, type.box(before[at]), type.box(actual[at]), type.box(right[at])));
    }
  }

  private long[] movedValues() {
    Object array = type.newArray(before.length);
    moved.copyTo(Typed.view(array));
    return Dense.of(array).values;
  }

  @Override
  public String toString() {
    return "%s[%d] %s"
        .formatted(type, before.length, format.equals(Format.ARRAY) ? "array" : format);
  }
}
