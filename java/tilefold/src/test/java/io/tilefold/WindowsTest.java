package io.tilefold;

import static io.tilefold.Fixtures.assertSameBits;
import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static java.lang.Double.NaN;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tilefold.Scan.Mode;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Windows and recurrences, beside {@link BigDecimal}, pandas and reported faults. */
class WindowsTest {
  private static final double INF = Double.POSITIVE_INFINITY;

  /** Rare values are so large or small that a block which has one takes further passes. */
  @Tag("once")
  @ParameterizedTest
  @ValueSource(ints = {2, 7, 64, 1000, 5001})
  void bitsDoNotDependOnWhereTheSeriesBegan(int width) {
    Random random = new Random(width);
    double[] values = random.doubles(30_000, 1e6, 1e6 + 1).toArray();
    for (double rare : doubles(1e308, 1e308, -1e200, 1e-200, INF, NaN, NaN)) {
      values[random.nextInt(values.length / 2)] = rare;
    }
    View series = View.of(values).skipNaN();
    for (Enum<?> fold : List.of(Op.SUM, Op.MEAN, Op.MAX, Stat.SAMPLE_DEVIATION)) {
      double[] whole = roll(fold, series, width);
      Configurations.bySeed(
          random.nextLong(),
          () -> {
            int start = 1 + random.nextInt(values.length / 2);
            double[] later = roll(fold, series.range(start, values.length), width);
            assertArrayEquals(
                Arrays.copyOfRange(whole, start + width - 1, whole.length),
                Arrays.copyOfRange(later, width - 1, later.length),
                fold + " from " + start);
          });
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 255, 1000})
  void sumIsWithin32Roundings(int width) {
    double[] values = ExactOracle.cancelling(new Random(width), 3000, -30, 60);
    double[] sums = roll(Op.SUM, View.of(values), width);
    for (int i = 0; i < values.length; i += 97) {
      double[] window = Arrays.copyOfRange(values, Math.max(0, i + 1 - width), i + 1);
      double bound = 32 * 0x1p-53 * Arrays.stream(window).map(Math::abs).sum();
      assertEquals(ExactOracle.toDouble(ExactOracle.sum(window)), sums[i], bound);
    }
  }

  @Test
  void hugeValueOrInfinityLeavesWithItsWindow() {
    assertFull(doubles(2e17, 1.5, 2.5), 0, Op.MEAN, doubles(4e17, 1, 2, 3));
    assertFull(doubles(INF, NaN, -INF, 3), 0, Op.MEAN, doubles(1, INF, -INF, 2, 4));
    assertFull(doubles(1.6e308), 0, Op.MEAN, doubles(1.5e308, 1.7e308));
  }

  @Test
  void constantWindowHasNoVariance() {
    double[] values = {9.1, 0.7, 0.7, 0.7};
    assertFull(doubles(23.52, 0), 0x1p-43, Stat.SAMPLE_VARIANCE, values);
  }

  @Test
  void windowWithNoNumberShowsNoStartingValue() {
    assertFull(doubles(2, 6, NaN, 5), 0, Op.MIN, doubles(2, 6, NaN, NaN, 5));
    View values = View.of(ints(2, 6, 0, 0));
    int[] least = new int[4];
    Rolling.along(Op.MIN, values.where(values.greaterThan(0)), 0, 2, View.of(least));
    assertArrayEquals(ints(2, 2, 6, Integer.MAX_VALUE), least);
  }

  @Test
  void varianceKeepsAllBitsOfLongsAndTheWholeRangeOfDoubles() {
    View times = View.of(longs(0, 10, 20, 30)).plus(1_790_000_000_000_000_000L);
    assertArrayEquals(doubles(NaN, 50, 100, 100), roll(Stat.SAMPLE_VARIANCE, times, 3), 1e-11);
    assertFull(doubles(1e308), 0x1p-43, Stat.DEVIATION, doubles(1e308, -1e308));
    assertFull(doubles(1e-300), 0x1p-43, Stat.DEVIATION, doubles(1e-300, 3e-300));
  }

