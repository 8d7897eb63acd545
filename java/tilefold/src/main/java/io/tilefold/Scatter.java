package io.tilefold;

import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.Bits;
import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Checks;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;
import io.tilefold.small.Scatters;
import org.jspecify.annotations.Nullable;

/**
 * Scatter-add and its relatives: each edge sends a value to the output slot that its index names.
 *
 * <p>Each slot takes its contributions one at a time, in edge order, so a result has the bits of
 * the plain serial loop on any number of threads. Integers wrap in the output's type. An index
 * outside the output, a negative one included, throws {@link IndexOutOfBoundsException} with its
 * position and value, and leaves the output unchanged. An absent value or index contributes
 * nothing, and the output can't hold halves.
 *
 * <p>A {@code float} loop would stall, so a <b>crowded</b> {@code float} element, which gets more
 * than 4,096 present contributions in one call, is summed in {@code double} and rounded once. A
 * mean divides before that rounding. This holds for every method here, and for plans.
 *
 * <p>For edges that are used many times, see {@link ScatterPlan}. See also the package's <a
 * href="package-summary.html#rules">rules for views</a> and its errors.
 */
public final class Scatter {
  private Scatter() {}

  /**
   * Returns {@code size} zeros after {@code out[post[i]] += values[pre[i]]} for each edge {@code
   * i}.
   */
  public static float[] sum(float[] values, int[] pre, int[] post, int size) {
    return sumEdges(values, pre, post, new float[checked(size)]);
  }

  /**
   * Returns {@code size} zeros after {@code out[post[i]] += values[pre[i]]} for each edge {@code
   * i}.
   */
  public static float[] sum(float[] values, long[] pre, long[] post, int size) {
    return sumEdges(values, pre, post, new float[checked(size)]);
  }

  /**
   * Returns {@code size} zeros after {@code out[post[i]] += values[pre[i]]} for each edge {@code
   * i}.
   */
  public static double[] sum(double[] values, int[] pre, int[] post, int size) {
    return sumEdges(values, pre, post, new double[checked(size)]);
  }

  /**
   * Returns {@code size} zeros after {@code out[post[i]] += values[pre[i]]} for each edge {@code
   * i}.
   */
  public static double[] sum(double[] values, long[] pre, long[] post, int size) {
    return sumEdges(values, pre, post, new double[checked(size)]);
  }

  /** Returns {@code size} zeros after {@code out[index[i]] += values[i]} for each {@code i}. */
  public static byte[] sum(byte[] values, int[] index, int size) {
    return sumIndexed(values, index, new byte[checked(size)]);
  }

  /** Returns {@code size} zeros after {@code out[index[i]] += values[i]} for each {@code i}. */
  public static short[] sum(short[] values, int[] index, int size) {
    return sumIndexed(values, index, new short[checked(size)]);
  }

  /** Returns {@code size} zeros after {@code out[index[i]] += values[i]} for each {@code i}. */
  public static int[] sum(int[] values, int[] index, int size) {
    return sumIndexed(values, index, new int[checked(size)]);
  }

  /** Returns {@code size} zeros after {@code out[index[i]] += values[i]} for each {@code i}. */
  public static long[] sum(long[] values, int[] index, int size) {
    return sumIndexed(values, index, new long[checked(size)]);
  }

  /** Returns {@code size} zeros after {@code out[index[i]] += values[i]} for each {@code i}. */
  public static float[] sum(float[] values, int[] index, int size) {
    return sumIndexed(values, index, new float[checked(size)]);
  }

  /** Returns {@code size} zeros after {@code out[index[i]] += values[i]} for each {@code i}. */
  public static double[] sum(double[] values, int[] index, int size) {
    return sumIndexed(values, index, new double[checked(size)]);
  }

  /**
   * Returns {@code size} zeros after {@code out[post[i]] += value} for each edge {@code i}. That is
   * one addition an edge, which rounds differently from a count times {@code value}.
   */
  public static float[] sumConstant(float value, int[] post, int size) {
    return addConstant(Bits.of(value), post, new float[checked(size)]);
  }

  /**
   * Returns {@code size} zeros after {@code out[post[i]] += value} for each edge {@code i}. That is
   * one addition an edge, which rounds differently from a count times {@code value}.
   */
  public static float[] sumConstant(float value, long[] post, int size) {
    return addConstant(Bits.of(value), post, new float[checked(size)]);
  }

