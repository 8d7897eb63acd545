package io.tilefold.bench;

import java.util.Arrays;
import java.util.Objects;

/** The loops that a Java programmer would write in place of a call on plain arrays. */
final class Loops {
  private Loops() {}

  static float sum(float[] x) {
    float sum = 0;
    for (float value : x) {
      sum += value;
    }
    return sum;
  }

  static double sum(double[] x) {
    double sum = 0;
    for (double value : x) {
      sum += value;
    }
    return sum;
  }

  static float max(float[] x) {
    float max = Float.NEGATIVE_INFINITY;
    for (float value : x) {
      max = Math.max(max, value);
    }
    return max;
  }

  static int argMax(float[] x) {
    int best = 0;
    float max = x[0];
    for (int i = 1; i < x.length; i++) {
      if (x[i] > max) {
        max = x[i];
        best = i;
      }
    }
    return best;
  }

  static float[] sumColumns(float[] x, float[] out) {
    Arrays.fill(out, 0);
    for (int start = 0; start < x.length; start += out.length) {
      for (int column = 0; column < out.length; column++) {
        out[column] += x[start + column];
      }
    }
    return out;
  }

  static float[] sumRows(float[] x, int columns, float[] out) {
    for (int row = 0; row < out.length; row++) {
      float sum = 0;
      for (int i = row * columns, end = i + columns; i < end; i++) {
        sum += x[i];
      }
      out[row] = sum;
    }
    return out;
  }

  static float[] scan(float[] x, float[] out) {
    float sum = 0;
    for (int i = 0; i < x.length; i++) {
      out[i] = sum += x[i];
    }
    return out;
  }

  static double[] scan(double[] x, double[] out) {
    double sum = 0;
    for (int i = 0; i < x.length; i++) {
      out[i] = sum += x[i];
    }
    return out;
  }

  static int[] scan(int[] x, int[] out) {
    int sum = 0;
    for (int i = 0; i < x.length; i++) {
      out[i] = sum += x[i];
    }
    return out;
  }

  /** Has no branch: it writes every element, and advances past the kept ones. */
  static float[] filter(float[] x, boolean[] keep, float[] out) {
    int count = 0;
    for (int i = 0; i < x.length; i++) {
      out[count] = x[i];
      count += keep[i] ? 1 : 0;
    }
    return out;
  }

  /** Tests the bits, since the JIT turns {@code Float.isInfinite} into a branch. */
  static float[] dropInfinite(float[] x, float[] out) {
    int count = 0;
    for (float value : x) {
      out[count] = value;
      count += Float.floatToRawIntBits(value) << 1 == 0xff00_0000 ? 0 : 1;
    }
    Arrays.fill(out, count, out.length, Float.POSITIVE_INFINITY);
    return out;
  }

  static float[] scatter(float[] x, int[] post, float[] out) {
    for (int i = 0; i < post.length; i++) {
      out[post[i]] += x[i];
    }
    return out;
  }

  static float[] scatter(float[] x, int[] pre, int[] post, float[] out) {
    for (int i = 0; i < post.length; i++) {
      out[post[i]] += x[pre[i]];
    }
    return out;
  }

  /** Like {@code Scatter.into}, it changes nothing unless every index is valid. */
  static float[] checkAndScatter(float[] x, int[] post, float[] out) {
    for (int slot : post) {
      Objects.checkIndex(slot, out.length);
    }
    return scatter(x, post, out);
  }
}