  @Test
  void zeroDecayStartsAfresh() {
    View a = View.of(doubles(0.5, 0.5, 0, 0.5));
    double[] b = {4, 2, 3, 1};
    assertArrayEquals(doubles(4, 4, 3, 2.5), linear(Mode.INCLUSIVE, a, View.of(b)));
    assertArrayEquals(doubles(0, 4, 4, 3), linear(Mode.EXCLUSIVE, a, View.of(b)));
    assertArrayEquals(doubles(5.75, 3.5, 3, 1), linear(Mode.REVERSE_INCLUSIVE, a, View.of(b)));
    assertArrayEquals(doubles(3.5, 3, 1, 0), linear(Mode.REVERSE_EXCLUSIVE, a, View.of(b)));
    int lines = 40_001;
    double[] out = new double[4 * lines];
    View many = View.of(b).strided(0, ints(lines, 4), ints(0, 1));
    Scan.linear(Mode.INCLUSIVE, a, many, 1, View.of(out));
    assertArrayEquals(GroupCall.repeated(doubles(4, 4, 3, 2.5), lines), out);
  }

  @Test
  void floatsAreCarriedInDouble() {
    float[] b = {1, 0x1p-24f, 0x1p-24f};
    Scan.linear(Mode.INCLUSIVE, View.of(floats(1)), View.of(b), 0, View.of(b));
    assertSameBits(floats(1, 1, Math.nextUp(1f)), b);
  }

  /**
   * But for the first, these are from pandas 3.1.2: {@code ewm(alpha=0.25, ignore_na=…).mean()}.
   */
  @Test
  void weightedMeanWithNullsIsThatOfPandas() {
    View x = View.of(doubles(NaN, 3, NaN, 5, 4, NaN, NaN, 10)).skipNaN();
    View decay = View.of(doubles(0.75));
    double held = 4.151079136690647;
    assertArrayEquals(
        doubles(0, 3, 3, 4.28, held, held, held, 7.203338004841381), weightedMean(decay, x), 1e-14);
    held = 4.081081081081081;
    assertArrayEquals(
        doubles(0, 3, 3, 4.142857142857143, held, held, held, 6.2457142857142856),
        weightedMean(decay.where(x.present()).orElse(1), x),
        1e-14);
  }

  @Test
  void weightedMeanOutlastsAGapInWhichItsWeightsUnderflow() {
    double[] values = new double[2000];
    Arrays.fill(values, NaN);
    values[0] = 4.3;
    values[1999] = 7;
    double[] means = weightedMean(View.of(doubles(0.5)), View.of(values).skipNaN());
    assertArrayEquals(doubles(4.3, 7), Arrays.copyOfRange(means, 1998, 2000));
  }

  private static double[] weightedMean(View decay, View x) {
    View weights = View.of(linear(Mode.INCLUSIVE, decay, x.present()));
    View share = x.present().dividedBy(weights.max(1));
    return linear(Mode.INCLUSIVE, share.negate().plus(1), share.times(x.orElse(0)));
  }

  /** Checks the full windows of the values with {@code skipNaN}, alone and in a long repetition. */
  private static void assertFull(double[] expected, double error, Enum<?> fold, double[] values) {
    int width = values.length - expected.length + 1;
    for (int copies : ints(1, 20_001)) {
      View series = View.of(GroupCall.repeated(values, copies));
      double[] found = roll(fold, series.skipNaN(), width);
      for (int i = 0; i < found.length; i++) {
        int place = i % values.length - (width - 1);
        if (place >= 0) {
          double bound = error == 0 ? 0 : error * expected[place];
          assertEquals(expected[place], found[i], bound);
        }
      }
    }
  }

  private static double[] roll(Enum<?> fold, View in, int width) {
    double[] out = new double[(int) in.size()];
    if (fold instanceof Op op) {
      Rolling.along(op, in, 0, width, View.of(out));
    } else {
      Rolling.along((Stat) fold, in, 0, width, View.of(out));
    }
    return out;
  }

  private static double[] linear(Mode mode, View a, View b) {
    double[] out = new double[(int) b.size()];
    Scan.linear(mode, a, b, 0, View.of(out));
    return out;
  }
}
