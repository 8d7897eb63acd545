package io.tilefold;

import static io.tilefold.GroupCall.read;
import static io.tilefold.GroupCall.stored;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A row's statistics, normalised values, products, order and windows have bits that depend on that
 * row alone.
 */
@Tag("once")
class BatchInvarianceTest {
  /** The hashes were stored when the formulas were fixed, and must never change. */
  @ParameterizedTest
  @CsvSource({
    "float, 512, 3, 762977241",
    "float, 512, 16, -1409261896",
    "float, 40, 1000, 1307173084",
    "float, 3, 70001, 1437896213",
    "double, 512, 3, 783521944",
    "double, 100, 37, 1028079069",
    "double, 3, 30001, 727190340"
  })
  void rowsHaveTheSameBitsEverywhere(Class<?> type, int count, int length, int golden) {
    View rows = stored(type, values(count, length)).reshape(count, length);
    View transposed = stored(type, read(rows.transpose())).reshape(length, count).transpose();
    double[][] results = new double[GroupCall.values().length][];
    int next = 0;
    for (GroupCall call : GroupCall.values()) {
      double[] expected = alone(call::onRows, rows);
      results[next++] = expected;
      for (View in : List.of(transposed, rows.times(1))) {
        assertArrayEquals(expected, call.onRows(in), call + " of " + in);
      }
      Configurations.all(() -> assertArrayEquals(expected, call.onRows(rows), call.name()));
      if (call.isStat() || call == GroupCall.SOFTMAX) {
        assertArrayEquals(expected, asSegments(call, rows), call + " of segments");
      }
      if (!call.isNorm()) {
        assertArrayEquals(expected, padded(call, rows), call + " with padding");
      }
    }
    assertEquals(golden, Arrays.deepHashCode(results));
  }

  /** As above, the hashes must never change. */
  @ParameterizedTest
  @CsvSource({
    "float, 130, 5, -1600563654",
    "float, 20, 300, 1035914074",
    "double, 70, 37, -1530509663",
    "double, 5, 9001, 1948364991"
  })
  void productsOrderAndWindowsHaveTheSameBitsEverywhere(
      Class<?> type, int count, int length, int golden) {
    View rows = stored(type, values(count, length)).reshape(count, length);
    View transposed = stored(type, read(rows.transpose())).reshape(length, count).transpose();
    View others = rows.range(0, 3);
    double[] q = {0.3, 0.5, 0.999};
    List<RowCall> calls =
        List.of(
            new RowCall(3, (in, out) -> Reduce.matMul(in, others.transpose(), out)),
            new RowCall(
                3, (in, out) -> Reduce.distances(Metric.SQUARED_EUCLIDEAN, in, others, out)),
            new RowCall(3, (in, out) -> Stats.quantiles(q, in, new int[] {1}, out)),
            new RowCall(1, BatchInvarianceTest::deviationByKey),
            new RowCall(length, (in, out) -> Sort.along(Sort.Order.DESCENDING, in, 1, out)),
            new RowCall(length, (in, out) -> Rolling.along(Op.SUM, in, 1, 23, out)),
            new RowCall(length, (in, out) -> Rolling.along(Stat.DEVIATION, in, 1, 23, out)),
            new RowCall(
                length, (in, out) -> Scan.linear(Scan.Mode.INCLUSIVE, in.tanh(), in, 1, out)));
    double[][] results = new double[calls.size()][];
    for (int i = 0; i < results.length; i++) {
      RowCall call = calls.get(i);
      String name = "call " + i;
      double[] expected = alone(call::on, rows);
      results[i] = expected;
      assertArrayEquals(expected, call.on(transposed), name);
      Configurations.all(() -> assertArrayEquals(expected, call.on(rows), name));
    }
    assertEquals(golden, Arrays.deepHashCode(results));
  }

  /** A call that writes that many {@code results} for each row. */
  private record RowCall(int results, BiConsumer<View, View> call) {
    double[] on(View rows) {
      View out = stored(rows.elementType(), new double[(int) rows.shape()[0] * results]);
      call.accept(rows, out);
      return read(out);
    }
  }

  private static void deviationByKey(View rows, View out) {
    int length = (int) rows.shape()[1];
    View keys = View.of(IntStream.range(0, (int) rows.size()).map(i -> i / length).toArray());
    View values = stored(rows.elementType(), read(rows));
    GroupBy.of(keys, (int) out.size()).fold(Stat.DEVIATION, values, out).run();
  }

  /** Neighbouring rows need different numbers of passes. */
  private static double[] values(int count, int length) {
    Random random = new Random(length);
    double[] means = {0, 1e6, 0.5, 0, 0};
    double[] spreads = {9, 3, 1, 1e35, 1e-41};
    return IntStream.range(0, count * length)
        .map(i -> i / length % means.length)
        .mapToDouble(kind -> means[kind] + spreads[kind] * (random.nextDouble() - 0.5))
        .toArray();
  }

  private static double[] alone(Function<View, double[]> call, View rows) {
    return IntStream.range(0, (int) rows.shape()[0])
        .mapToObj(row -> call.apply(rows.range(row, row + 1)))
        .flatMapToDouble(Arrays::stream)
        .toArray();
  }

  private static double[] asSegments(GroupCall call, View rows) {
    int count = (int) rows.shape()[0];
    View offsets =
        View.of(IntStream.rangeClosed(0, count).mapToLong(s -> s * rows.shape()[1]).toArray());
    View out = stored(rows.elementType(), new double[call.isStat() ? count : (int) rows.size()]);
    if (call.isStat()) {
      Stats.segments(call.stat(), rows.reshape(-1), offsets, out);
    } else {
      Normalize.softmax(rows.reshape(-1), offsets, out);
    }
    return read(out);
  }

  /** Follows each row with absent NaNs. */
  private static double[] padded(GroupCall call, View rows) {
    int count = (int) rows.shape()[0];
    int length = (int) rows.shape()[1];
    int wider = 2 * length + 11;
    double[] nans = GroupCall.repeated(new double[] {Double.NaN}, count * wider);
    View all = stored(rows.elementType(), nans);
    int[] shape = {count, length};
    int[] strides = {wider, 1};
    rows.copyTo(all.strided(0, shape, strides));
    double[] found = call.onRows(all.reshape(count, wider).skipNaN());
    return call.isStat() ? found : read(View.of(found).strided(0, shape, strides));
  }
}
