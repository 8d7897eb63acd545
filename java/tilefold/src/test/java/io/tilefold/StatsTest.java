package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Fixtures.mask;
import static io.tilefold.Fixtures.spread;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Known results of {@link Stats} and {@link Normalize}, their types, and their refusals. */
@Tag("once")
class StatsTest {
  private static final double INFINITY = Double.POSITIVE_INFINITY;
  private static final Class<IllegalArgumentException> INVALID = IllegalArgumentException.class;

  @Test
  void varianceDoesNotCancel() {
    double[] three = {4e12 + 1, 4e12 + 2, 4e12 + 6};
    assertEquals(14.0 / 3, Stats.whole(Stat.VARIANCE, View.of(three)));
    assertEquals(14.0 / 3, Stats.whole(Stat.VARIANCE, View.of(GroupCall.repeated(three, 200_000))));
    for (int length : ints(3, 1001, Fixtures.LONG)) {
      for (double value : doubles(0.7, 3e200, -Double.MAX_VALUE, 3e-320)) {
        View equal = View.of(GroupCall.repeated(doubles(value), length));
        assertEquals(0.0, Stats.whole(Stat.VARIANCE, equal));
      }
      assertEquals(0f, Stats.whole(Stat.SAMPLE_DEVIATION, View.of(filled(length, 0.7f))));
    }
  }

  @Test
  void normStaysInRange() {
    for (float unit : floats(0x1p70f, 0x1p-90f)) {
      assertEquals(13 * unit, Stats.whole(Stat.NORM, View.of(floats(5 * unit, 12 * unit))));
      assertEquals(13 * unit, Stats.whole(Stat.NORM, View.of(spread(0, 5 * unit, 12 * unit))));
    }
    for (double unit : doubles(0x1p1000, Double.MIN_VALUE)) {
      assertEquals(13 * unit, Stats.whole(Stat.NORM, View.of(doubles(5 * unit, 12 * unit))));
    }
  }

  @Test
  void logSumExpOfExtremes() {
    assertEquals(-INFINITY, Stats.whole(Stat.LOG_SUM_EXP, View.of(doubles(-INFINITY, -INFINITY))));
    assertEquals(INFINITY, Stats.whole(Stat.LOG_SUM_EXP, View.of(doubles(INFINITY, 1))));
    assertEquals(901.3132616875182, Stats.whole(Stat.LOG_SUM_EXP, View.of(doubles(900, 901))));
    View far = View.of(spread(-Fixtures.INF, 900, 901));
    assertEquals((float) 901.3132616875182, Stats.whole(Stat.LOG_SUM_EXP, far).floatValue(), 0);
  }

  @Test
  void minusInfinityDoesNotPoisonASoftmax() {
    for (int length : ints(40_002, Fixtures.LONG)) {
      float[] values = filled(length, -Fixtures.INF);
      float[] expected = new float[length];
      System.arraycopy(floats(1, 2), 0, values, length - 2, 2);
      System.arraycopy(floats(0.26894143f, 0.7310586f), 0, expected, length - 2, 2);
      Normalize.softmax(View.of(values), 0, View.of(values));
      assertArrayEquals(expected, values);
    }
  }

  @Test
  void equalValuesNormaliseToZero() {
    for (int length : ints(37, 70_001)) {
      for (double epsilon : doubles(Double.MIN_VALUE, 1e-5, 1e300)) {
        for (double value : doubles(1234.567, 3e38, 1e-44, -1e-200, 1.7e308)) {
          Class<?> type = (float) value != 0 && value < 1e39 ? float.class : double.class;
          View row = GroupCall.stored(type, GroupCall.repeated(doubles(value), length));
          double[] found = GroupCall.LAYER_NORM.onRows(row.reshape(1, -1), type, epsilon);
          assertArrayEquals(new double[length], found, value + " with " + epsilon);
        }
      }
    }
  }

  @Test
  void eachSegmentHasItsOwnMaximum() {
    Configurations.small(
        () -> {
          float[] out = filled(5, 7f);
          View in = View.of(floats(9, -300, -302, 200, 9));
          Normalize.softmax(in, View.of(ints(1, 3, 3, 4)), View.of(out));
          assertArrayEquals(floats(7, 0.8807971f, 0.11920292f, 1, 7), out);
        });
  }

