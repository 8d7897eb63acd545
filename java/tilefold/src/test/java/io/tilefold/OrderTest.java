package io.tilefold;

import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static java.lang.Double.NaN;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.Sort.Order;
import io.tilefold.Sort.Side;
import java.lang.invoke.VarHandle;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Sorting, searching, quantiles and histograms, beside the JDK and beside reported faults. */
class OrderTest {
  private static final double INF = Double.POSITIVE_INFINITY;

  /** Long enough to be dealt into buckets. */
  private static final int LENGTH = 70_001;

  enum Pattern {
    ANY_BITS,
    SORTED,
    REVERSED,
    CONSTANT,
    FEW_VALUES,
    ORGAN_PIPE,
    SAWTOOTH,
    RARE_OUTLIERS;

    double[] draw() {
      Random random = new Random(1);
      return IntStream.range(0, LENGTH).mapToDouble(i -> value(random, i)).toArray();
    }

    private double value(Random random, int i) {
      return switch (this) {
        case ANY_BITS -> Double.longBitsToDouble(random.nextLong());
        case SORTED -> i / 3.0;
        case REVERSED -> -i / 3.0;
        case CONSTANT -> 0.1;
        case FEW_VALUES -> doubles(-0.0, 0, -Double.MIN_VALUE, 1, 1e308)[random.nextInt(5)];
        case ORGAN_PIPE -> Math.min(i, LENGTH - i);
        case SAWTOOTH -> i % 1024;
        case RARE_OUTLIERS -> i % 9001 == 0 ? random.nextGaussian() : 0.5;
      };
    }
  }

  @Tag("once")
  @ParameterizedTest
  @EnumSource
  void sortsAsTheJdkDoes(Pattern pattern) {
    double[] values = pattern.draw();
    double[] sorted = values.clone();
    Arrays.sort(sorted);
    Configurations.bySeed(
        pattern.name().hashCode(),
        () -> {
          double[] out = values.clone();
          Sort.along(Order.ASCENDING, View.of(out), 0, View.of(out));
          assertArrayEquals(sorted, out);
          int[] order = new int[LENGTH];
          Sort.arg(Order.DESCENDING, View.of(values), 0, View.of(order));
          for (int i = 0; i < LENGTH; i++) {
            assertEquals(sorted[LENGTH - 1 - i], values[order[i]]);
            boolean isTie = i > 0 && Double.compare(values[order[i - 1]], values[order[i]]) == 0;
            assertTrue(!isTie || order[i - 1] < order[i], "stable");
          }
        });
  }

  /** A few quantiles of a long group are found in another way than many. */
  @Tag("once")
  @ParameterizedTest
  @EnumSource
  void quantilesAreTheTrueValuesRoundedOnce(Pattern pattern) {
    double[] sorted = Arrays.stream(pattern.draw()).filter(Double::isFinite).sorted().toArray();
    View values = View.of(pattern.draw()).skipNaN();
    for (double[] q :
        List.of(doubles(0.99999, 1e-5, 0.50001), new Random(2).doubles(60).toArray())) {
      double[] expected = Arrays.stream(q).map(level -> quantile(sorted, level)).toArray();
      Configurations.bySeed(q.length, () -> assertArrayEquals(expected, quantiles(values, q)));
    }
  }

  @Test
  void inputThatChangesMeanwhileSpoilsOnlyTheOutput() throws InterruptedException {
    double[] values = Pattern.SAWTOOTH.draw();
    AtomicBoolean isOver = new AtomicBoolean();
    Thread writer =
        new Thread(
            () -> {
              Random random = new Random(1);
              while (!isOver.get()) {
                int from = random.nextInt(LENGTH - 999);
                double value = random.nextBoolean() ? NaN : random.nextGaussian();
                Arrays.fill(values, from, from + 999, value);
                VarHandle.fullFence();
              }
            });
    writer.start();
    try {
      Configurations.all(() -> orderWithinMargins(View.of(values)));
    } finally {
      isOver.set(true);
      writer.join();
    }
  }

  private static void orderWithinMargins(View values) {
    int margin = 64;
    double[] doubles = new double[LENGTH + 2 * margin];
    int[] ints = new int[doubles.length];
    View numbers = View.of(doubles).range(margin, margin + LENGTH);
    View positions = View.of(ints).range(margin, margin + LENGTH);
    Sort.along(Order.ASCENDING, values.skipNaN(), 0, numbers);
    Stats.quantiles(doubles(0.1, 0.5), values.skipNaN(), ints(0), numbers.range(0, 2));
    Sort.arg(Order.DESCENDING, values.skipNaN(), 0, positions);
    assertTrue(Reduce.min(ints) >= -1 && Reduce.max(ints) < LENGTH);
    Sort.search(Side.LEFT, values, values, positions);
    assertTrue(Reduce.min(ints) >= 0 && Reduce.max(ints) <= LENGTH);
    for (int i = 0; i < margin; i++) {
      int far = ints.length - 1 - i;
      assertArrayEquals(new double[4], doubles(doubles[i], doubles[far], ints[i], ints[far]));
    }
  }

  @Test
  void descendingKeepsTiesInOrder() {
    int[] order = new int[5];
    Sort.arg(Order.DESCENDING, View.of(ints(5, Integer.MIN_VALUE, 9, 5, 0)), 0, View.of(order));
    assertArrayEquals(ints(2, 0, 3, 4, 1), order);
  }

