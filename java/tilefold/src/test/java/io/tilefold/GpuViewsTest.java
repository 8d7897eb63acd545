package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static java.lang.Double.NaN;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tilefold.oracle.Type;
import io.tilefold.oracle.Values;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** What is particular to views on a device: their places, transfers, and special groups. */
@Tag("once")
class GpuViewsTest extends OnGpu {
  private static final Class<IllegalArgumentException> INVALID = IllegalArgumentException.class;
  private static final double INF = Double.POSITIVE_INFINITY;

  @Test
  @Tag("slow")
  void specialGroupsAndTheirNeighboursHaveTheBitsOfTheCpu() {
    // Each row has the first value, but for the second in one place.
    double[][] pairs = {
      {1, NaN},
      {INF, NaN},
      {1, INF},
      {-INF, INF},
      {-INF, -3},
      {-INF, -INF},
      {NaN, NaN},
      {NaN, -0.0},
      {0x1p-149, 0x1p-140},
      {0x1p127, -0x1p127},
      {1234.567, 1234.567},
      {1e6, 1e6 + 1},
      {-90, 13}
    };
    for (Class<?> type : isPocl() ? List.of(float.class) : List.of(float.class, double.class)) {
      for (int length : new int[] {0, 1, 37, 9000}) {
        double[] values = new double[pairs.length * length];
        Arrays.setAll(values, i -> pairs[i / length][i % length == length / 2 ? 1 : 0]);
        View host = GroupCall.stored(type, values).reshape(pairs.length, length);
        View device = place(host);
        for (GroupCall call : GroupCall.values()) {
          for (boolean skips : masks(call)) {
            UnaryOperator<View> step = view -> skips ? view.skipNaN() : view;
            for (int[] rows : new int[][] {{0, pairs.length}, {8, 9}, {11, 12}}) {
              assertArrayEquals(
                  call.onRows(step.apply(host.range(rows[0], rows[1]))),
                  call.onRows(step.apply(device.range(rows[0], rows[1])), this::place),
                  call + " of " + length + " " + type + ", from row " + rows[0]);
            }
          }
        }
      }
    }
  }

  private static List<Boolean> masks(GroupCall call) {
    boolean isMasked = isPocl() ? call == GroupCall.LOG_SOFTMAX : !call.isNorm();
    return isMasked ? List.of(false, true) : List.of(false);
  }

  @Test
  void statisticsOfSegmentsAndOfAll() {
    View host = view(draw(Values.ROUGH, Type.FLOAT, 30_000));
    View offsets = View.of(ints(2, 2, 3, 700, 29_000));
    View device = place(host);
    View expected = View.of(new float[30_000]);
    View found = place(expected);
    Normalize.softmax(host, offsets, expected);
    Normalize.softmax(device, place(offsets), found);
    Stats.segments(Stat.DEVIATION, host, offsets, expected.range(29_000, 29_004));
    Stats.segments(Stat.DEVIATION, device, place(offsets), found.range(29_000, 29_004));
    assertArrayEquals(GroupCall.read(expected), GroupCall.read(found));
    for (Stat stat : Stat.values()) {
      assertEquals(Stats.whole(stat, host), Stats.whole(stat, device), stat.name());
    }
  }

  @Test
  void copyToCrossesInEitherDirectionAsItCopiesOnTheHost() {
    List<UnaryOperator<View>> inputs =
        List.of(view -> view.reshape(6, 4), view -> view.reshape(4, 6).transpose(), View::skipNaN);
    List<UnaryOperator<View>> outputs =
        List.of(view -> view.range(3, 27), view -> view.strided(49, ints(24), ints(-2)));
    float[] values = (float[]) draw(Values.ROUGH, Type.FLOAT, 24);
    values[5] = Float.NaN;
    for (UnaryOperator<View> in : inputs) {
      for (UnaryOperator<View> out : outputs) {
        double[] before = random.doubles(50).toArray();
        double[] expected = before.clone();
        in.apply(View.of(values)).copyTo(out.apply(View.of(expected)));

        GpuArray uploaded = upload(before);
        in.apply(View.of(values)).copyTo(out.apply(uploaded.view()));
        assertHolds(expected, uploaded, "to the device");
        in.apply(upload(values).view()).copyTo(out.apply(View.of(before)));
        assertArrayEquals(expected, before, "from the device");
      }
    }
  }

