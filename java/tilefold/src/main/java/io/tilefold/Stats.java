package io.tilefold;

import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Checks;
import io.tilefold.bridge.ElementType;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;

/**
 * Counts, variances, norms and log-sum-exp, whose bits depend on a group's own values alone.
 *
 * <p>Absent elements are left out, and those at a group's end change no bit. Values are first
 * converted to the output's type. For any finite input, the relative error is at most
 * 2<sup>-14</sup> in {@code float} and 2<sup>-43</sup> in {@code double}, and usually a few
 * roundings: a large mean doesn't spoil a variance, and nothing overflows or underflows on the way
 * to a result that fits. The manual's page on statistics has the formulas.
 *
 * <p>See the <a href="package-summary.html#rules">rules for views</a>.
 */
public final class Stats {
  private Stats() {}

  /**
   * Returns a statistic of all of {@code in}: a {@link Long} for {@link Stat#COUNT}, a {@link
   * Float} for floats, and otherwise a {@link Double}.
   */
  public static Number whole(Stat stat, View in) {
    long bits = Bridge.call(Routine.STAT_WHOLE, Stat.tag(stat), 0, View.input(in, "in"));
    return (stat == Stat.COUNT ? ElementType.LONG : in.type().ofWhole(true)).box(bits);
  }

  /**
   * Writes a statistic of each group along some axes, as {@link Reduce#along} forms them.
   *
   * @param out of {@code int} or {@code long} for {@link Stat#COUNT}, and otherwise of {@code
   *     float} or {@code double}; shaped as {@code in} without those axes, or with length 1 for
   *     them, or flat
   */
  public static void along(Stat stat, View in, int[] axes, View out) {
    Operand source = View.input(in, "in");
    Operand target = View.output(out, "out");
    Bridge.call(Routine.STAT_ALONG, Stat.tag(stat), Checks.axes(axes, in.rank()), source, target);
  }

  /**
   * Writes a statistic of each run of rows, column by column, as {@link Reduce#segments} forms
   * them.
   *
   * @param offsets one more than there are segments, never decreasing; they need not cover every
   *     row
   * @param out with a row for each segment, of a type as for {@link #along}
   */
  public static void segments(Stat stat, View in, View offsets, View out) {
    Operand source = View.input(in, "in");
    Operand bounds = View.input(offsets, "offsets");
    Bridge.call(Routine.STAT_SEGMENTS, Stat.tag(stat), 0, source, bounds, View.output(out, "out"));
  }
}
