package io.tilefold;

import io.tilefold.bridge.Bits;
import io.tilefold.bridge.Library;

/**
 * The typed calls on arrays that fit one tile.
 *
 * <p>There tile order is the plain loop, which no vector can speed up for floats, and which ends
 * sooner than a native call for every type. A result of any type is returned as the bridge would.
 */
final class OneTile {
  static final int LENGTH = 128;

  private OneTile() {}

  static byte sum(byte[] a, int from, int to) {
    int sum = 0;
    for (int i = from; i < to; i++) {
      sum += a[i];
    }
    return (byte) sum;
  }

  static short sum(short[] a, int from, int to) {
    int sum = 0;
    for (int i = from; i < to; i++) {
      sum += a[i];
    }
    return (short) sum;
  }

  static int sum(int[] a, int from, int to) {
    int sum = 0;
    for (int i = from; i < to; i++) {
      sum += a[i];
    }
    return sum;
  }

  static long sum(long[] a, int from, int to) {
    long sum = 0;
    for (int i = from; i < to; i++) {
      sum += a[i];
    }
    return sum;
  }

  static float sum(float[] a, int from, int to) {
    float sum = 0;
    for (int i = from; i < to; i++) {
      sum += a[i];
    }
    // A lone value keeps its bits, even those of -0.0.
    return to - from == 1 ? a[from] : sum;
  }

  static double sum(double[] a, int from, int to) {
    double sum = 0;
    for (int i = from; i < to; i++) {
      sum += a[i];
    }
    return to - from == 1 ? a[from] : sum;
  }

  static long dot(byte[] a, byte[] b) {
    int sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return sum;
  }

  static float dot(float[] a, float[] b) {
    float sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return a.length == 1 ? a[0] * b[0] : sum;
  }

  static double dot(double[] a, double[] b) {
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return a.length == 1 ? a[0] * b[0] : sum;
  }

  /** Returns whether the methods below take such an array. */
  static boolean takes(Object a, int length) {
    Library.require();
    return length <= LENGTH
        && (a instanceof float[]
            || a instanceof double[]
            || a instanceof int[]
            || a instanceof long[]);
  }

  /** Returns the least or greatest of one or more elements. */
  static long extreme(Object a, boolean isMax) {
    // Inverting the bits reverses the order. Floats are compared as integers, which no
    // floating-point
    // mode changes.
    int flip = isMax ? 0 : -1;
    long best = Long.MIN_VALUE;
    if (a instanceof float[]) {
      for (float value : (float[]) a) {
        if (Float.isNaN(value)) {
          return Bits.of(value);
        }
        best = Math.max(best, ordered(Float.floatToRawIntBits(value)) ^ flip);
      }
      return ordered((int) best ^ flip);
    } else if (a instanceof double[]) {
      for (double value : (double[]) a) {
        if (Double.isNaN(value)) {
          return Bits.of(value);
        }
        best = Math.max(best, ordered(Bits.of(value)) ^ flip);
      }
      return ordered(best ^ flip);
    } else if (a instanceof int[]) {
      for (int value : (int[]) a) {
        best = Math.max(best, value ^ flip);
      }
    } else {
      for (long value : (long[]) a) {
        best = Math.max(best, value ^ flip);
      }
    }
    return best ^ flip;
  }

  /** Turns the bits of a float into an integer of the same order, and back. */
  private static int ordered(int bits) {
    return bits ^ (bits >> 31 >>> 1);
  }

  private static long ordered(long bits) {
    return bits ^ (bits >> 63 >>> 1);
  }

  /** Scans into an output of the same type and length, and returns the sum. */
  static long scan(Object in, Object out, boolean isExclusive) {
    if (in instanceof float[]) {
      return Bits.of(scan((float[]) in, (float[]) out, isExclusive));
    } else if (in instanceof double[]) {
      return Bits.of(scan((double[]) in, (double[]) out, isExclusive));
    } else if (in instanceof int[]) {
      return scan((int[]) in, (int[]) out, isExclusive);
    }
    return scan((long[]) in, (long[]) out, isExclusive);
  }

  private static float scan(float[] in, float[] out, boolean isExclusive) {
    float sum = 0;
    float result = 0;
    for (int i = 0; i < in.length; i++) {
      float before = result;
      sum += in[i];
      result = i == 0 ? in[i] : sum;
      out[i] = isExclusive ? before : result;
    }
    return result;
  }

  private static double scan(double[] in, double[] out, boolean isExclusive) {
    double sum = 0;
    double result = 0;
    for (int i = 0; i < in.length; i++) {
      double before = result;
      sum += in[i];
      result = i == 0 ? in[i] : sum;
      out[i] = isExclusive ? before : result;
    }
    return result;
  }

  private static int scan(int[] in, int[] out, boolean isExclusive) {
    int sum = 0;
    for (int i = 0; i < in.length; i++) {
      int before = sum;
      sum += in[i];
      out[i] = isExclusive ? before : sum;
    }
    return sum;
  }

  private static long scan(long[] in, long[] out, boolean isExclusive) {
    long sum = 0;
    for (int i = 0; i < in.length; i++) {
      long before = sum;
      sum += in[i];
      out[i] = isExclusive ? before : sum;
    }
    return sum;
  }

  /** Filters by a flag for each element, into an output of the same type with room for all. */
  static int filter(Object in, boolean[] keep, Object out) {
    int count = 0;
    for (int i = 0; i < keep.length; i++) {
      if (!keep[i]) {
        continue;
      }
      // The JIT takes these tests out of the loop.
      if (in instanceof float[]) {
        ((float[]) out)[count++] = ((float[]) in)[i];
      } else if (in instanceof double[]) {
        ((double[]) out)[count++] = ((double[]) in)[i];
      } else if (in instanceof int[]) {
        ((int[]) out)[count++] = ((int[]) in)[i];
      } else {
        ((long[]) out)[count++] = ((long[]) in)[i];
      }
    }
    return count;
  }
}
