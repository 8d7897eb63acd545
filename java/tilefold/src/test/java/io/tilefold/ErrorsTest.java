package io.tilefold;

import static io.tilefold.Fixtures.LONG;
import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Fixtures.mask;
import static io.tilefold.Op.MAX;
import static io.tilefold.Op.MEAN;
import static io.tilefold.Op.SUM;
import static io.tilefold.Scan.Mode.INCLUSIVE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tilefold.oracle.Type;
import io.tilefold.oracle.Typed;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each bad argument gets its exception, in each access mode, and no output changes. */
class ErrorsTest {
  private final float[] floatOut = filled(6, 99f);
  private final int[] intOut = filled(6, 99);
  private final View six = View.of(floats(1, 2, 3, 4, 5, 6));
  private final View matrix = six.reshape(2, 3);
  private final View integers = View.of(ints(1, 2, 3, 4, 5, 6));

  @Test
  void ranges() {
    for (Type type : Type.NUMBERS) {
      Object a = type.newArray(3);
      outside(() -> Typed.call(Reduce.class, "sum", a, -1, 2), "from = -1 is outside 0..3");
      outside(() -> Typed.call(Reduce.class, "sum", a, 2, 1), "to = 1 is outside 2..3");
      outside(() -> Typed.call(Reduce.class, "sum", a, 0, 4), "to = 4 is outside 0..3");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"min", "max", "argMin", "argMax"})
  void extremesOfNothing(String method) {
    for (Type type : Type.NUMBERS) {
      illegal(() -> Typed.call(Reduce.class, method, type.newArray(0)), "empty");
    }
  }

  @Test
  void axes() {
    illegal(() -> Reduce.along(SUM, matrix, ints(2), out(2)), "axes[0] = 2 is outside -2..1");
    illegal(() -> Reduce.along(SUM, matrix, ints(-3), out(2)), "axes[0] = -3 is outside -2..1");
    illegal(() -> Reduce.along(SUM, matrix, ints(Integer.MIN_VALUE), out(2)), "axes");
    illegal(() -> Reduce.along(SUM, matrix, ints(1, -1), out(2)), "twice");
    illegal(() -> Reduce.along(SUM, matrix, new int[LONG], out(3)), "axes");
    illegal(() -> Reduce.argAlong(MAX, matrix, 2, intOut(2)), "axis = 2");
    illegal(() -> Reduce.argAlong(MAX, six.range(0, 0).reshape(2, 0), 1, intOut(2)), "empty");
    illegal(() -> Scan.along(SUM, INCLUSIVE, matrix, -3, out(6)), "axis = -3");
  }

  @Test
  void aScalarHasNoRows() {
    View scalar = six.range(0, 1).reshape();
    View one = View.of(ints(0));
    illegal(() -> Reduce.segments(SUM, scalar, View.of(ints(0, 1)), out(1)));
    illegal(() -> Scan.along(SUM, INCLUSIVE, scalar, 0, out(1)));
    illegal(() -> Scatter.into(SUM, scalar, one, out(1)));
    illegal(() -> Compact.repeat(scalar, one, out(1)));
  }

  @Test
  void operations() {
    illegal(() -> Reduce.argAlong(SUM, matrix, 0, intOut(3)), "op");
    illegal(() -> Scan.along(MEAN, INCLUSIVE, six, 0, out(6)), "MEAN");
    illegal(() -> Scan.segments(MEAN, INCLUSIVE, six, View.of(ints(0, 6)), out(6)), "MEAN");
    illegal(() -> Scatter.into(MEAN, six, View.of(new int[6]), out(6)), "MEAN");
    try (ScatterPlan plan = ScatterPlan.of(ints(0), ints(0), 6, 6)) {
      illegal(() -> plan.into(MEAN, six, out(6)), "MEAN");
    }
  }

