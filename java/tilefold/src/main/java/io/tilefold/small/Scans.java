package io.tilefold.small;

import static io.tilefold.small.Small.TILE;

import io.tilefold.bridge.Bits;

/** Prefix sums of a few tiles, whose totals then fit one more. */
public final class Scans {
  private Scans() {}

  /** Returns whether {@link #scan} takes such an array. */
  public static boolean takes(Object in, int length) {
    return Small.admits(length, Small.WITH_TWO_ARRAYS) && length > 0 && Small.isCommon(in);
  }

  /** Scans into an output of the same type and length, and returns the sum as the bridge would. */
  public static long scan(Object in, Object out, boolean isExclusive) {
    if (in instanceof float[]) {
      return Bits.of(scan((float[]) in, (float[]) out, isExclusive));
    } else if (in instanceof double[]) {
      return Bits.of(scan((double[]) in, (double[]) out, isExclusive));
    } else if (in instanceof int[]) {
      return scan((int[]) in, (int[]) out, isExclusive);
    }
    return scan((long[]) in, (long[]) out, isExclusive);
  }

  /** Takes two tiles at a time, since each addition in one waits for the one before it. */
  private static float scan(float[] in, float[] out, boolean isExclusive) {
    float first = in[0];
    float total = 0;
    for (int start = 0; start < in.length; start += 2 * TILE) {
      int middle = Math.min(start + TILE, in.length);
      int end = Math.min(middle + TILE, in.length);
      float left = 0;
      float right = 0;
      for (int i = start; i < end - TILE; i++) {
        float oldLeft = left;
        float oldRight = right;
        left += in[i];
        right += in[i + TILE];
        out[i] = total + (isExclusive ? oldLeft : left);
        out[i + TILE] = isExclusive ? oldRight : right;
      }
      for (int i = start + end - middle; i < middle; i++) {
        float oldLeft = left;
        left += in[i];
        out[i] = total + (isExclusive ? oldLeft : left);
      }
      total += left;
      for (int i = middle; i < end; i++) {
        out[i] += total;
      }
      total += right;
    }
    // The sum of one value is that value, even -0.0.
    int lone = isExclusive ? 1 : 0;
    if (lone < out.length) {
      out[lone] = first;
    }
    return in.length == 1 ? first : total;
  }

  private static double scan(double[] in, double[] out, boolean isExclusive) {
    double first = in[0];
    double total = 0;
    for (int start = 0; start < in.length; start += 2 * TILE) {
      int middle = Math.min(start + TILE, in.length);
      int end = Math.min(middle + TILE, in.length);
      double left = 0;
      double right = 0;
      for (int i = start; i < end - TILE; i++) {
        double oldLeft = left;
        double oldRight = right;
        left += in[i];
        right += in[i + TILE];
        out[i] = total + (isExclusive ? oldLeft : left);
        out[i + TILE] = isExclusive ? oldRight : right;
      }
      for (int i = start + end - middle; i < middle; i++) {
        double oldLeft = left;
        left += in[i];
        out[i] = total + (isExclusive ? oldLeft : left);
      }
      total += left;
      for (int i = middle; i < end; i++) {
        out[i] += total;
      }
      total += right;
    }
    int lone = isExclusive ? 1 : 0;
    if (lone < out.length) {
      out[lone] = first;
    }
    return in.length == 1 ? first : total;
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
}
