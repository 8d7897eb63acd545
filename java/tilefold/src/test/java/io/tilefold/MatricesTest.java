package io.tilefold;

import static io.tilefold.Fixtures.assertSameBits;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.tilefold.oracle.Typed;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Products of matrices and distances, beside {@code dot} and beside reported faults. */
class MatricesTest {
  @Tag("once")
  @ParameterizedTest
  @CsvSource({"3, 5", "129, 70", "771, 33"})
  void rowHasTheBitsOfDotInAnyBatch(int k, int n) {
    float[] rows = gaussians(257 * k);
    float[] weights = gaussians(n * k);
    float[] first = Arrays.copyOf(rows, k);
    float[] dots = new float[n];
    for (int j = 0; j < n; j++) {
      dots[j] = Reduce.dot(first, Arrays.copyOfRange(weights, j * k, (j + 1) * k));
    }
    View transposed = View.of(weights).reshape(n, k).transpose();
    View copied = View.of(new float[k * n]).reshape(k, n);
    transposed.copyTo(copied);
    Configurations.all(
        () -> {
          for (View b : List.of(transposed, copied)) {
            for (int m : ints(1, 2, 17, 257)) {
              float[] out = new float[m * n];
              Reduce.matMul(View.of(rows).reshape(-1, k).range(0, m), b, View.of(out));
              assertArrayEquals(dots, Arrays.copyOf(out, n), "among " + m);
            }
          }
        });
  }

  /** Each product is rounded or wrapped as its step says, whichever loop sums it. */
  @Test
  void sumOfBroadcastProductsHasTheBitsOfAStoredCopy() {
    View x = View.of(gaussians(20 * 140)).reshape(20, 1, 140);
    View y = View.of(gaussians(140 * 35)).reshape(140, 35).transpose();
    View large = x.times(1e8).as(int.class);
    View small = y.times(40).as(byte.class);
    View difference = x.minus(y);
    View narrow = x.times(40).as(byte.class).minus(small);
    for (View terms :
        List.of(
            x.times(y),
            x.times(small),
            x.exp().times(y.as(double.class)),
            difference.times(difference),
            large.times(y.times(1e8).as(int.class)),
            narrow.times(narrow),
            x.where(x.atLeast(0)).times(y))) {
      Class<?> own = terms.elementType();
      boolean isWhole = own == int.class || own == byte.class;
      for (Class<?> type : List.of(own, isWhole ? long.class : own, double.class)) {
        View copy = zeros(type, terms.size()).reshape(terms.shape());
        terms.copyTo(copy);
        View expected = zeros(type, 20 * 35);
        Reduce.along(Op.SUM, copy, ints(2), expected);
        View found = zeros(type, 20 * 35);
        Reduce.along(Op.SUM, terms, ints(2), found);
        assertArrayEquals(GroupCall.read(expected), GroupCall.read(found), own + " into " + type);
      }
    }
  }

  @Test
  void loneProductKeepsItsSignAndNoneGivesZero() {
    for (int n : ints(1, 3, 200)) {
      float[] out = filled(n * n, 7f);
      View ones = View.of(filled(n, 1f)).reshape(1, n);
      Reduce.matMul(View.of(filled(n, -0f)).reshape(n, 1), ones, View.of(out));
      assertSameBits(filled(n * n, -0f), out);
      View none = View.of(new float[0]);
      Reduce.matMul(none.reshape(n, 0), none.reshape(0, n), View.of(out));
      assertSameBits(new float[n * n], out);
    }
  }

  @Test
  void nearPointsFarFromTheOriginKeepTheirDistance() {
    Padding.inBothSizes(
        pad -> {
          float[] out = new float[1];
          View b = pad.of(floats(5000.25f, 3000.75f), 9).reshape(1, -1);
          Reduce.distances(
              Metric.SQUARED_EUCLIDEAN, pad.of(floats(5000.25f, 3000.5f), 9), b, View.of(out));
          assertSameBits(floats(0.0625f), out);
        });
  }

  @Test
  void bytesDoNotWrapOnTheWayToALong() {
    int k = 140_000;
    byte[] bytes = new byte[2 * k];
    Arrays.fill(bytes, 0, k, Byte.MAX_VALUE);
    Arrays.fill(bytes, k, 2 * k, Byte.MIN_VALUE);
    View rows = View.of(bytes).reshape(2, k);
    View fewer = rows.range(1, 0, 40_000);
    Configurations.small(
        () -> {
          long[] out = new long[4];
          Reduce.distances(Metric.SQUARED_EUCLIDEAN, fewer, fewer, View.of(out));
          assertArrayEquals(longs(0, 2_601_000_000L, 2_601_000_000L, 0), out);
          Reduce.matMul(rows, rows.transpose(), View.of(out));
          assertArrayEquals(longs(16129L * k, -16256L * k, -16256L * k, 16384L * k), out);
          Reduce.distances(Metric.HAMMING, rows, rows, View.of(out));
          assertArrayEquals(longs(0, 8L * k, 8L * k, 0), out);
        });
  }

  private static View zeros(Class<?> type, long length) {
    return Typed.view(Array.newInstance(type, (int) length));
  }

  private static float[] gaussians(int length) {
    Random random = new Random(length);
    float[] values = new float[length];
    for (int i = 0; i < length; i++) {
      values[i] = (float) random.nextGaussian();
    }
    return values;
  }
}