  @Test
  void everyPairOfTypesThatDoesNotWiden() {
    View zero = View.of(ints(0));
    View bounds = View.of(ints(0, 1));
    try (ScatterPlan plan = ScatterPlan.of(ints(0), ints(0), 1, 1)) {
      for (Type from : Type.values()) {
        for (Type to : Type.values()) {
          View in = Typed.view(from.newArray(1));
          View out = Typed.view(to.newArray(1));
          if (!from.outputs(SUM).contains(to)) {
            illegal(() -> Reduce.along(SUM, in, ints(0), out), "out");
            illegal(() -> Reduce.segments(MAX, in, bounds, out), "out");
            illegal(() -> Reduce.partials(in, 1, 1, out), "out");
            illegal(() -> Scan.along(SUM, INCLUSIVE, in, 0, out), "out");
            illegal(() -> Scan.segments(SUM, INCLUSIVE, in, bounds, out), "out");
            illegal(() -> Scatter.into(SUM, in, zero, out), "out");
            illegal(() -> plan.into(SUM, in, out), "out");
          }
          if (!from.outputs(MEAN).contains(to)) {
            illegal(() -> Reduce.along(MEAN, in, ints(0), out), "out");
            illegal(() -> Scatter.reduce(MEAN, in, zero, out), "out");
          }
          if (from != to && from != Type.BOOLEAN) {
            illegal(() -> Compact.filter(in, View.of(mask(true)), out), "out");
            illegal(() -> Compact.repeat(in, zero, out), "out");
            illegal(() -> Compact.interleave(new View[] {in}, out));
          }
        }
      }
    }
  }

  @Test
  void typesAndShapesOfIndices() {
    View matrixOfZeros = View.of(new int[6]).reshape(6, 1);
    for (View bad : List.of(View.of(new float[6]), View.of(new double[6]), matrixOfZeros)) {
      illegal(() -> Reduce.segments(SUM, six, bad, out(5)), "offsets");
      illegal(() -> Scan.segments(SUM, INCLUSIVE, six, bad, out(6)), "offsets");
      illegal(() -> Scatter.into(SUM, six, bad, out(6)), "index");
      illegal(() -> Compact.repeat(six, bad, out(6)), "counts");
      illegal(() -> Compact.filter(six, bad, out(6)), "keep");
    }
    illegal(() -> Compact.filter(six, View.of(new short[6]), out(6)), "keep");
    illegal(() -> Compact.filter(six, View.of(new boolean[6]).reshape(6, 1), out(6)), "keep");
    illegal(() -> Reduce.argAlong(MAX, matrix, 0, out(3)), "out");
    illegal(() -> Compact.dropInfinite(new View[] {integers}, intOut(6)));
  }

  @Test
  void shapesOfOutputs() {
    illegal(() -> Reduce.along(SUM, matrix, ints(0), out(2)), "out");
    illegal(() -> Reduce.along(SUM, matrix, ints(0), out(4)), "out");
    illegal(() -> Reduce.along(SUM, matrix, ints(0), out(3).reshape(3, 1)), "out");
    illegal(() -> Reduce.argAlong(MAX, matrix, 0, intOut(2)), "out");
    illegal(() -> Reduce.segments(SUM, six, View.of(ints(0, 3, 6)), out(3)), "out");
    illegal(() -> Reduce.partials(six, 2, 1, out(2)), "out");
    illegal(() -> Scan.along(SUM, INCLUSIVE, matrix, 0, out(6).reshape(3, 2)), "out");
    illegal(() -> Scan.segments(SUM, INCLUSIVE, six, View.of(ints(0, 3)), out(3)), "out");
    illegal(() -> Scatter.into(SUM, matrix, View.of(ints(0, 0)), out(6).reshape(3, 2)), "out");
    illegal(() -> Scatter.into(SUM, matrix, View.of(ints(0, 0)), out(4)), "out");
    illegal(() -> Compact.filter(matrix, View.of(mask(true, true)), out(6).reshape(3, 2)), "out");
  }

  @Test
  void outputsWhoseElementsOverlap() {
    View broadcast = out(6).strided(0, ints(6), ints(0));
    View sliding = out(6).strided(0, ints(2, 3), ints(2, 1));
    View woven = out(6).strided(2, ints(2, 2), ints(1, -1));
    illegal(() -> Reduce.along(SUM, six, ints(), broadcast), "out");
    illegal(() -> Scan.along(SUM, INCLUSIVE, matrix, 0, sliding), "out");
    illegal(() -> Scan.along(SUM, INCLUSIVE, six.range(0, 4).reshape(2, 2), 0, woven), "out");
    illegal(() -> Scatter.into(SUM, six, View.of(new int[6]), broadcast), "out");
    illegal(() -> Compact.dropInfinite(new View[] {six}, broadcast), "out");
  }

