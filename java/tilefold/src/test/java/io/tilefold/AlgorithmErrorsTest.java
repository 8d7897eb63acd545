package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Fixtures.mask;
import static io.tilefold.Metric.HAMMING;
import static io.tilefold.Metric.SQUARED_EUCLIDEAN;
import static io.tilefold.Scan.Mode.INCLUSIVE;
import static io.tilefold.Sort.Order.ASCENDING;
import static io.tilefold.Sort.Side.LEFT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** What matrices, folds by key, ordering and windows refuse. No refusal changes an output. */
class AlgorithmErrorsTest {
  private static final Class<IndexOutOfBoundsException> OUTSIDE = IndexOutOfBoundsException.class;

  private final float[] floats = filled(12, 7f);
  private final int[] ints = filled(12, 7);
  private final View six = View.of(floats(1, 2, 3, 4, 5, 6));
  private final View wide = six.reshape(2, 3);
  private final View whole = View.of(ints(0, 1, 0, 1, 0, 1));

  @Test
  void products() {
    View tall = wide.transpose();
    refused(() -> Reduce.matMul(wide, six.reshape(6, 1), out(2)), "[2, 3]", "[6, 1]");
    refused(() -> Reduce.matMul(wide, tall, out(5)), "[2, 3]", "[3, 2]", "[5]");
    refused(() -> Reduce.matMul(wide, tall, out(4).reshape(4, 1)), "[2, 2]", "[4, 1]");
    View stack = six.reshape(3, 1, 2);
    refused(() -> Reduce.matMul(six.reshape(2, 3, 1), stack, out(12)), "[2, 3, 1]", "[3, 1, 2]");
    refused(() -> Reduce.matMul(six.range(0, 1).reshape(), six, out(6)), "[]", "[6]");
    refused(() -> Reduce.matMul(wide.skipNaN(), tall, out(4)), "a has a where or a skipNaN");
    refused(() -> Reduce.matMul(wide, tall.skipNaN(), out(4)), "b has a where or a skipNaN");
    refused(() -> Reduce.matMul(wide, tall.as(double.class), out(4)), "double", "float");
    refused(() -> Reduce.matMul(wide, tall, positions(4)), "float", "int");
  }

  @Test
  void distances() {
    View rows = whole.reshape(2, 3);
    refused(
        () -> Reduce.distances(SQUARED_EUCLIDEAN, wide, wide.transpose(), out(6)),
        "[2, 3]",
        "[3, 2]");
    refused(() -> Reduce.distances(SQUARED_EUCLIDEAN, six, six, out(1)), "[6]");
    refused(() -> Reduce.distances(HAMMING, wide, wide, positions(4)), "float");
    refused(() -> Reduce.distances(HAMMING, rows, rows, out(4)), "float");
    refused(() -> Reduce.distances(HAMMING, rows, rows.plus(1), positions(4)), "derived");
    View longs = View.of(new long[3]);
    refused(() -> Reduce.distances(HAMMING, longs, rows, positions(2)), "long", "int");
  }

  @Test
  void foldsByKeyAsTheyAreAdded() {
    GroupBy two = GroupBy.of(whole, 2);
    refused(() -> GroupBy.of(six, 2), "keys", "float");
    refused(() -> GroupBy.of(whole.reshape(2, 3), 2), "keys", "[2, 3]");
    refused(() -> GroupBy.of(whole, -1), "groups = -1");
    refused(() -> two.fold(Op.SUM, wide, out(2)), "[2, 3]", "[6]");
    refused(() -> two.fold(Op.SUM, six, out(3)), "3", "2 groups");
    refused(() -> two.fold(Op.PRODUCT, six, out(2)), "PRODUCT");
    refused(() -> two.fold(Stat.NORM, six, out(2)), "NORM");
    refused(() -> two.fold(Op.MEAN, whole, positions(2)), "int");
    refused(() -> two.fold(Stat.COUNT, six, out(2)), "float");
    GroupBy many = two;
    for (int i = 0; i < 64; i++) {
      many = many.fold(Op.MIN, six, View.of(new float[2]));
    }
    GroupBy full = many;
    refused(() -> full.fold(Op.MIN, six, out(2)), "64");
  }

