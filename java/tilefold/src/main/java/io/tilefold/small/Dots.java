package io.tilefold.small;

import static io.tilefold.small.Small.TILE;

/** Dot products of a few tiles, whose totals then fit one more. */
public final class Dots {
  private Dots() {}

  /** Returns whether these take two floating arrays of that length. */
  public static boolean takes(int length) {
    return Small.admits(length, Small.WITH_TWO_ARRAYS);
  }

  /** Returns whether these take two arrays of that many bytes. */
  public static boolean takesBytes(int length) {
    return Small.admits(length, 5 * TILE);
  }

  /** Adds the products of bytes. Two at a time halve the additions that wait for each other. */
  public static long dot(byte[] a, byte[] b) {
    int last = a.length - 1;
    int sum = a.length % 2 == 0 ? 0 : a[last] * b[last];
    for (int i = 0; i < last; i += 2) {
      sum += a[i] * b[i] + a[i + 1] * b[i + 1];
    }
    return sum;
  }

  /** Takes three tiles at a time, since each addition in one waits for the one before it. */
  public static float dot(float[] a, float[] b) {
    float total = 0;
    int start = 0;
    for (; start + 3 * TILE <= a.length; start += 3 * TILE) {
      float first = 0;
      float second = 0;
      float third = 0;
      for (int i = start; i < start + TILE; i++) {
        first += a[i] * b[i];
        second += a[i + TILE] * b[i + TILE];
        third += a[i + 2 * TILE] * b[i + 2 * TILE];
      }
      total = total + first + second + third;
    }
    for (; start < a.length; start += TILE) {
      float sum = 0;
      for (int i = start, end = Math.min(start + TILE, a.length); i < end; i++) {
        sum += a[i] * b[i];
      }
      total += sum;
    }
    return a.length == 1 ? a[0] * b[0] : total;
  }

  /** The same for doubles. */
  public static double dot(double[] a, double[] b) {
    double total = 0;
    int start = 0;
    for (; start + 3 * TILE <= a.length; start += 3 * TILE) {
      double first = 0;
      double second = 0;
      double third = 0;
      for (int i = start; i < start + TILE; i++) {
        first += a[i] * b[i];
        second += a[i + TILE] * b[i + TILE];
        third += a[i + 2 * TILE] * b[i + 2 * TILE];
      }
      total = total + first + second + third;
    }
    for (; start < a.length; start += TILE) {
      double sum = 0;
      for (int i = start, end = Math.min(start + TILE, a.length); i < end; i++) {
        sum += a[i] * b[i];
      }
      total += sum;
    }
    return a.length == 1 ? a[0] * b[0] : total;
  }
}