  @Test
  void lengthsThatDiffer() {
    float[] three = {1, 2, 3};
    illegal(() -> Scan.inclusive(three, floatOut), "3", "6");
    illegal(() -> Scan.exclusive(new float[7], floatOut), "7", "6");
    illegal(() -> Scatter.sum(three, ints(0, 0), 1), "3", "2");
    illegal(() -> Scatter.sum(three, ints(0), ints(0, 0), 1), "pre");
    illegal(() -> Scatter.into(SUM, six, View.of(ints(0)), out(6)), "index");
    illegal(() -> Scatter.events(mask(true), ints(0), ints(), 1f, floatOut), "offsets");
    illegal(() -> Scatter.events(mask(true), ints(0, 1), ints(0), three, floatOut), "weights");
    illegal(() -> ScatterPlan.of(ints(0), ints(0, 0), 1, 1), "pre");
    illegal(() -> Compact.filter(three, mask(true), floatOut), "keep");
    illegal(() -> Compact.filter(six, View.of(mask(true)), out(6)), "keep");
    illegal(() -> Compact.repeat(six, View.of(ints(1)), out(6)), "counts");
    illegal(
        () -> Compact.interleave(new View[] {six.range(0, 2), six.range(0, 3)}, out(6)), "streams");
    illegal(() -> Compact.interleave(new View[] {six.range(0, 2), integers.range(0, 2)}, out(6)));
    illegal(
        () ->
            Compact.dropInfinite(
                new View[] {matrix.range(0, 1), six.range(0, 2).reshape(1, 2)}, out(6)),
        "streams");
    try (ScatterPlan plan = ScatterPlan.of(ints(0), ints(0), 6, 3)) {
      illegal(() -> plan.into(SUM, six.range(0, 5), out(3)), "values");
      illegal(() -> plan.reduce(SUM, six, out(4)), "out");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "0, 1, factor",
    "-2, 1, factor",
    "4, 1, factor",
    "3, 2, pack",
    "3, 0, pack",
    "3, -1, pack"
  })
  void factorsAndPacks(int factor, int pack, String culprit) {
    illegal(() -> Reduce.partials(six, factor, pack, out(2)), culprit);
  }

  @Test
  void negativeSizes() {
    illegal(() -> Scatter.sum(floats(), ints(), -1), "size = -1");
    illegal(() -> Scatter.sum(floats(), longs(), longs(), -1), "size = -1");
    illegal(() -> Scatter.sumConstant(1.0, ints(), -1), "size = -1");
    illegal(() -> Scatter.count(ints(), -1), "size = -1");
    illegal(() -> ScatterPlan.of(ints(), ints(), -1, 0), "inSize = -1");
    illegal(() -> ScatterPlan.of(longs(), longs(), 0, -1), "outSize = -1");
  }

  @Test
  void offsets() {
    List<Consumer<View>> calls =
        List.of(
            offsets -> Reduce.segments(SUM, six, offsets, out(2)),
            offsets -> Scan.segments(SUM, INCLUSIVE, six, offsets, out(6)));
    for (Consumer<View> call : calls) {
      illegal(() -> call.accept(View.of(ints(0, 4, 3))), "offsets[2] = 3");
      illegal(() -> call.accept(View.of(ints())), "offsets");
      outside(() -> call.accept(View.of(ints(0, 4, 7))), "offsets[2] = 7 is outside");
      outside(() -> call.accept(View.of(ints(-1, 4, 6))), "offsets[0] = -1 is outside 0..6");
      outside(() -> call.accept(View.of(longs(0, 4, (1L << 32) + 5))), "offsets[2] = 4294967301");
    }
    boolean[] both = {true, true};
    illegal(() -> Scatter.events(both, ints(0, 2, 1), ints(0, 1), 1f, floatOut), "offsets[2] = 1");
    outside(() -> Scatter.events(both, ints(0, 1, 3), ints(0, 1), 1f, floatOut), "offsets[2] = 3");
    outside(
        () -> Scatter.events(both, ints(-1, 1, 2), ints(0, 1), 1f, floatOut), "offsets[0] = -1");
  }

