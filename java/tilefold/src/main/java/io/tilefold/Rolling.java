package io.tilefold;

import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;

/**
 * Moving windows whose bits depend on their own elements and the width alone.
 *
 * <p>Output {@code i} covers those of the elements {@code i - width + 1} to {@code i} that exist
 * and are present, so the first windows are short. No total is carried from one window to the next:
 * a huge value, an infinity or a NaN shows only in the windows that hold it. The time grows with
 * the logarithm of the width.
 *
 * <p>A window with nothing present has the count and the sum 0. Its mean, variance and extremes are
 * NaN, but for the identity in an integer output. See the <a
 * href="package-summary.html#rules">rules for views</a>.
 */
public final class Rolling {
  private Rolling() {}

  /**
   * Writes the sum, mean, minimum or maximum of each window along {@code axis}. A floating sum is
   * off by at most 32 roundings of the sum of the absolute values. Integers wrap in the output's
   * type.
   *
   * @param op any but {@link Op#PRODUCT}
   * @param width at least 1; it may pass the length
   * @param out shaped as {@code in}, or flat; its type may be wider, and it may be {@code in}
   */
  public static void along(Op op, View in, int axis, int width, View out) {
    roll(Op.tag(op), in, axis, width, out);
  }

  /**
   * Writes the count, a variance or a deviation of each window along {@code axis}, with the
   * accuracy and the output types of {@link Stats}.
   *
   * @param width at least 1; it may pass the length
   * @param out shaped as {@code in}, or flat; it may be {@code in}
   */
  public static void along(Stat stat, View in, int axis, int width, View out) {
    roll(Stat.aggregate(stat), in, axis, width, out);
  }

  private static void roll(int aggregate, View in, int axis, int width, View out) {
    Operand source = View.input(in, "in");
    Operand target = View.output(out, "out");
    if (width < 1) {
      throw new IllegalArgumentException("width = " + width + " must be 1 or more");
    }
    long numbers = (long) axis << 32 | aggregate;
    Bridge.call(Routine.ROLLING, numbers, width, source, target);
  }
}
