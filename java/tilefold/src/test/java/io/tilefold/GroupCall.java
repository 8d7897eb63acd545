package io.tilefold;

import java.util.Arrays;
import java.util.function.UnaryOperator;

/** Each floating call of {@link Stats} and {@link Normalize}, on the rows of a matrix. */
enum GroupCall {
  VARIANCE,
  SAMPLE_VARIANCE,
  DEVIATION,
  SAMPLE_DEVIATION,
  NORM,
  LOG_SUM_EXP,
  SOFTMAX,
  LOG_SOFTMAX,
  LAYER_NORM,
  RMS_NORM;

  static final double EPSILON = 1e-5;

  boolean isStat() {
    return compareTo(SOFTMAX) < 0;
  }

  boolean isNorm() {
    return this == LAYER_NORM || this == RMS_NORM;
  }

  Stat stat() {
    return Stat.valueOf(name());
  }

  /** Returns a row's one result or all its outputs, row after row, computed in {@code type}. */
  double[] onRows(View matrix, Class<?> type, double epsilon) {
    return onRows(matrix, type, epsilon, out -> out);
  }

  /** {@code place} moves the output to where the matrix is. */
  double[] onRows(View matrix, UnaryOperator<View> place) {
    return onRows(matrix, matrix.elementType(), EPSILON, place);
  }

  private double[] onRows(View matrix, Class<?> type, double epsilon, UnaryOperator<View> place) {
    long[] shape = isStat() ? new long[] {matrix.shape()[0]} : matrix.shape();
    View zeros = stored(type, new double[(int) (isStat() ? shape[0] : matrix.size())]);
    View out = place.apply(zeros).reshape(shape);
    switch (this) {
      case SOFTMAX -> Normalize.softmax(matrix, 1, out);
      case LOG_SOFTMAX -> Normalize.logSoftmax(matrix, -1, out);
      case LAYER_NORM -> Normalize.layerNorm(matrix, epsilon, out);
      case RMS_NORM -> Normalize.rmsNorm(matrix, epsilon, out);
      default -> Stats.along(stat(), matrix, new int[] {1}, out);
    }
    return read(out);
  }

  double[] onRows(View matrix) {
    return onRows(matrix, matrix.elementType(), EPSILON);
  }

  /** Returns the values as a flat view of floats or doubles. */
  static View stored(Class<?> type, double... values) {
    if (type == double.class) {
      return View.of(values.clone());
    }
    float[] floats = new float[values.length];
    for (int i = 0; i < values.length; i++) {
      floats[i] = (float) values[i];
    }
    return View.of(floats);
  }

  static double[] read(View view) {
    double[] values = new double[(int) view.size()];
    view.copyTo(View.of(values));
    return values;
  }

  static double[] repeated(double[] values, int times) {
    double[] all = new double[values.length * times];
    Arrays.setAll(all, i -> values[i % values.length]);
    return all;
  }
}
