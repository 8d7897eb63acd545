package io.tilefold;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrowsExactly;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.oracle.Dense;
import java.util.Arrays;
import org.junit.jupiter.api.function.Executable;

/** Short ways to write inputs and expectations. */
final class Fixtures {
  /** Many tasks of ints or floats, with a ragged end. Only calls of 3 MiB always wake the pool. */
  static final int LONG = 530_011;

  static final float INF = Float.POSITIVE_INFINITY;

  private Fixtures() {}

  static int[] ints(int... values) {
    return values;
  }

  static long[] longs(long... values) {
    return values;
  }

  static float[] floats(float... values) {
    return values;
  }

  static double[] doubles(double... values) {
    return values;
  }

  static boolean[] mask(boolean... values) {
    return values;
  }

  static int[] filled(int length, int value) {
    int[] array = new int[length];
    Arrays.fill(array, value);
    return array;
  }

  static float[] filled(int length, float value) {
    float[] array = new float[length];
    Arrays.fill(array, value);
    return array;
  }

  /** Returns where {@link #spread} puts value {@code i} of {@code count}, from first to last. */
  static int spot(int i, int count) {
    return (int) ((LONG - 1L) * i / (count - 1));
  }

  /** Returns {@link #LONG} neutral values with {@code values} evenly among them. */
  static float[] spread(float neutral, float... values) {
    float[] array = filled(LONG, neutral);
    for (int i = 0; i < values.length; i++) {
      array[spot(i, values.length)] = values[i];
    }
    return array;
  }

  static int[] spreadInts(int neutral, int... values) {
    int[] array = filled(LONG, neutral);
    for (int i = 0; i < values.length; i++) {
      array[spot(i, values.length)] = values[i];
    }
    return array;
  }

  /** Compares two primitive arrays of any one type, bit for bit but for a NaN's payload. */
  static void assertSameBits(Object expected, Object actual) {
    assertEquals(expected.getClass(), actual.getClass());
    assertEquals(
        -1, Arrays.mismatch(Dense.of(expected).values, Dense.of(actual).values), "first mismatch");
  }

  /** Requires exactly this exception, with each fragment in its message. */
  static void assertRefused(Class<? extends Throwable> type, Executable call, String... fragments) {
    String message = assertThrowsExactly(type, call).getMessage();
    for (String fragment : fragments) {
      assertTrue(message.contains(fragment), "\"" + message + "\" lacks \"" + fragment + "\"");
    }
  }
}
