package io.tilefold;

import static io.tilefold.GroupCall.read;
import static io.tilefold.GroupCall.stored;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A row's statistics and normalised values have bits that depend on that row alone. */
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
      double[] expected = alone(call, rows);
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

  private static double[] alone(GroupCall call, View rows) {
    return IntStream.range(0, (int) rows.shape()[0])
        .mapToObj(row -> call.onRows(rows.range(row, row + 1)))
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