  @Test
  void resultsHaveTheirTypes() {
    assertEquals(3L, Stats.whole(Stat.COUNT, View.of(floats(1, Float.NaN, 3))));
    assertEquals(2L, Stats.whole(Stat.COUNT, View.of(floats(1, Float.NaN, 3)).skipNaN()));
    assertEquals(5.0, Stats.whole(Stat.NORM, View.of(new byte[] {3, -4})));
    assertEquals(0.25, Stats.whole(Stat.VARIANCE, View.of(mask(true, false))));
    assertEquals(0.25, Stats.whole(Stat.VARIANCE, View.of(longs(1L << 60, (1L << 60) + 1))));
    assertEquals(5f, Stats.whole(Stat.NORM, View.of(new short[] {0x4200, 0x4400}).asFloat16()));
    int[] counts = new int[2];
    View someOf = View.of(ints(1, 2, 3)).where(View.of(mask(true, false, true)));
    Stats.segments(Stat.COUNT, someOf, View.of(longs(0, 2, 3)), View.of(counts));
    assertArrayEquals(ints(1, 1), counts);
  }

  @Test
  void halvesAreRoundedOnce() {
    short[] halves = {0x3c00, 0x4000};
    View view = View.of(halves).asFloat16();
    Normalize.softmax(view, 0, view);
    assertArrayEquals(new short[] {0x344e, 0x39d9}, halves);
  }

  @Test
  void scaleAndShiftWiden() {
    View in = View.of(floats(1, 3, 10, 14)).reshape(2, 2);
    View scale = View.of(new byte[] {2, 3});
    double[] out = new double[4];
    Normalize.layerNorm(in, scale, View.of(floats(0.5f, 1)), 0, View.of(out).reshape(2, 2));
    assertArrayEquals(doubles(-1.5, 4, -1.5, 4), out);
    Normalize.rmsNorm(View.of(ints(2, -2)), scale.plus(1), 0, View.of(out).range(0, 2));
    assertArrayEquals(doubles(3, -4, -1.5, 4), out);
  }

  @Test
  void refusalsChangeNothing() {
    float[] values = filled(6, 7f);
    View out = View.of(values).reshape(2, 3);
    View in = View.of(floats(1, 2, 3, 4, 5, 6)).reshape(2, 3);
    View three = View.of(floats(1, 2, 3));
    View two = View.of(values).range(0, 2);
    assertRefused(INVALID, () -> Normalize.layerNorm(in, -1e-9, out), "epsilon = -1e-9");
    assertRefused(INVALID, () -> Normalize.rmsNorm(in, Double.NaN, out), "epsilon = NaN");
    assertRefused(INVALID, () -> Normalize.rmsNorm(in, three.range(0, 2), 0, out), "scale has 2");
    assertRefused(INVALID, () -> Normalize.layerNorm(in, three, in, 0, out), "shift has shape");
    View wide = View.of(new double[3]);
    assertRefused(INVALID, () -> Normalize.rmsNorm(in, wide, 0, out), "scale holds double");
    assertRefused(INVALID, () -> Normalize.layerNorm(in.skipNaN(), 0, out), "in ");
    assertRefused(INVALID, () -> Normalize.rmsNorm(in, three.skipNaN(), 0, out), "scale ");
    assertRefused(INVALID, () -> Normalize.softmax(in, 2, out), "axis = 2");
    assertRefused(INVALID, () -> Normalize.logSoftmax(three, 0, out), "out has shape");
    assertRefused(INVALID, () -> Normalize.softmax(in.as(double.class), 0, out), "out holds float");
    assertRefused(INVALID, () -> Normalize.softmax(in, View.of(ints(0, 2, 1)), out), "offsets[2]");
    assertRefused(INVALID, () -> Stats.along(Stat.COUNT, in, ints(1), two), "int or long");
    View integers = View.of(new int[2]);
    assertRefused(INVALID, () -> Stats.along(Stat.NORM, in, ints(1), integers), "float or double");
    assertRefused(INVALID, () -> Stats.along(Stat.NORM, in, ints(1, -1), two), "twice");
    Class<IndexOutOfBoundsException> outside = IndexOutOfBoundsException.class;
    assertRefused(outside, () -> Normalize.softmax(in.rows(View.of(ints(0, 2))), 1, out), "2");
    View offsets = View.of(ints(0, 1, 4));
    assertRefused(outside, () -> Stats.segments(Stat.NORM, three, offsets, two), "offsets[2] = 4");
    assertEquals(Arrays.toString(filled(6, 7f)), Arrays.toString(values));
  }
}