  @Test
  void absentElementsLeavePlacesOver() {
    View values = View.of(doubles(0, NaN, -0.0, -INF)).skipNaN();
    double[] sorted = {7, 7, 7, 7};
    Sort.along(Order.ASCENDING, values, 0, View.of(sorted));
    assertArrayEquals(doubles(-INF, -0.0, 0, 7), sorted);
    int[] order = new int[4];
    Sort.arg(Order.DESCENDING, values, 0, View.of(order));
    assertArrayEquals(ints(0, 2, 3, -1), order);
    int[] best = new int[6];
    Reduce.top(Op.MIN, values, View.of(ints(0, 2, 2, 4)), View.of(best).reshape(3, 2));
    assertArrayEquals(ints(0, -1, -1, -1, 3, 2), best);
  }

  @Test
  void interpolationNeitherOverflowsNorMakesNaNOfOneInfinity() {
    Padding.inBothSizes(
        pad -> {
          View values = pad.of(doubles(-INF, 4, 7, INF, INF), NaN).skipNaN();
          assertArrayEquals(
              doubles(-INF, 4, INF, INF), quantiles(values, 0.125, 0.25, 0.625, 0.875));
          assertEquals(
              1.6e308, quantiles(pad.of(doubles(1.5e308, 1.7e308), NaN).skipNaN(), 0.5)[0]);
        });
    assertEquals(NaN, quantiles(View.of(doubles(-INF, INF)), 0.5)[0]);
    assertEquals(-0.5, quantiles(View.of(longs(Long.MIN_VALUE, Long.MAX_VALUE)), 0.5)[0]);
  }

  @Test
  void medianSeesANaNWhereverItIs() {
    double[] values = {6, 1, NaN, 9};
    for (int code = 0; code < 256; code++) {
      int[] order = {code & 3, (code >> 2) & 3, (code >> 4) & 3, code >> 6};
      if (Arrays.stream(order).distinct().count() == 4) {
        View some = View.of(values).rows(View.of(order));
        assertEquals(NaN, quantiles(some, 0.5)[0]);
        assertEquals(6, quantiles(some.skipNaN(), 0.5)[0]);
      }
    }
    Padding.inBothSizes(pad -> assertEquals(NaN, quantiles(pad.of(values, 6), 0.5)[0]));
  }

  @Test
  void quantilesMayOverwriteTheirLevels() {
    double[] q = {1, 0.5, 0};
    Stats.quantiles(q, View.of(ints(30, 10, 20)), ints(0), View.of(q));
    assertArrayEquals(doubles(30, 20, 10), q);
  }

  @Test
  void shortSegmentOfAVastViewNeedsLittleMemory() {
    View vast = View.of(doubles(3)).strided(0, longs(1L << 35), longs(0));
    View offsets = View.of(longs(5, 7));
    double[] median = new double[1];
    long[] best = new long[3];
    // JUnit would end the whole run on an OutOfMemoryError.
    try {
      Reduce.top(Op.MAX, vast, offsets, View.of(best));
      Stats.quantiles(doubles(0.5), vast, offsets, View.of(median));
    } catch (OutOfMemoryError e) {
      throw new AssertionError(e);
    }
    assertEquals(3, median[0]);
    assertArrayEquals(longs(5, 6, -1), best);
  }

  @Test
  void valueOnAnEdgeFallsInTheBinThatStartsThere() {
    for (double step : doubles(1, 0.1, 1 / 49.0, 1e-320)) {
      View edges = View.of(IntStream.range(0, 50).mapToDouble(i -> i * step).toArray());
      for (int copies : ints(1, 3000)) {
        int[] counts = new int[49];
        Stats.histogram(edges.strided(0, ints(copies, 49), ints(0, 1)), edges, View.of(counts));
        assertArrayEquals(filled(49, copies), counts);
      }
    }
  }

  @Test
  void numbersOfTwoTypesMeetExactly() {
    long odd = (1L << 53) + 1;
    int[] out = new int[3];
    View longs = View.of(longs(odd - 1, odd, Long.MAX_VALUE));
    Sort.search(Side.LEFT, View.of(doubles(0x1p53, 0x1p63, NaN)), longs, View.of(out));
    assertArrayEquals(ints(0, 1, 1), out);
    View doubles = View.of(doubles(-0.0, 0.1, NaN));
    Sort.search(Side.RIGHT, View.of(floats(0, 0.1f, Float.NaN)), doubles, View.of(out));
    assertArrayEquals(ints(1, 1, 3), out);
    Stats.histogram(doubles, View.of(floats(-1, 0, 0.1f, 1)), View.of(out));
    assertArrayEquals(ints(0, 2, 0), out);
    Stats.histogram(longs, View.of(doubles(-INF, 0, 1, 0x1p53)), View.of(out));
    assertArrayEquals(ints(0, 0, 1), out);
  }

  private static double[] quantiles(View values, double... q) {
    double[] out = new double[q.length];
    Stats.quantiles(q, values, ints(0), View.of(out));
    return out;
  }

  private static double quantile(double[] sorted, double q) {
    double h = q * (sorted.length - 1);
    double low = sorted[(int) h];
    double high = sorted[(int) Math.ceil(h)];
    BigDecimal step = new BigDecimal(high).subtract(new BigDecimal(low));
    BigDecimal value = new BigDecimal(low).add(step.multiply(new BigDecimal(h % 1)));
    return low == high ? low : ExactOracle.toDouble(value);
  }
}