  @Test
  void foldsByKeyAsTheyRun() {
    Padding.inBothSizes(
        pad -> {
          View keys = pad.bytes(0, 1, 1);
          String last = "keys[" + pad.place(2, 3) + "] = ";
          for (int bad : ints(-1, 2)) {
            View absent = keys.where(View.of(mask(false)));
            GroupBy sum = GroupBy.of(pad.bytes(0, 1, bad), 2).fold(Op.SUM, absent, out(2));
            refused(OUTSIDE, sum::run, last + bad);
          }
          GroupBy first = GroupBy.of(keys, 2).fold(Op.MAX, keys, out(2));
          View large = pad.of(ints(5, Integer.MAX_VALUE, 1), 0);
          GroupBy both = first.fold(Op.SUM, large, positions(2));
          refused(ArithmeticException.class, both::run, "group 1", "2147483648");
        });
    View longs = View.of(longs(Long.MIN_VALUE, -1));
    GroupBy sum = GroupBy.of(View.of(new int[2]), 1).fold(Op.SUM, longs, View.of(new long[1]));
    refused(ArithmeticException.class, sum::run, "-9223372036854775809");
    refused(OUTSIDE, GroupBy.of(whole, 1)::run, "keys[1] = 1");
  }

  @Test
  void outputsOfFoldsThatOverlap() {
    ByteBuffer direct = ByteBuffer.allocateDirect(12).order(ByteOrder.nativeOrder());
    for (View memory : List.of(out(3), View.of(direct.asFloatBuffer()))) {
      GroupBy first = GroupBy.of(whole, 2).fold(Op.SUM, six, memory.range(0, 2));
      for (int start : ints(0, 1)) {
        GroupBy both = first.fold(Op.MAX, six, memory.range(start, start + 2));
        Configurations.inEachAccessMode(() -> refused(both::run, "overlap"));
      }
    }
  }

  @Test
  void sortsAndSearches() {
    refused(() -> Sort.along(ASCENDING, wide, 2, out(6)), "axis = 2");
    refused(() -> Sort.along(ASCENDING, wide, 0, out(6).reshape(3, 2)), "[2, 3]", "[3, 2]");
    refused(() -> Sort.along(ASCENDING, six, 0, positions(6)), "float", "int");
    refused(() -> Sort.arg(ASCENDING, six, 0, out(6)), "float");
    refused(() -> Sort.arg(ASCENDING, six, 0, positions(5)), "[5]", "[6]");
    refused(() -> Sort.search(LEFT, wide, six, positions(6)), "sorted", "[2, 3]");
    refused(
        () -> Sort.search(LEFT, six.skipNaN(), six, positions(6)),
        "sorted has a where or a skipNaN");
    refused(
        () -> Sort.search(LEFT, six, six.skipNaN(), positions(6)),
        "values has a where or a skipNaN");
    refused(() -> Sort.search(LEFT, six, wide, positions(5)), "[2, 3]", "[5]");
    refused(() -> Sort.search(LEFT, six, six, out(6)), "float");
    refused(OUTSIDE, () -> Sort.along(ASCENDING, six.rows(whole.times(6)), 0, out(6)), "= 6");
  }

