package io.tilefold;

/**
 * The sums of ranges that fit one tile.
 *
 * <p>There tile order is the plain loop, which no vector can speed up for floats, and which ends
 * sooner than a native call for every type. The {@code sizes-crossover} study shows both sides.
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
}