  /**
   * Returns {@code size} zeros after {@code out[post[i]] += value} for each edge {@code i}. That is
   * one addition an edge, which rounds differently from a count times {@code value}.
   */
  public static double[] sumConstant(double value, int[] post, int size) {
    return addConstant(Bits.of(value), post, new double[checked(size)]);
  }

  /**
   * Returns {@code size} zeros after {@code out[post[i]] += value} for each edge {@code i}. That is
   * one addition an edge, which rounds differently from a count times {@code value}.
   */
  public static double[] sumConstant(double value, long[] post, int size) {
    return addConstant(Bits.of(value), post, new double[checked(size)]);
  }

  /** Returns how often each of 0 to {@code size - 1} occurs in {@code index}. */
  public static int[] count(int[] index, int size) {
    return histogram(index, new int[checked(size)]);
  }

  /** Returns how often each of 0 to {@code size - 1} occurs in {@code index}. */
  public static int[] count(long[] index, int size) {
    return histogram(index, new int[checked(size)]);
  }

  /**
   * Combines row {@code i} of {@code values} into row {@code index[i]} of {@code out}, starting
   * from what {@code out} holds.
   *
   * @param op any but {@link Op#MEAN}
   * @param index one for each row of {@code values}
   * @param out with rows like those of {@code values}; its type may be wider
   */
  public static void into(Op op, View values, View index, View out) {
    scatter(Routine.SCATTER_INTO, op, values, index, out);
  }

  /**
   * As {@link #into}, but a row of {@code out} that is hit gets the result of its own contributions
   * alone, starting from the {@linkplain Op identity}. The other rows keep their values.
   *
   * @param op any; {@link Op#MEAN} is the sum over the number of contributions, and finite if they
   *     all are
   */
  public static void reduce(Op op, View values, View index, View out) {
    scatter(Routine.SCATTER_REDUCE, op, values, index, out);
  }

  /**
   * Sets every element of {@code out} to the first edge whose value is what {@link #reduce} would
   * give there, or to -1 if it has no edge. So a NaN wins, and an absent value never does.
   *
   * @param op {@link Op#MIN} or {@link Op#MAX}
   * @param out ints or longs, with rows like those of {@code values}
   */
  public static void arg(Op op, View values, View index, View out) {
    scatter(Routine.SCATTER_ARG, op, values, index, out);
  }

  /**
   * Sorts the edges by their slots: those of slot {@code s} are {@code order[offsets[s]]} to {@code
   * order[offsets[s + 1] - 1]}, ascending. {@code values.rows(order)} then has a {@linkplain
   * Reduce#segments segment} for each slot.
   *
   * @param order ints or longs, as many as {@code index} has. Absent edges are left out, and the
   *     elements that they leave over at the end are untouched
   * @param offsets ints or longs, one more than there are slots
   * @throws IllegalArgumentException if the two outputs overlap
   */
  public static void group(View index, View order, View offsets) {
    Operand slots = View.input(index, "index");
    Bridge.call(
        Routine.GROUP, 0, 0, slots, View.output(order, "order"), View.output(offsets, "offsets"));
  }

  /**
   * Delivers the edges of the rows that fired: {@code out[post[e]] += weight} for each fired row
   * {@code r} and each {@code e} from {@code offsets[r]}, inclusive, to {@code offsets[r + 1]},
   * exclusive. The edges of other rows are neither read nor checked.
   *
   * @param offsets one more than {@code fired} has elements
   */
  public static void events(boolean[] fired, int[] offsets, int[] post, float weight, float[] out) {
    deliver(fired, offsets, post, Bits.of(weight), null, out);
  }

  /**
   * Delivers the edges of the rows that fired: {@code out[post[e]] += weight} for each fired row
   * {@code r} and each {@code e} from {@code offsets[r]}, inclusive, to {@code offsets[r + 1]},
   * exclusive. The edges of other rows are neither read nor checked.
   *
   * @param offsets one more than {@code fired} has elements
   */
  public static void events(
      boolean[] fired, int[] offsets, int[] post, double weight, double[] out) {
    deliver(fired, offsets, post, Bits.of(weight), null, out);
  }

  /**
   * As {@link #events(boolean[], int[], int[], float, float[])}, with {@code weights[e]} on edge
   * {@code e}.
   *
   * @param weights as long as {@code post}
   */
  public static void events(
      boolean[] fired, int[] offsets, int[] post, float[] weights, float[] out) {
    deliver(fired, offsets, post, 0, requireNonNull(weights, "weights is null"), out);
  }

