package io.tilefold;

import static io.tilefold.Fixtures.LONG;
import static io.tilefold.Fixtures.assertSameBits;
import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Fixtures.mask;
import static io.tilefold.Padding.inBothSizes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Inputs on which simpler arithmetic gives a wrong value, each small and in a long array. */
@Tag("once")
class CorrectionsTest {
  @Test
  void aCrowdedSlotKeepsGrowing() {
    int n = 20_000_000;
    int[] index = new int[n];
    View ones = View.of(floats(1)).strided(0, ints(n), ints(0));
    assertSameBits(floats(2e7f), Scatter.sumConstant(1f, index, 1));
    assertEquals(2e7f, scattered(Op.SUM, ones, View.of(index)));
    assertEquals(1f, scattered(Op.MEAN, ones, View.of(index)));
    View half = View.of(index).range(0, n / 2);
    assertEquals(100.1f, scattered(Op.MEAN, View.of(filled(n / 2, 100.1f)), half));
  }

  @Test
  void aCrowdStartsPast4096OnEveryPath() {
    for (int n : ints(4096, 4097, LONG)) {
      float[] values = filled(n, 0.1f);
      int[] index = new int[n];
      float serial = 0;
      for (float value : values) {
        serial += value;
      }
      float[] right = {n == 4096 ? serial : (float) (n * (double) 0.1f)};
      Configurations.small(
          () -> {
            assertSameBits(right, Scatter.sum(values, index, 1));
            assertSameBits(right, Scatter.sumConstant(0.1f, index, 1));
            assertEquals(right[0], scattered(Op.SUM, View.of(values), View.of(index)));
            float[] out = {0};
            Scatter.events(mask(true), ints(0, n), index, values, out);
            assertSameBits(right, out);
            try (ScatterPlan plan = ScatterPlan.weighted(index, index, values, 1, 1)) {
              plan.reduce(Op.SUM, View.of(floats(1)), View.of(out));
            }
            assertSameBits(right, out);
          });
    }
  }

  @Test
  void oneCrowdAmongManySlotsIsFoundEarlyOrLate() {
    // The longer one adds and counts on two threads.
    for (int slots : ints(3000, 9000)) {
      findsOneCrowd(slots, 16 * slots);
    }
  }

  private static void findsOneCrowd(int slots, int n) {
    for (int crowd : ints(4096, 4097)) {
      for (int first : ints(0, n - crowd)) {
        int[] index = new int[n];
        float[] right = new float[slots];
        float[] added = filled(slots, 7f);
        for (int i = 0; i < n; i++) {
          index[i] = i >= first && i < first + crowd ? 0 : 2 + i % (slots - 2);
          right[index[i]] += 0.1f;
          added[index[i]] += 0.1f;
        }
        right[0] = crowd == 4096 ? right[0] : (float) (crowd * (double) 0.1f);
        added[0] = crowd == 4096 ? added[0] : (float) (7 + crowd * (double) 0.1f);
        float[] values = filled(n, 0.1f);
        float[] onto = filled(slots, 7f);
        Scatter.into(Op.SUM, View.of(values), View.of(index), View.of(onto));
        assertSameBits(added, onto);
        assertSameBits(right, Scatter.sum(values, index, slots));
        float[] out = filled(slots, 7f);
        Scatter.reduce(Op.SUM, View.of(values), View.of(index), View.of(out));
        right[1] = 7f;
        assertSameBits(right, out);
      }
    }
  }

  @Test
  void integerStepsDoNotWrap() {
    inBothSizes(
        pad -> {
          int[] dot = new int[1];
          Reduce.along(
              Op.SUM, pad.bytes(100, -100).times(pad.bytes(100, 50)), ints(0), View.of(dot));
          assertEquals(5000, dot[0]);
          assertEquals(
              440.0,
              Stats.whole(
                  Stat.NORM,
                  pad.bytes(110, 110, 110, 110).minus(pad.bytes(-110, -110, -110, -110))));
          assertEquals(3_000_000_000L, Reduce.whole(Op.SUM, pad.of(ints(3000), 0).times(1e6)));
          assertEquals((byte) -120, Reduce.whole(Op.SUM, pad.bytes(100).times(50).as(byte.class)));
        });
  }

