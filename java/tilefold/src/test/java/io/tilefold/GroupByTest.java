package io.tilefold;

import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Fixtures.mask;
import static java.lang.Double.NEGATIVE_INFINITY;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tilefold.oracle.Draw;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Folds by key, beside {@link BigDecimal} and beside reported faults. */
class GroupByTest {
  private static final List<Enum<?>> FOLDS =
      List.of(Op.SUM, Op.MEAN, Stat.VARIANCE, Stat.SAMPLE_DEVIATION, Op.MIN, Op.MAX);

  /** Values cancel within their group. The last two spreads fit no one scale. */
  @Tag("once")
  @ParameterizedTest
  @CsvSource({"1, 30000, 20", "6, 5000, 70", "20000, 2, 10", "300, 40, 400", "5, 300, 1900"})
  void sumsAreTrueInAnyOrderOfRows(int groups, int length, int spread) {
    Random random = new Random(groups);
    double[][] members = new double[groups][];
    Arrays.setAll(members, g -> ExactOracle.cancelling(random, length, -spread / 2, spread));
    View values = View.of(Arrays.stream(members).flatMapToDouble(Arrays::stream).toArray());
    View keys = View.of(IntStream.range(0, groups * length).map(i -> i / length).toArray());
    double[][] sorted = all(keys, groups, values);
    for (int g = 0; g < groups; g += groups / 100 + 1) {
      BigDecimal sum = ExactOracle.sum(members[g]);
      assertEquals(ExactOracle.toDouble(sum), sorted[0][g]);
      assertEquals(ExactOracle.mean(sum, length), sorted[1][g]);
    }
    Configurations.all(
        () -> {
          View order = View.of(Draw.permutation(random, groups * length));
          assertArrayEquals(sorted, all(keys.rows(order), groups, values.rows(order)));
        });
  }

  @Test
  void smallValueSurvivesInEveryOrder() {
    double[] values = {1e20, 1, -1e20, 1e20, 1};
    for (int first = 0; first < 3; first++) {
      double[] some = Arrays.copyOfRange(values, first, first + 3);
      for (double[] order : List.of(some, doubles(some[2], some[1], some[0]))) {
        assertEquals(1, all(View.of(new int[3]), 1, View.of(order))[0][0]);
      }
    }
    Padding.inBothSizes(
        pad -> {
          double[] sums = new double[2];
          GroupBy.of(pad.bytes(1, 1, 1), 2)
              .fold(Op.SUM, pad.of(doubles(1e20, 1, -1e20), 0), View.of(sums))
              .run();
          assertArrayEquals(doubles(0, 1), sums);
        });
  }

  @Test
  void emptyGroupShowsNoStartingValue() {
    Padding.inBothSizes(
        pad -> {
          View values = pad.of(doubles(3, NaN, 5), NaN).skipNaN();
          int[] counts = {7, 7};
          double[] least = new double[2];
          int[] greatest = new int[2];
          GroupBy.of(pad.bytes(0, 1, 0), 2)
              .fold(Stat.COUNT, values, View.of(counts))
              .fold(Op.MIN, values, View.of(least))
              .fold(Op.MAX, values.as(int.class), View.of(greatest))
              .run();
          assertArrayEquals(ints(2, 0), counts);
          assertArrayEquals(doubles(3, NaN), least);
          assertArrayEquals(ints(5, Integer.MIN_VALUE), greatest);
        });
    double[][] nothing = {{0}, {NaN}, {NaN}, {NaN}, {NaN}, {NaN}};
    assertArrayEquals(nothing, all(View.of(new int[0]), 1, View.of(new double[0])));
    assertArrayEquals(new double[6][0], all(View.of(new int[0]), 0, View.of(new double[0])));
  }

  @Test
  void specialValuesStayInTheirGroups() {
    double most = Double.MAX_VALUE;
    double inf = POSITIVE_INFINITY;
    View values = View.of(doubles(1, NaN, inf, 1, inf, NEGATIVE_INFINITY, most, most, -0.0, 0));
    double[][] expected = {
      {NaN, inf, NaN, inf, 0},
      {NaN, inf, NaN, most, 0},
      {NaN, NaN, NaN, 0, 0},
      {NaN, NaN, NaN, 0, 0},
      {NaN, 1, -inf, most, -0.0},
      {NaN, inf, inf, most, 0}
    };
    assertArrayEquals(expected, all(View.of(ints(0, 0, 1, 1, 2, 2, 3, 3, 4, 4)), 5, values));
  }