  /**
   * As {@link #events(boolean[], int[], int[], double, double[])}, with {@code weights[e]} on edge
   * {@code e}.
   *
   * @param weights as long as {@code post}
   */
  public static void events(
      boolean[] fired, int[] offsets, int[] post, double[] weights, double[] out) {
    deliver(fired, offsets, post, 0, requireNonNull(weights, "weights is null"), out);
  }

  /**
   * As {@link #events(boolean[], int[], int[], float, float[])}, for {@code rows[0]} to {@code
   * rows[count - 1]} in that order. A row that is listed twice is delivered twice.
   *
   * @throws IndexOutOfBoundsException if {@code count} leaves {@code rows}, or a row has no offsets
   */
  public static void events(
      int[] rows, int count, int[] offsets, int[] post, float weight, float[] out) {
    deliverListed(rows, count, offsets, post, Bits.of(weight), null, out);
  }

  /**
   * As {@link #events(boolean[], int[], int[], double, double[])}, for {@code rows[0]} to {@code
   * rows[count - 1]} in that order. A row that is listed twice is delivered twice.
   *
   * @throws IndexOutOfBoundsException if {@code count} leaves {@code rows}, or a row has no offsets
   */
  public static void events(
      int[] rows, int count, int[] offsets, int[] post, double weight, double[] out) {
    deliverListed(rows, count, offsets, post, Bits.of(weight), null, out);
  }

  /**
   * As {@link #events(int[], int, int[], int[], float, float[])}, with {@code weights[e]} on edge
   * {@code e}.
   *
   * @param weights as long as {@code post}
   */
  public static void events(
      int[] rows, int count, int[] offsets, int[] post, float[] weights, float[] out) {
    deliverListed(rows, count, offsets, post, 0, requireNonNull(weights, "weights is null"), out);
  }

  /**
   * As {@link #events(int[], int, int[], int[], double, double[])}, with {@code weights[e]} on edge
   * {@code e}.
   *
   * @param weights as long as {@code post}
   */
  public static void events(
      int[] rows, int count, int[] offsets, int[] post, double[] weights, double[] out) {
    deliverListed(rows, count, offsets, post, 0, requireNonNull(weights, "weights is null"), out);
  }

  private static int checked(int size) {
    return Checks.size(size, "size");
  }

  private static <A> A sumEdges(A values, Object pre, Object post, A out) {
    requireNonNull(values, "values is null");
    requireNonNull(pre, "pre is null");
    requireNonNull(post, "post is null");
    Bridge.call(Routine.SCATTER_SUM, 0, 0, values, post, pre, out, null);
    return out;
  }

  private static <A> A sumIndexed(A values, int[] index, A out) {
    requireNonNull(values, "values is null");
    requireNonNull(index, "index is null");
    Bridge.call(Routine.SCATTER_SUM, 0, 0, values, index, out);
    return out;
  }

  private static <A> A addConstant(long value, Object post, A out) {
    Bridge.call(Routine.SCATTER_CONSTANT, value, 0, requireNonNull(post, "post is null"), out);
    return out;
  }

  private static int[] histogram(Object index, int[] out) {
    Bridge.call(Routine.COUNT, 0, 0, requireNonNull(index, "index is null"), out);
    return out;
  }

  private static void scatter(Routine routine, Op op, View values, View index, View out) {
    Operand source = View.input(values, "values");
    Operand slots = View.input(index, "index");
    int tag = Op.tag(op);
    Operand target = View.output(out, "out");
    boolean adds = routine == Routine.SCATTER_INTO && op == Op.SUM;
    if (!(adds && Scatters.add(source.slice, slots.slice, target.slice))) {
      Bridge.call(routine, tag, 0, source, slots, target);
    }
  }

  private static void deliver(
      boolean[] fired,
      int[] offsets,
      int[] post,
      long weight,
      @Nullable Object weights,
      Object out) {
    requireNonNull(fired, "fired is null");
    checkGraph(offsets, post, out);
    Bridge.call(Routine.EVENTS, weight, 0, fired, offsets, post, weights, out);
  }

  private static void deliverListed(
      int[] rows,
      int count,
      int[] offsets,
      int[] post,
      long weight,
      @Nullable Object weights,
      Object out) {
    Checks.count(count, requireNonNull(rows, "rows is null").length);
    checkGraph(offsets, post, out);
    Bridge.call(Routine.EVENTS_FROM_LIST, weight, count, rows, offsets, post, weights, out);
  }

  private static void checkGraph(int[] offsets, int[] post, Object out) {
    requireNonNull(offsets, "offsets is null");
    requireNonNull(post, "post is null");
    requireNonNull(out, "out is null");
  }
}
