package io.tilefold.small;

import io.tilefold.Op;
import io.tilefold.bridge.Bits;
import io.tilefold.bridge.Slice;
import org.jspecify.annotations.Nullable;

/**
 * Reductions of at most one tile. Each takes {@code count} elements that lie {@code step} apart. A
 * result of any type is returned as the bridge would.
 */
public final class Folds {
  private Folds() {}

  /** Returns whether the typed sums take that many elements. */
  public static boolean takes(int count) {
    return Small.admits(count, Small.TILE);
  }

  /** Returns whether {@link #fold} takes that many elements of {@code a}. */
  public static boolean takes(Op op, Object a, int count) {
    boolean isCommon = op == Op.SUM || op == Op.MIN || op == Op.MAX;
    return takes(count) && count > 0 && isCommon && Small.isCommon(a);
  }

  /** Reduces one or more elements. */
  public static long fold(Op op, Object a, int first, int count, int step) {
    if (op != Op.SUM) {
      return extreme(a, first, count, step, op == Op.MAX ? 0 : -1);
    } else if (a instanceof float[]) {
      return Bits.of(sum((float[]) a, first, count, step));
    } else if (a instanceof double[]) {
      return Bits.of(sum((double[]) a, first, count, step));
    } else if (a instanceof int[]) {
      return sum((int[]) a, first, count, step);
    }
    return sum((long[]) a, first, count, step);
  }

  /**
   * Reduces the rows or the columns of a matrix into a flat output of its type, and returns whether
   * the arguments ask for that.
   */
  public static boolean along(Op op, @Nullable Slice in, long axes, @Nullable Slice out) {
    if (in == null || out == null || !in.isMatrix() || !out.canTake(in)) {
      return false;
    }
    boolean isDown = axes == 1;
    int count = isDown ? in.rows : in.columns;
    boolean fits = (isDown || axes == 2) && out.size == (isDown ? in.columns : in.rows);
    if (!fits || !takes(op, in.array, in.size)) {
      return false;
    }
    for (int i = 0; i < out.size; i++) {
      long result =
          isDown
              ? fold(op, in.array, in.first + i, count, in.columns)
              : fold(op, in.array, in.first + i * count, count, 1);
      store(result, out.array, out.first + i);
    }
    return true;
  }

  /** Adds neighbouring bytes. */
  public static byte sum(byte[] a, int first, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
      sum += a[first + i];
    }
    return (byte) sum;
  }

  /** Adds neighbouring shorts. */
  public static short sum(short[] a, int first, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
      sum += a[first + i];
    }
    return (short) sum;
  }

  /** Adds ints, without wrapping. */
  public static long sum(int[] a, int first, int count, int step) {
    long sum = 0;
    for (int i = 0; i < count; i++) {
      sum += a[first + i * step];
    }
    return sum;
  }

  /** Adds longs. */
  public static long sum(long[] a, int first, int count, int step) {
    long sum = 0;
    for (int i = 0; i < count; i++) {
      sum += a[first + i * step];
    }
    return sum;
  }

  /** Adds floats. A lone value keeps its bits, even those of -0.0. */
  public static float sum(float[] a, int first, int count, int step) {
    float sum = 0;
    for (int i = 0; i < count; i++) {
      sum += a[first + i * step];
    }
    return count == 1 ? a[first] : sum;
  }

  /** Adds doubles, likewise. */
  public static double sum(double[] a, int first, int count, int step) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
      sum += a[first + i * step];
    }
    return count == 1 ? a[first] : sum;
  }

  /** Finds the greatest, or with a {@code flip} of -1, which reverses the order, the least. */
  private static long extreme(Object a, int first, int count, int step, int flip) {
    long best = Long.MIN_VALUE;
    if (a instanceof float[]) {
      for (int i = 0; i < count; i++) {
        float value = ((float[]) a)[first + i * step];
        if (Float.isNaN(value)) {
          return Bits.of(value);
        }
        best = Math.max(best, ordered(Float.floatToRawIntBits(value)) ^ flip);
      }
      return ordered((int) best ^ flip);
    } else if (a instanceof double[]) {
      for (int i = 0; i < count; i++) {
        double value = ((double[]) a)[first + i * step];
        if (Double.isNaN(value)) {
          return Bits.of(value);
        }
        best = Math.max(best, ordered(Bits.of(value)) ^ flip);
      }
      return ordered(best ^ flip);
    }
    for (int i = 0; i < count; i++) {
      int at = first + i * step;
      best = Math.max(best, (a instanceof int[] ? ((int[]) a)[at] : ((long[]) a)[at]) ^ flip);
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

  private static void store(long bits, Object out, int at) {
    if (out instanceof float[]) {
      ((float[]) out)[at] = Bits.toFloat(bits);
    } else if (out instanceof double[]) {
      ((double[]) out)[at] = Bits.toDouble(bits);
    } else if (out instanceof int[]) {
      ((int[]) out)[at] = (int) bits;
    } else {
      ((long[]) out)[at] = bits;
    }
  }
}
