package io.tilefold;

import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Checks;
import io.tilefold.bridge.NativeHandle;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/**
 * A fixed set of edges, checked and arranged once so that each scatter along them is faster. Edge
 * {@code i} carries row {@code pre[i]} of the values to row {@code post[i]} of the output, and the
 * results have the bits of {@link Scatter}'s.
 *
 * <pre>{@code
 * try (ScatterPlan synapses = ScatterPlan.of(pre, post, neurons, neurons)) {
 *   for (int step = 0; step < steps; step++) {
 *     synapses.into(Op.SUM, View.of(rates), View.of(currents));
 *   }
 * }
 * }</pre>
 *
 * <p>A plan is immutable, and any number of threads may use it at once. It holds native memory
 * until it is closed or, failing that, collected. As with direct buffers, a collection is asked for
 * once such memory passes the size of the heap.
 */
public final class ScatterPlan implements AutoCloseable {
  private final NativeHandle handle;

  private ScatterPlan(Object pre, Object post, @Nullable Object weights, int inSize, int outSize) {
    requireNonNull(pre, "pre is null");
    requireNonNull(post, "post is null");
    Checks.size(inSize, "inSize");
    Checks.size(outSize, "outSize");
    long address = Bridge.call(Routine.PLAN, inSize, outSize, pre, post, weights, null, null);
    long bytesPerEdge = weights == null ? 8 : weights instanceof float[] ? 12 : 16;
    handle = new NativeHandle("plan", address, bytesPerEdge * Array.getLength(post));
  }

  /**
   * Checks and copies the edges. Later changes to the arrays don't affect the plan.
   *
   * @param pre the source of each edge, below {@code inSize}
   * @param post the target of each edge, below {@code outSize}
   * @param inSize the number of rows in the values
   * @param outSize the number of rows in the output
   * @throws IndexOutOfBoundsException if a source or target is out of range
   * @throws IllegalArgumentException if the arrays differ in length, or a size is negative
   */
  public static ScatterPlan of(int[] pre, int[] post, int inSize, int outSize) {
    return new ScatterPlan(pre, post, null, inSize, outSize);
  }

  /** As {@link #of(int[], int[], int, int)}, with 64-bit ids. */
  public static ScatterPlan of(long[] pre, long[] post, int inSize, int outSize) {
    return new ScatterPlan(pre, post, null, inSize, outSize);
  }

  /**
   * As {@link #of(int[], int[], int, int)}, where edge {@code i} carries its row times {@code
   * weights[i]}: a sparse matrix with that entry at row {@code post[i]} and column {@code pre[i]}.
   * Both factors are converted to the output's type first, which must be {@code float} or {@code
   * double}, and the product is rounded before it is combined.
   *
   * @param weights as long as {@code post}; they are copied
   */
  public static ScatterPlan weighted(
      int[] pre, int[] post, float[] weights, int inSize, int outSize) {
    return new ScatterPlan(pre, post, requireNonNull(weights, "weights is null"), inSize, outSize);
  }

  /** As {@link #weighted(int[], int[], float[], int, int)}, for outputs of {@code double}. */
  public static ScatterPlan weighted(
      int[] pre, int[] post, double[] weights, int inSize, int outSize) {
    return new ScatterPlan(pre, post, requireNonNull(weights, "weights is null"), inSize, outSize);
  }

  /**
   * Combines the value of each edge into what {@code out} holds, as {@link Scatter#into} does.
   *
   * @throws IllegalStateException if the plan is closed
   */
  public void into(Op op, View values, View out) {
    apply(Routine.PLAN_INTO, op, values, out);
  }

  /**
   * Replaces each row of {@code out} that has edges by their result, as {@link Scatter#reduce}
   * does.
   *
   * @throws IllegalStateException if the plan is closed
   */
  public void reduce(Op op, View values, View out) {
    apply(Routine.PLAN_REDUCE, op, values, out);
  }

  /** Frees the plan as soon as the calls now running have finished. Closing twice is harmless. */
  @Override
  public void close() {
    handle.close();
  }

  private void apply(Routine routine, Op op, View values, View out) {
    Operand source = View.input(values, "values");
    Operand target = View.output(out, "out");
    // The call runs only if both views are in one place, and so where this plan is.
    boolean needsCopy = routine == Routine.PLAN_INTO;
    NativeHandle edges = needsCopy && source.device != null ? source.device.copyOf(handle) : handle;
    long plan = edges.acquire();
    try {
      Bridge.call(routine, Op.tag(op), plan, source, target);
    } finally {
      edges.release();
    }
  }
}
