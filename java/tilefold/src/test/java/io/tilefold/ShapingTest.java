package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.mask;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Shaping derived views, and reshaping without a copy. */
@Tag("once")
class ShapingTest {
  private static final View MATRIX = View.of(IntStream.range(0, 24).toArray()).reshape(4, 6);

  @Test
  void reshapeSplitsAnyAxisAndJoinsThoseThatFollowEachOther() {
    View columns = MATRIX.range(1, 2, 6);
    assertEquals(list(columns), list(columns.reshape(2, 2, 1, 2, 2)));
    assertEquals(list(MATRIX.transpose()), list(MATRIX.transpose().reshape(3, 2, 4)));
    assertEquals(List.of(3, 9, 15, 21), list(MATRIX.range(-1, 3, 4).reshape(-1)));
    View scaled = MATRIX.times(View.of(ints(2)));
    assertEquals(list(scaled), list(scaled.reshape(3, 8)));
    assertEquals(List.of(), list(MATRIX.plus(MATRIX.range(0, 1)).range(0, 0).reshape(0, 5)));
  }

  @Test
  void reshapeNamesCopyToWhereItNeedsACopy() {
    View gathered = MATRIX.rows(View.of(ints(3, 0)));
    for (View view :
        List.of(
            MATRIX.transpose(),
            MATRIX.range(1, 0, 3),
            MATRIX.plus(MATRIX.range(0, 1)),
            gathered,
            MATRIX.abs().transpose().abs())) {
      assertRefused(IllegalArgumentException.class, () -> view.reshape(-1), "copyTo");
    }
  }

  @Test
  void onlyTheIndicesThatAreReadAreChecked() {
    View picked = MATRIX.take(View.of(ints(5, 0, 6, -1)).reshape(4, 1), 1);
    assertEquals(List.of(5, 6), list(picked.range(0, 2)));
    assertEquals(List.of(6, 5, 6), list(picked.rows(View.of(ints(1, 0, 1)))));
    assertRefused(IndexOutOfBoundsException.class, () -> list(picked.range(1, 3)), "= 6");
    assertRefused(
        IndexOutOfBoundsException.class, () -> list(picked.rows(View.of(ints(3)))), "= -1");
  }

  @Test
  void anEmptyViewServesIndicesThatAreAbsent() {
    View none = View.of(ints(7)).where(View.of(mask(false)));
    assertEquals(List.of(-1), list(View.of(ints(1, 2)).abs().range(2, 2).rows(none).orElse(-1)));
  }

  @Test
  void aViewMaySlideForEver() {
    int steps = 100_000;
    View view = View.of(IntStream.range(0, steps + 2).toArray()).times(2);
    for (int i = 0; i < steps; i++) {
      view = view.range(1, view.size());
    }
    assertEquals(List.of(2 * steps, 2 * steps + 2), list(view));
  }

  @Test
  void aStepThatDoesNotFitSaysWhatToWrite() {
    Class<IllegalArgumentException> type = IllegalArgumentException.class;
    assertRefused(type, MATRIX::exp, "exp needs float or double", "as(double.class)");
    assertRefused(type, MATRIX::not, "notEqualTo(0)");
    assertRefused(type, () -> MATRIX.atMost(1).and(MATRIX), "notEqualTo(0)");
    assertRefused(type, () -> MATRIX.lessThan(View.of(floats(1))), "as(double.class)");
    assertRefused(type, () -> MATRIX.orElse(0.5), "whole number", "as(double.class)");
    assertRefused(type, () -> MATRIX.take(View.of(ints(0)), 0), "as many axes", "reshape");
    assertRefused(type, () -> MATRIX.take(MATRIX.range(0, 3), 1), "broadcast");
    assertRefused(type, () -> MATRIX.take(MATRIX, 2), "axis = 2");
    assertRefused(type, () -> MATRIX.abs().range(2, 0, 1), "axis = 2");
    assertRefused(IndexOutOfBoundsException.class, () -> MATRIX.abs().range(1, 0, 7), "to = 7");
  }

  private static List<Integer> list(View view) {
    int[] out = new int[(int) view.size()];
    view.copyTo(View.of(out));
    return Arrays.stream(out).boxed().toList();
  }
}