  @Test
  void floatIsRoundedOnce() {
    float[] sum = new float[1];
    GroupBy.of(View.of(new int[3]), 1)
        .fold(Op.SUM, View.of(floats(1, 0x1p-24f, 0x1p-100f)), View.of(sum))
        .run();
    assertEquals(Math.nextUp(1f), sum[0]);
  }

  @Test
  void longsKeepAllTheirBits() {
    View keys = View.of(new int[3]);
    double[][] times = all(keys, 1, View.of(longs(0, 10, 20)).plus(1_790_000_000_000_000_000L));
    assertEquals(10, times[3][0]);
    long[] sum = new long[1];
    GroupBy.of(keys, 1).fold(Op.SUM, View.of(longs(Long.MAX_VALUE, 5, -6)), View.of(sum)).run();
    assertEquals(Long.MAX_VALUE - 1, sum[0]);
  }

  @Test
  void absentKeyIsNotChecked() {
    View keys = View.of(ints(0, -5, 99)).where(View.of(mask(true, false, false)));
    assertEquals(2, all(keys, 1, View.of(doubles(2, NaN, 8)))[0][0]);
  }

  @Test
  void sixtyFourFoldsFillTheColumnsOfOneTable() {
    View values = View.of(doubles(1, 2, 4));
    double[] table = new double[2 * 64];
    GroupBy folds = GroupBy.of(View.of(mask(true, false, true)), 2);
    for (int i = 0; i < 64; i++) {
      folds = folds.fold(Op.SUM, values.times(i), View.of(table).strided(i, ints(2), ints(64)));
    }
    folds.run();
    assertArrayEquals(
        IntStream.range(0, 128).mapToDouble(i -> i % 64 * (i < 64 ? 2 : 5)).toArray(), table);
  }

  @Test
  void eachOfSixtyFourFoldsMayHaveSixteenArraysOfItsOwn() {
    int[][] sums = new int[64][1];
    GroupBy folds = GroupBy.of(View.of(new int[2]), 1);
    for (int i = 0; i < sums.length; i++) {
      View values = View.of(ints(i, 0));
      for (int more = 1; more < 16; more++) {
        values = values.plus(View.of(ints(0, 100)));
      }
      folds = folds.fold(Op.SUM, values, View.of(sums[i]));
    }
    GroupBy all = folds;
    Configurations.inEachAccessMode(
        () -> {
          all.run();
          for (int i = 0; i < sums.length; i++) {
            assertEquals(1500 + i, sums[i][0]);
            sums[i][0] = 0;
          }
        });
  }

  @Test
  void isImmutableAndReadsAtEachRun() {
    int[] values = {1, 2};
    int[] sums = new int[1];
    int[] unused = {7};
    GroupBy sum = GroupBy.of(View.of(new int[2]), 1).fold(Op.SUM, View.of(values), View.of(sums));
    GroupBy more = sum.fold(Op.MAX, View.of(values), View.of(unused));
    assertEquals(0, sums[0]);
    values[0] = 10;
    sum.run();
    assertArrayEquals(ints(12, 7), ints(sums[0], unused[0]));
    values[0] = 20;
    more.run();
    assertArrayEquals(ints(22, 20), ints(sums[0], unused[0]));
  }

  @Test
  void outputsMayOverwriteTheKeysAndValues() {
    int[] keys = {1, 1, 0};
    int[] values = {3, 4, 5};
    GroupBy.of(View.of(keys), 3)
        .fold(Op.SUM, View.of(values), View.of(keys))
        .fold(Stat.COUNT, View.of(values), View.of(values))
        .run();
    assertArrayEquals(new int[][] {{5, 7, 0}, {1, 2, 0}}, new int[][] {keys, values});
  }

  /** Returns a row for each of {@link #FOLDS}. */
  private static double[][] all(View keys, int groups, View values) {
    double[][] results = new double[FOLDS.size()][groups];
    GroupBy folds = GroupBy.of(keys, groups);
    for (int i = 0; i < results.length; i++) {
      View out = View.of(results[i]);
      folds =
          FOLDS.get(i) instanceof Op op
              ? folds.fold(op, values, out)
              : folds.fold((Stat) FOLDS.get(i), values, out);
    }
    folds.run();
    return results;
  }
}
