package io.tilefold;

import io.tilefold.bridge.Bits;
import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;

/**
 * Softmax, layer norm and RMS norm, whose bits for a row are the same alone and in any batch.
 *
 * <p>The output holds {@code float} or {@code double}, has the input's shape or is flat, and may be
 * the input itself, or what that is derived from, as in {@code softmax(x.dividedBy(t), 1, x)}.
 * Values are first converted to its type. For any finite input, the error is at most
 * 2<sup>-14</sup> in {@code float} and 2<sup>-43</sup> in {@code double}, and usually a few
 * roundings.
 *
 * <p>See the <a href="package-summary.html#rules">rules for views</a>.
 */
public final class Normalize {
  private Normalize() {}

  /**
   * Writes {@code exp(x)} over the sum of those of its group, for the groups along one axis.
   *
   * <p>An element that is -∞ or absent gives 0. A group with a NaN or +∞, or with nothing but -∞,
   * gives NaN for each element that is present.
   */
  public static void softmax(View in, int axis, View out) {
    Bridge.call(Routine.SOFTMAX, 0, axis, View.input(in, "in"), View.output(out, "out"));
  }

  /**
   * Writes the softmax of each run of rows, column by column. Rows of {@code out} that lie in no
   * segment are untouched.
   *
   * @param offsets one more than there are segments, never decreasing
   */
  public static void softmax(View in, View offsets, View out) {
    Operand source = View.input(in, "in");
    Operand bounds = View.input(offsets, "offsets");
    Bridge.call(Routine.SOFTMAX_SEGMENTS, 0, 0, source, bounds, View.output(out, "out"));
  }

  /** Writes the logarithm of {@link #softmax(View, int, View)}, even where that rounds to 0. */
  public static void logSoftmax(View in, int axis, View out) {
    Bridge.call(Routine.LOG_SOFTMAX, 0, axis, View.input(in, "in"), View.output(out, "out"));
  }

  /**
   * Writes {@code (x - mean) / √(variance + epsilon)} along the last axis, with the population's
   * variance. Equal values give 0 for any {@code epsilon} above 0. A row with a value that is not
   * finite gives NaNs.
   *
   * @throws IllegalArgumentException if {@code epsilon} is negative or NaN, or {@code in} can have
   *     absent elements
   */
  public static void layerNorm(View in, double epsilon, View out) {
    Operand source = View.input(in, "in");
    Bridge.call(Routine.LAYER_NORM, Bits.of(epsilon), 0, source, View.output(out, "out"));
  }

  /**
   * As {@link #layerNorm(View, double, View)}, then times {@code scale}, and then plus {@code
   * shift}. Both have one axis of the length of a row, and widen to the output's type.
   */
  public static void layerNorm(View in, View scale, View shift, double epsilon, View out) {
    Operand source = View.input(in, "in");
    Operand factors = View.input(scale, "scale");
    Operand terms = View.input(shift, "shift");
    Operand target = View.output(out, "out");
    Bridge.call(Routine.LAYER_NORM, Bits.of(epsilon), 0, source, factors, terms, target, null);
  }

  /**
   * Writes {@code x / √(mean of x² + epsilon)} along the last axis. A row with a value that is not
   * finite gives NaNs.
   *
   * @throws IllegalArgumentException as {@link #layerNorm(View, double, View)} does
   */
  public static void rmsNorm(View in, double epsilon, View out) {
    Operand source = View.input(in, "in");
    Bridge.call(Routine.RMS_NORM, Bits.of(epsilon), 0, source, View.output(out, "out"));
  }

  /**
   * As {@link #rmsNorm(View, double, View)}, and then times {@code scale}, which has one axis of
   * the length of a row, and widens to the output's type.
   */
  public static void rmsNorm(View in, View scale, double epsilon, View out) {
    Operand source = View.input(in, "in");
    Operand factors = View.input(scale, "scale");
    Bridge.call(Routine.RMS_NORM, Bits.of(epsilon), 0, source, factors, View.output(out, "out"));
  }
}
