package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Fixtures.mask;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("once")
class TopTest {
  @Test
  void ordersAsDoubleCompareDoes() {
    View in = View.of(floats(0, 5, Float.NaN, -0f, 5, -Float.NaN));
    assertArrayEquals(ints(2, 5, 1, 4, 0, 3), top(Op.MAX, in, 6));
    assertArrayEquals(ints(3, 0, 1, 4, 2), top(Op.MIN, in, 5));
    assertArrayEquals(ints(), top(Op.MIN, in, 0));
    View close = View.of(longs(Long.MAX_VALUE - 1, Long.MIN_VALUE, Long.MAX_VALUE));
    assertArrayEquals(ints(2, 0, 1), top(Op.MAX, close, 3));
  }

  @Test
  void runsOutOfPresentElements() {
    View in = View.of(doubles(9, Double.NEGATIVE_INFINITY, Double.NaN, 1));
    View some = in.where(View.of(mask(false, true, false, true)));
    assertArrayEquals(ints(3, 1, -1), top(Op.MAX, some, 3));
  }

  @ParameterizedTest
  @CsvSource({"1, 530011, 5", "300, 16, 16", "20, 700, 30"})
  void repeatsArgAlong(int rows, int length, int k) {
    Random random = new Random(length);
    View values = View.of(random.ints((long) rows * length, 0, length / 2).toArray());
    int[] shape = {rows, length};
    for (View in : List.of(values.reshape(shape), values.strided(0, shape, ints(1, rows)))) {
      Op op = random.nextBoolean() ? Op.MIN : Op.MAX;
      boolean[] present = new boolean[rows * length];
      Arrays.fill(present, true);
      long[] expected = new long[rows * k];
      for (int rank = 0; rank < k; rank++) {
        View column = View.of(expected).strided(rank, ints(rows), ints(k));
        Reduce.argAlong(op, in.where(View.of(present).reshape(shape)), 1, column);
        for (int row = 0; row < rows; row++) {
          present[row * length + (int) expected[row * k + rank]] = false;
        }
      }
      Configurations.all(
          () -> {
            long[] found = new long[rows * k];
            Reduce.top(op, in, -1, View.of(found).reshape(rows, k));
            assertArrayEquals(expected, found);
          });
    }
  }

  @Test
  void takesTheCountFromTheSizeOfFlatOutputs() {
    int[] best = new int[4];
    Reduce.top(Op.MAX, View.of(new int[] {2, 9, 4, 7, 1, 8}).reshape(2, 3), 1, View.of(best));
    assertArrayEquals(new int[] {1, 2, 2, 0}, best);
  }

  @Test
  void refusesWhatDoesNotFit() {
    View in = View.of(new float[6]).reshape(2, 3);
    View out = View.of(new int[8]);
    Class<IllegalArgumentException> type = IllegalArgumentException.class;
    assertRefused(type, () -> Reduce.top(Op.MAX, in, 1, out.reshape(2, 4)), "[2, 4]", "at most 3");
    assertRefused(type, () -> Reduce.top(Op.MAX, in, 1, out.reshape(4, 2)), "[4, 2]");
    assertRefused(type, () -> Reduce.top(Op.MAX, in, 1, out.range(0, 3)), "[3]");
    assertRefused(type, () -> Reduce.top(Op.SUM, in, 1, out), "MIN and MAX");
    assertRefused(type, () -> Reduce.top(Op.MIN, in, 2, out), "axis = 2");
    assertRefused(type, () -> Reduce.top(Op.MIN, in, 1, View.of(new float[2])), "int or long");
  }

  private static int[] top(Op op, View in, int k) {
    int[] out = new int[k];
    Reduce.top(op, in, 0, View.of(out));
    return out;
  }
}
