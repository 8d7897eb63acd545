package io.tilefold;

import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Checks;
import io.tilefold.bridge.ElementType;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;

/**
 * Counts, variances, norms, log-sum-exp, quantiles and histograms, whose bits depend on a group's
 * own values alone.
 *
 * <p>Absent elements are left out, and those at a group's end change no bit. Values are first
 * converted to the output's type. For any finite input, the relative error is at most
 * 2<sup>-14</sup> in {@code float} and 2<sup>-43</sup> in {@code double}, and usually a few
 * roundings: a large mean doesn't spoil a variance, and nothing overflows or underflows on the way
 * to a result that fits. Quantiles are correctly rounded.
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

  /**
   * Writes NumPy's linear quantiles of each group along some axes. With {@code h = q × (n − 1)},
   * {@code t} its fraction, and {@code a} and {@code b} the sorted values around it, each is the
   * true value of {@code a + t·(b − a)}, rounded once. So it never decreases with {@code q}. Beside
   * one infinity it is that infinity. A group that is empty or has a NaN gives NaN.
   *
   * @param q each from 0 to 1, in any order
   * @param out of {@code float} or {@code double}, shaped as for {@link #along} with one more axis
   *     for {@code q}, or flat
   */
  public static void quantiles(double[] q, View in, int[] axes, View out) {
    Operand source = View.input(in, "in");
    Operand target = View.output(out, "out");
    long set = Checks.axes(axes, in.rank());
    Bridge.call(Routine.QUANTILES, 0, set, source, levels(q), target);
  }

  /**
   * Writes {@linkplain #quantiles(double[], View, int[], View) quantiles} of each run of rows,
   * column by column.
   *
   * @param offsets one more than there are segments, never decreasing; they need not cover every
   *     row
   * @param out shaped as for {@link #segments} with one more axis for {@code q}, or flat
   */
  public static void quantiles(double[] q, View in, View offsets, View out) {
    Operand source = View.input(in, "in");
    Operand bounds = View.input(offsets, "offsets");
    Operand target = View.output(out, "out");
    Bridge.call(Routine.SEGMENT_QUANTILES, 0, 0, source, levels(q), bounds, target, null);
  }

  /**
   * Counts the elements with {@code edges[i] <= x < edges[i + 1]} for each {@code i}. The last bin
   * holds its right edge too. Numbers are compared by their exact values, whatever the two types.
   * NaNs and values outside the edges are not counted.
   *
   * @param edges at least two, never decreasing and never NaN
   * @param counts of {@code int} or {@code long}, one fewer than the edges
   */
  public static void histogram(View in, View edges, View counts) {
    Operand source = View.input(in, "in");
    Operand bounds = View.input(edges, "edges");
    Bridge.call(Routine.HISTOGRAM, 0, 0, source, bounds, View.output(counts, "counts"));
  }

  /** A copy, so that no other thread can change a level after its check. */
  private static double[] levels(double[] q) {
    return requireNonNull(q, "q is null").clone();
  }
}