  @ParameterizedTest
  @CsvSource({"2, -1", "2, 6", "2, 4294967297", "530011, -1", "530011, 6", "530011, -4294967295"})
  void aBadIndexAtTheVeryEnd(int edges, long bad) {
    long[] wide = new long[edges];
    wide[edges - 1] = bad;
    int[] narrow = Arrays.stream(wide).mapToInt(i -> (int) i).toArray();
    float[] values = filled(edges, 1f);
    float[] sources = filled(6, 1f);
    String error = "[" + (edges - 1) + "] = " + bad + " is outside 0..5";
    for (Object index : bad == (int) bad ? List.of(wide, narrow) : List.of(wide)) {
      Object zeros = index == wide ? new long[edges] : new int[edges];
      outside(() -> Typed.call(Scatter.class, "sum", sources, zeros, index, 6), "post" + error);
      outside(() -> Typed.call(Scatter.class, "sum", sources, index, zeros, 1), "pre" + error);
      outside(() -> Typed.call(Scatter.class, "sumConstant", 1.0, index, 6), "post" + error);
      outside(() -> Typed.call(Scatter.class, "count", index, 6), "index" + error);
      outside(() -> Typed.call(ScatterPlan.class, "of", zeros, index, 1, 6), "post" + error);
      outside(() -> Typed.call(ScatterPlan.class, "of", index, zeros, 6, 1), "pre" + error);
      View slots = Typed.view(index);
      outside(() -> Scatter.into(SUM, View.of(values), slots, out(6)), "index" + error);
      outside(() -> Scatter.reduce(MAX, View.of(values), slots, out(6)), "index" + error);
      outside(() -> Scatter.reduce(MEAN, View.of(values), slots, out(6)), "index" + error);
    }
    if (bad == (int) bad) {
      int[] offsets = {0, 1, edges};
      outside(() -> Scatter.sum(values, narrow, 6), "index" + error);
      outside(
          () -> Scatter.events(mask(true, true), offsets, narrow, 1f, floatOut), "post" + error);
      outside(
          () -> Scatter.events(mask(true, true), offsets, narrow, values, floatOut),
          "post" + error);
    }
  }

  @Test
  void theFirstBadIndexIsTheOneReported() {
    int[] index = Fixtures.spreadInts(0, 0, 1 << 22, -1, -2);
    float[] values = new float[LONG];
    String error = "index[" + Fixtures.spot(1, 4) + "] = 4194304";
    Configurations.all(
        () -> {
          assertRefused(
              IndexOutOfBoundsException.class, () -> Scatter.sum(values, index, 1 << 20), error);
          assertRefused(
              IndexOutOfBoundsException.class,
              () -> Scatter.into(SUM, View.of(values), View.of(index), View.of(values)),
              error);
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {7, LONG})
  void outputsTooShortForACompaction(int n) {
    float[] in = filled(n, 1f);
    boolean[] all = new boolean[n];
    Arrays.fill(all, true);
    outside(() -> Compact.filter(in, all, floatOut), "out");
    outside(() -> Compact.indices(all, intOut), "out");
    outside(() -> Compact.dropInfinite(in, floatOut), "out");
    outside(() -> Compact.filter(View.of(in), View.of(all), out(6)), "out");
    outside(() -> Compact.dropInfinite(new View[] {six, View.of(in)}, out(6)), "out");
    outside(() -> Compact.repeat(six.range(0, 2), View.of(ints(1, n - 1)), out(6)), "out");
    outside(() -> Compact.interleave(new View[] {View.of(in)}, out(6)), "out");
  }

  @Test
  void counts() {
    View three = six.range(0, 3);
    illegal(() -> Compact.repeat(three, View.of(ints(2, 2, -1)), out(6)), "counts[2] = -1");
    // Each total would wrap to 2.
    int max = Integer.MAX_VALUE;
    outside(() -> Compact.repeat(three, View.of(ints(max, max, 4)), out(6)));
    outside(() -> Compact.repeat(three, View.of(longs(Long.MAX_VALUE, Long.MAX_VALUE, 4)), out(6)));
  }

  @Test
  void aCopiedOutputIsUnchangedToo() {
    FloatBuffer buffer = ByteBuffer.allocate(24).asFloatBuffer();
    outside(() -> Scatter.into(SUM, six, View.of(ints(0, 1, 2, 3, 4, 6)), View.of(buffer)));
    assertEquals(FloatBuffer.allocate(6), buffer);
  }

  private View out(int length) {
    return View.of(floatOut).range(0, length);
  }

  private View intOut(int length) {
    return View.of(intOut).range(0, length);
  }

  private void illegal(Executable call, String... fragments) {
    refused(IllegalArgumentException.class, call, fragments);
  }

  private void outside(Executable call, String... fragments) {
    refused(IndexOutOfBoundsException.class, call, fragments);
  }

  private void refused(Class<? extends Throwable> type, Executable call, String... fragments) {
    Configurations.inEachAccessMode(
        () -> {
          assertRefused(type, call, fragments);
          assertArrayEquals(filled(6, 99f), floatOut);
          assertArrayEquals(filled(6, 99), intOut);
        });
  }
}