  @Test
  void longTransfersConvertEachPiece() {
    float[] values = new float[9_000_003];
    for (int i = 0; i < values.length; i++) {
      values[i] = i % 2039;
    }
    GpuArray halves = upload(new short[values.length + 1]);
    View part = halves.view().range(1, halves.length()).asFloat16();
    View.of(values).reshape(3, 1, -1).copyTo(part);
    float[] back = new float[values.length];
    part.copyTo(View.of(back));
    assertArrayEquals(values, back);
  }

  @Test
  void aDerivedViewIsUploadedInPiecesOnceItsIndicesAreChecked() {
    int width = 1001;
    float[] table = (float[]) draw(Values.ROUGH, Type.FLOAT, 3 * width);
    int[] rows = random.ints(4500, 0, 3).toArray();
    float[] expected = new float[rows.length * width];
    for (int i = 0; i < expected.length; i++) {
      expected[i] = 2 * table[3 * (i % width) + rows[i / width]];
    }
    View derived = View.of(table).reshape(width, 3).transpose().rows(View.of(rows)).times(2);
    try (GpuArray array = gpu.upload(derived)) {
      assertHolds(expected, array, "all pieces");
      rows[0] = (rows[0] + 1) % 3;
      rows[4499] = 3;
      assertRefused(
          IndexOutOfBoundsException.class, () -> array.upload(derived), "index[4499] = 3");
      assertHolds(expected, array, "after the error");
    }
  }

  @Test
  void badIndicesAndOffsetsChangeNothing() {
    View values = upload(floats(1, 2, 3)).view();
    GpuArray out = upload(floats(7, 8));
    View gathered = values.rows(upload(ints(0, 3)).view());
    View falling = upload(ints(0, 2, 1)).view();
    View beyond = upload(ints(0, 2, 4)).view();
    Class<IndexOutOfBoundsException> outside = IndexOutOfBoundsException.class;
    assertRefused(outside, () -> gathered.copyTo(out.view()), "index[1] = 3");
    assertRefused(
        INVALID, () -> Reduce.segments(Op.SUM, values, falling, out.view()), "offsets[2] = 1");
    assertRefused(
        outside, () -> Stats.segments(Stat.NORM, values, beyond, out.view()), "offsets[2] = 4");
    assertHolds(floats(7, 8), out, "out");
  }

  @Test
  void viewsFromTwoPlacesOrAClosedArrayAreRefused() {
    GpuArray array = upload(floats(7, 8));
    View own = array.view();
    float[] floats = floats(1, 2);
    try (Gpu other = Gpu.open()) {
      View foreign = other.upload(View.of(floats)).view();
      assertRefused(INVALID, () -> foreign.copyTo(own), "another Gpu");
      for (View elsewhere : List.of(View.of(floats), foreign)) {
        assertRefused(INVALID, () -> own.times(elsewhere), "times", "two places");
        assertRefused(INVALID, () -> Normalize.softmax(own, 0, elsewhere), "two places");
        assertRefused(INVALID, () -> Normalize.rmsNorm(own, elsewhere, 0, own), "two places");
        try (ScatterPlan plan = ScatterPlan.of(ints(0), ints(1), 2, 2)) {
          assertRefused(INVALID, () -> plan.into(Op.SUM, elsewhere, own), "two places");
          assertRefused(INVALID, () -> plan.into(Op.SUM, own, elsewhere), "two places");
        }
      }
    }
    GpuArray closed = upload(floats);
    View sum = own.plus(closed.view());
    closed.close();
    assertRefused(IllegalStateException.class, () -> sum.copyTo(own), "array is closed");
    assertRefused(
        IllegalStateException.class, () -> sum.copyTo(View.of(floats)), "array is closed");
    assertHolds(floats(7, 8), array, "own");
    assertArrayEquals(floats(1, 2), floats);
  }

