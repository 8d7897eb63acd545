package io.tilefold;

import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Fixtures.mask;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The inputs of {@link CorrectionsTest}, for the calls that run on a device. */
@Tag("slow")
class GpuCorrectionsTest extends OnGpu {
  @Test
  void aCrowdedSlotKeepsGrowing() {
    assertHolds(floats(2e7f), scattered(20_000_000, 1), "20 million ones");
    float serial = 0;
    for (int i = 0; i < 4096; i++) {
      serial += 0.1f;
    }
    assertHolds(floats(serial), scattered(4096, 0.1f), "4096 edges");
    assertHolds(floats((float) (4097 * (double) 0.1f)), scattered(4097, 0.1f), "4097 edges");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void integersDoNotWrap(boolean isLong) {
    Padding pad = new Padding(isLong);
    GpuArray dot = upload(ints(7));
    View products = place(pad.bytes(100, -100)).times(place(pad.bytes(100, 50)));
    Reduce.along(Op.SUM, products, ints(0), dot.view());
    assertHolds(ints(5000), dot, "dot");
    View distance = place(pad.bytes(filled(4, 110))).minus(place(pad.bytes(filled(4, -110))));
    assertEquals(440.0, Stats.whole(Stat.NORM, distance));
    assertEquals(3_000_000_000L, Reduce.whole(Op.SUM, place(pad.of(ints(3000), 0)).times(1e6)));
    assertEquals(50_000L, Reduce.whole(Op.SUM, place(pad.bytes(filled(200, 250))).asUnsigned()));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theMeanOfFiniteValuesIsFinite(boolean isLong) {
    View huge = place(new Padding(isLong).of(floats(2.5e38f, 2.5e38f), Double.NaN));
    assertEquals(2.5e38f, Reduce.whole(Op.MEAN, isLong ? huge.skipNaN() : huge));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aProductLeavesItsRangeOnlyAtTheEnd(boolean isLong) {
    Padding pad = new Padding(isLong);
    View in = place(pad.of(CorrectionsTest.counting(), 1));
    GpuArray running = upload(filled((int) in.size(), 7f));
    Scan.along(Op.PRODUCT, Scan.Mode.INCLUSIVE, in, 0, running.view());
    assertHolds(new float[(int) in.size()], running, "running products");
    assertEquals(0f, Reduce.whole(Op.PRODUCT, in));
    assertEquals(0x1p100f, Reduce.whole(Op.PRODUCT, place(pad.of(CorrectionsTest.far(), 1))));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void nothingPresentGivesNoInfinity(boolean isLong) {
    double nan = Double.NaN;
    View none = place(new Padding(isLong).of(doubles(nan, nan, nan), nan)).skipNaN();
    assertEquals(nan, Reduce.whole(Op.MAX, none));
    assertEquals(0L, Reduce.whole(Op.MAX, isLong ? none.between(0, 1) : place(View.of(mask()))));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void longsKeepTheirBits(boolean isLong) {
    Padding pad = new Padding(isLong);
    long start = 1_790_000_000_000_000_000L;
    View stamps = place(pad.of(longs(start, start + 10, start + 20), 0));
    assertEquals(100.0, Stats.whole(Stat.SAMPLE_VARIANCE, stamps.where(stamps.notEqualTo(0))));
    long at = 1_700_000_000_000_000_000L;
    View in = place(pad.of(longs(at), 0));
    assertEquals(0L, Reduce.whole(Op.SUM, in.between(at + 1, Double.POSITIVE_INFINITY)));
    assertEquals(1L, Reduce.whole(Op.SUM, in.between(at, Double.POSITIVE_INFINITY)));
  }

  private GpuArray scattered(int edges, float value) {
    int[] zeros = new int[edges];
    GpuArray out = upload(floats(0));
    try (ScatterPlan plan = ScatterPlan.of(zeros, zeros, 1, 1)) {
      plan.into(Op.SUM, upload(floats(value)).view(), out.view());
    }
    return out;
  }
}