  @Test
  void quantilesAndTop() {
    for (double bad : doubles(-0.5, 1.5, Double.NaN)) {
      refused(() -> Stats.quantiles(doubles(0, bad), six, ints(0), out(2)), "q[1] = " + bad);
    }
    double[] q = {0.5};
    refused(() -> Stats.quantiles(q, wide, ints(1), out(3)), "[2, 1]", "[3]");
    refused(() -> Stats.quantiles(q, whole, ints(0), positions(1)), "int");
    View falling = View.of(ints(0, 4, 3));
    View beyond = View.of(ints(0, 4, 7));
    refused(() -> Stats.quantiles(q, six, falling, out(2)), "offsets[2] = 3");
    refused(OUTSIDE, () -> Stats.quantiles(q, six, beyond, out(2)), "offsets[2] = 7");
    refused(() -> Reduce.top(Op.MAX, six, falling, positions(2)), "offsets[2] = 3");
    refused(OUTSIDE, () -> Reduce.top(Op.MAX, six, beyond, positions(2)), "offsets[2] = 7");
    View offsets = View.of(ints(0, 1, 2));
    refused(() -> Reduce.top(Op.SUM, six, offsets, positions(2)), "SUM");
    refused(() -> Reduce.top(Op.MAX, wide, offsets, positions(2)), "[2, 3]");
    refused(() -> Reduce.top(Op.MAX, six, offsets, positions(3)), "[3]", "[2, k]");
  }

  @Test
  void histograms() {
    refused(() -> Stats.histogram(six, six.range(0, 1), positions(0)), "at least 2");
    refused(() -> Stats.histogram(six, whole, positions(5)), "edges[2]");
    refused(() -> Stats.histogram(six, View.of(doubles(0, Double.NaN)), positions(1)), "NaN");
    refused(() -> Stats.histogram(six, six, positions(6)), "counts", "5");
    refused(() -> Stats.histogram(six, six, out(5)), "counts", "float");
    refused(() -> Stats.histogram(six, wide, positions(5)), "edges", "[2, 3]");
    refused(
        () -> Stats.histogram(six, six.skipNaN(), positions(5)), "edges has a where or a skipNaN");
  }

  @Test
  void windowsAndRecurrences() {
    refused(() -> Rolling.along(Op.SUM, six, 0, 0, out(6)), "width = 0");
    refused(() -> Rolling.along(Op.SUM, six, -2, 1, out(6)), "axis = -2");
    refused(() -> Rolling.along(Op.PRODUCT, six, 0, 2, out(6)), "PRODUCT");
    refused(() -> Rolling.along(Stat.LOG_SUM_EXP, six, 0, 2, out(6)), "LOG_SUM_EXP");
    refused(() -> Rolling.along(Op.MEAN, whole, 0, 2, positions(6)), "int");
    refused(() -> Rolling.along(Stat.COUNT, six, 0, 2, out(6)), "float");
    refused(() -> Rolling.along(Op.SUM, six, 0, 2, out(5)), "[5]", "[6]");
    refused(() -> Scan.linear(INCLUSIVE, wide, six.range(0, 3), 0, out(3)), "[2, 3]", "[3]");
    refused(() -> Scan.linear(INCLUSIVE, six, six, 0, out(5)), "[5]", "[6]");
    refused(
        () -> Scan.linear(INCLUSIVE, six.skipNaN(), six, 0, out(6)), "a has a where or a skipNaN");
    refused(
        () -> Scan.linear(INCLUSIVE, six, six.skipNaN(), 0, out(6)), "b has a where or a skipNaN");
    refused(() -> Scan.linear(INCLUSIVE, whole, whole, 0, positions(6)), "int");
    refused(() -> Scan.linear(INCLUSIVE, six.as(double.class), six, 0, out(6)), "double");
  }

  private View out(int length) {
    return View.of(floats).range(0, length);
  }

  private View positions(int length) {
    return View.of(ints).range(0, length);
  }

  private void refused(Executable call, String... fragments) {
    refused(IllegalArgumentException.class, call, fragments);
  }

  private void refused(Class<? extends Throwable> type, Executable call, String... fragments) {
    assertRefused(type, call, fragments);
    assertArrayEquals(filled(12, 7f), floats);
    assertArrayEquals(filled(12, 7), ints);
  }
}