  @Test
  void otherCallsAreRefusedByName() {
    View x = upload(floats(1, 2)).view();
    View i = upload(ints(0, 1)).view();
    View[] streams = {View.of(floats(1, 2)), x};
    try (ScatterPlan plan = ScatterPlan.of(ints(0), ints(1), 2, 2)) {
      Map<String, Executable> calls =
          Map.ofEntries(
              Map.entry("Reduce.partials", () -> Reduce.partials(x, 1, 1, x)),
              Map.entry("Reduce.top", () -> Reduce.top(Op.MAX, x, 0, i)),
              Map.entry("ExactSum.add", () -> new ExactSum().add(x)),
              Map.entry("Scan.segments", () -> Scan.segments(Op.SUM, Scan.Mode.INCLUSIVE, x, i, x)),
              Map.entry("Scatter.into", () -> Scatter.into(Op.SUM, x, i, x)),
              Map.entry("Scatter.reduce", () -> Scatter.reduce(Op.SUM, x, i, x)),
              Map.entry("Scatter.arg", () -> Scatter.arg(Op.MAX, x, i, i)),
              Map.entry("Scatter.group", () -> Scatter.group(i, i, i)),
              Map.entry("ScatterPlan.reduce", () -> plan.reduce(Op.SUM, x, x)),
              Map.entry("Compact.filter", () -> Compact.filter(x, x.between(0, 1), x)),
              Map.entry("Compact.dropInfinite", () -> Compact.dropInfinite(streams, x)),
              Map.entry("Compact.repeat", () -> Compact.repeat(x, i, x)),
              Map.entry("Compact.interleave", () -> Compact.interleave(streams, x)));
      calls.forEach((name, call) -> assertRefused(UnsupportedOperationException.class, call, name));
    }
  }

  @Test
  void foldsByKeySortsAndWindowsAreRefusedAndChangeNothing() {
    float[] values = floats(7, 8);
    int[] integers = ints(1, 0);
    List<Object> arrays = List.of(floats(2, 3), ints(0, 1), values, integers);
    List<GpuArray> copies = arrays.stream().map(this::upload).toList();
    // The inputs are on the device, or the outputs, or both.
    for (int places = 1; places < 4; places++) {
      View[] views = new View[4];
      for (int at = 0; at < 4; at++) {
        views[at] = (places >> (at / 2) & 1) == 1 ? copies.get(at).view() : view(arrays.get(at));
      }
      for (var call : hostOnly(views[0], views[1], views[2], views[3])) {
        assertRefused(
            UnsupportedOperationException.class,
            call.getValue(),
            call.getKey() + " does not take views on a Gpu",
            "copyTo");
      }
    }
    assertHolds(floats(7, 8), copies.get(2), "floats on the device");
    assertHolds(ints(1, 0), copies.get(3), "ints on the device");
    assertArrayEquals(floats(7, 8), values);
    assertArrayEquals(ints(1, 0), integers);
  }

  private static List<Map.Entry<String, Executable>> hostOnly(View x, View i, View y, View j) {
    double[] q = {0, 1};
    return List.of(
        Map.entry("GroupBy", () -> GroupBy.of(i, 2).fold(Op.SUM, x, y).run()),
        Map.entry("GroupBy", () -> GroupBy.of(View.of(ints(0, 1)), 2).fold(Stat.COUNT, x, j).run()),
        Map.entry("Sort.along", () -> Sort.along(Sort.Order.ASCENDING, x, 0, y)),
        Map.entry("Sort.arg", () -> Sort.arg(Sort.Order.ASCENDING, x, 0, j)),
        Map.entry("Sort.search", () -> Sort.search(Sort.Side.LEFT, x, x, j)),
        Map.entry("Stats.quantiles", () -> Stats.quantiles(q, x, ints(0), y)),
        Map.entry("Stats.quantiles", () -> Stats.quantiles(q, x, i, y)),
        Map.entry("Stats.histogram", () -> Stats.histogram(x, x, j.range(0, 1))),
        Map.entry("Rolling.along", () -> Rolling.along(Op.SUM, x, 0, 2, y)),
        Map.entry("Rolling.along", () -> Rolling.along(Stat.VARIANCE, x, 0, 2, y)),
        Map.entry("Scan.linear", () -> Scan.linear(Scan.Mode.INCLUSIVE, x, x, 0, y)),
        Map.entry("Reduce.top", () -> Reduce.top(Op.MAX, x, i, j.reshape(1, 2))));
  }
}