  @Test
  void wholeIntegersComeInTheBoxThatHoldsThem() {
    inBothSizes(
        pad -> {
          assertEquals(50_000L, Reduce.whole(Op.SUM, pad.bytes(filled(200, 250)).asUnsigned()));
          assertEquals(1L << 31, Reduce.whole(Op.SUM, pad.of(ints(Integer.MAX_VALUE, 1), 0)));
          assertEquals(
              Integer.MAX_VALUE, Reduce.whole(Op.SUM, pad.of(ints(Integer.MAX_VALUE, 1, -1), 0)));
          assertEquals(1L << 40, Reduce.whole(Op.PRODUCT, pad.of(ints(1 << 20, 1 << 20), 1)));
          assertEquals(200L, Reduce.whole(Op.MAX, pad.bytes(100).times(2)));
        });
    assertEquals(Integer.MIN_VALUE, Reduce.sum(ints(Integer.MAX_VALUE, 1)));
    assertEquals(Integer.MAX_VALUE, Reduce.whole(Op.MIN, View.of(ints())));
  }

  @Test
  void theMeanOfFiniteValuesIsFinite() {
    inBothSizes(
        pad -> {
          View huge = pad.of(floats(2.5e38f, 2.5e38f), Double.NaN).skipNaN();
          assertEquals(2.5e38f, Reduce.whole(Op.MEAN, huge));
          assertEquals(2.5e38f, scattered(Op.MEAN, huge, View.of(new int[(int) huge.size()])));
        });
    assertEquals(2.5e38f, Reduce.whole(Op.MEAN, View.of(floats(2.5e38f, 2.5e38f))));
    assertEquals(0x1p127f, Reduce.whole(Op.MEAN, View.of(filled(LONG, 0x1p127f))));
  }

  @Test
  void aProductLeavesItsRangeOnlyAtTheEnd() {
    inBothSizes(
        pad -> {
          View in = pad.of(counting(), 1);
          float[] running = filled((int) in.size(), 7f);
          Scan.along(Op.PRODUCT, Scan.Mode.INCLUSIVE, in, 0, View.of(running));
          assertSameBits(new float[running.length], running);
          assertEquals(0f, Reduce.whole(Op.PRODUCT, in));
          assertEquals(0x1p100f, Reduce.whole(Op.PRODUCT, pad.of(far(), 1)));
        });
  }

  @Test
  void nanIsGreatestInTop() {
    inBothSizes(
        pad -> {
          int[] best = new int[2];
          Reduce.top(Op.MIN, pad.of(doubles(4, Double.NaN, 1, 7), 9), 0, View.of(best));
          assertArrayEquals(ints(pad.place(2, 4), 0), best);
        });
  }

  @Test
  void nothingPresentGivesNoInfinity() {
    inBothSizes(
        pad -> {
          View none = pad.of(doubles(Double.NaN, Double.NaN, Double.NaN), Double.NaN).skipNaN();
          assertEquals(Double.NaN, Reduce.whole(Op.MAX, none));
          assertEquals(Double.NaN, Reduce.whole(Op.MIN, none.times(2)));
          assertEquals(0L, Reduce.whole(Op.MAX, none.between(0, 1)));
        });
    assertEquals(0L, Reduce.whole(Op.MAX, View.of(mask())));
    assertEquals(1L, Reduce.whole(Op.MIN, View.of(mask())));
    assertEquals(Double.NEGATIVE_INFINITY, Reduce.whole(Op.MAX, View.of(doubles())));
  }

  @Test
  void timestampsKeepTheirVariance() {
    long start = 1_790_000_000_000_000_000L;
    inBothSizes(
        pad -> {
          View stamps = pad.of(longs(start, start + 10, start + 20), 0);
          assertEquals(
              100.0, Stats.whole(Stat.SAMPLE_VARIANCE, stamps.where(stamps.notEqualTo(0))));
        });
    assertEquals(
        100.0, Stats.whole(Stat.SAMPLE_VARIANCE, View.of(longs(start, start + 10, start + 20))));
  }

  @Test
  void aLongBoundStaysExactBesideADouble() {
    long at = 1_700_000_000_000_000_000L;
    inBothSizes(
        pad -> {
          View in = pad.of(longs(at), 0);
          assertEquals(0L, Reduce.whole(Op.SUM, in.between(at + 1, Double.POSITIVE_INFINITY)));
          assertEquals(0L, Reduce.whole(Op.SUM, in.between(0.5, at - 1)));
          assertEquals(1L, Reduce.whole(Op.SUM, in.between(0.5, at)));
        });
  }

  /** Returns 0 to 199, whose second tile alone overflows. */
  static float[] counting() {
    float[] counting = new float[200];
    for (int i = 0; i < counting.length; i++) {
      counting[i] = (float) i;
    }
    return counting;
  }

  /** Returns factors whose second tile alone overflows, though their product is 2^100. */
  static float[] far() {
    float[] far = filled(130, 1f);
    far[0] = 0x1p-100f;
    far[128] = 0x1p100f;
    far[129] = 0x1p100f;
    return far;
  }

  private static float scattered(Op op, View values, View index) {
    float[] out = {7};
    Scatter.reduce(op, values, index, View.of(out));
    return out[0];
  }
}
