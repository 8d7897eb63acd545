package io.tilefold.neureka;

import static java.util.Objects.requireNonNull;

import io.tilefold.Op;
import neureka.Tensor;

/**
 * Reductions, scans, products, norms, losses and row operations for Neureka tensors. Gradients flow
 * to every tensor argument.
 *
 * <p>Each reads a slice, a transposed or a virtual tensor in place, changes no argument, and
 * returns a new tensor. Sums follow the logical, row-major order of the elements, so the layout of
 * the storage never shows in the bits. Integers wrap. A negative axis counts from the end. A
 * <i>row</i> is everything at one index of the first axis.
 *
 * <p>A reduction keeps its axes with length 1, and takes all of them if none is given. An axis that
 * doesn't exist or is named twice gets an {@link IllegalArgumentException}.
 *
 * <p>The result has the input's item type. The exception is a tensor of objects such as {@code
 * BigDecimal}, unless its items are only moved: as with {@code Tensor.sum()}, it is computed in
 * {@code double}, and comes back as a tensor of {@link Number} that holds {@link Double}s. Methods
 * that divide or take a logarithm refuse the integer types, and the tensors of one call must have
 * one item type.
 *
 * <p>Every method throws {@link IllegalArgumentException} for a tensor that is not numeric or not
 * on the CPU, and {@link UnsatisfiedLinkError} where the native library can't be loaded.
 *
 * <p>In {@code Function.of} expressions, the operations are {@code sumAlong(I[0], 0, 2)}, {@code
 * cumsum(I[0], 1)}, {@code scatterSum(I[0], I[1], 5)}, {@code scatterSum(I[0], I[1], I[2], 5)} and
 * {@code filter(I[0], I[1])}. Index lists and masks are tensors there. Without axes, {@code
 * sumAlong} takes all of them and {@code cumsum} the first. There are also {@code meanAlong} and
 * {@code varianceAlong}, which take axes, {@code gatherRows}, {@code broadcastTo}, {@code
 * layerNorm}, {@code rmsNorm} and {@code crossEntropy}, with the arguments of their methods.
 */
public final class TensorOps {
  private TensorOps() {}

  /**
   * Sums along the given axes, or along all if none is given. The result keeps each of them with
   * length 1.
   *
   * @throws IllegalArgumentException if an axis doesn't exist or is named twice
   */
  public static <V> Tensor<V> sum(Tensor<V> t, int... axes) {
    requireNonNull(t, "t");
    return TensorOperation.SUM.apply(new AxisSum(requireNonNull(axes, "axes")), t);
  }

  /**
   * Returns the running sums along an axis. Each has the bits of the sum of the elements up to and
   * including its own, so the last one equals {@link #sum}.
   *
   * @throws IllegalArgumentException if the axis doesn't exist
   */
  public static <V> Tensor<V> cumsum(Tensor<V> t, int axis) {
    return TensorOperation.CUMSUM.apply(new RunningSum(axis), requireNonNull(t, "t"));
  }

  /**
   * Returns {@code size} rows that start at zero, after adding row {@code i} of {@code values} to
   * row {@code index[i]}, for each {@code i} in order.
   *
   * @throws IndexOutOfBoundsException if an index is outside {@code 0..size - 1}
   * @throws IllegalArgumentException if there isn't one index for each row, or {@code size < 1}
   */
  public static <V> Tensor<V> scatterAdd(Tensor<V> values, int[] index, int size) {
    requireNonNull(values, "values");
    return TensorOperation.SCATTER.apply(
        new RowScatter(null, snapshot(index, "index"), size), values);
  }

  /**
   * Returns {@code size} rows that start at zero, after adding row {@code pre[i]} of {@code values}
   * to row {@code post[i]}, for each edge {@code i} in order. This is the aggregation step of a
   * graph network.
   *
   * @throws IndexOutOfBoundsException if an edge starts or ends at a row that doesn't exist
   * @throws IllegalArgumentException if {@code pre} and {@code post} differ in length, or {@code
   *     size < 1}
   */
  public static <V> Tensor<V> scatterAdd(Tensor<V> values, int[] pre, int[] post, int size) {
    requireNonNull(values, "values");
    return TensorOperation.SCATTER.apply(
        new RowScatter(snapshot(pre, "pre"), snapshot(post, "post"), size), values);
  }

  /**
   * Returns the rows for which {@code keep} is true, in their order.
   *
   * @throws IllegalArgumentException if there isn't one flag for each row, or if none is true,
   *     since a tensor can't be empty
   */
  public static <V> Tensor<V> filter(Tensor<V> t, boolean[] keep) {
    requireNonNull(t, "t");
    return TensorOperation.FILTER.apply(new RowFilter(requireNonNull(keep, "keep").clone()), t);
  }

  /** Returns the means along the axes. */
  public static <V> Tensor<V> mean(Tensor<V> t, int... axes) {
    requireNonNull(t, "t");
    return TensorOperation.MEAN.apply(Statistic.mean(requireNonNull(axes, "axes")), t);
  }

  /** Returns the population's variances along the axes, which divide by the number of values. */
  public static <V> Tensor<V> variance(Tensor<V> t, int... axes) {
    requireNonNull(t, "t");
    return TensorOperation.VARIANCE.apply(Statistic.variance(requireNonNull(axes, "axes")), t);
  }

  /**
   * Returns the least values along the axes. A NaN wins, and the first of equal extremes gets the
   * gradient.
   */
  public static <V> Tensor<V> min(Tensor<V> t, int... axes) {
    requireNonNull(t, "t");
    return TensorOperation.MIN.apply(Statistic.extremum(Op.MIN, requireNonNull(axes, "axes")), t);
  }

  /**
   * Returns the greatest values along the axes. A NaN wins, and the first of equal extremes gets
   * the gradient.
   */
  public static <V> Tensor<V> max(Tensor<V> t, int... axes) {
    requireNonNull(t, "t");
    return TensorOperation.MAX.apply(Statistic.extremum(Op.MAX, requireNonNull(axes, "axes")), t);
  }

  /** Returns the logarithms of the sums of the exponentials along the axes, without overflow. */
  public static <V> Tensor<V> logSumExp(Tensor<V> t, int... axes) {
    requireNonNull(t, "t");
    return TensorOperation.LOG_SUM_EXP.apply(Statistic.logSumExp(requireNonNull(axes, "axes")), t);
  }

  /**
   * Returns the sum of the products of all the elements, in a tensor of shape {@code [1]}.
   *
   * @throws IllegalArgumentException if the shapes differ
   */
  public static <V> Tensor<V> dot(Tensor<V> a, Tensor<V> b) {
    return TensorOperation.DOT.apply(
        Statistic.dot(), requireNonNull(a, "a"), requireNonNull(b, "b"));
  }

  /**
   * Multiplies matrices of the shapes (…, m, k) and (…, k, n), as NumPy's {@code matmul} does:
   * leading axes broadcast, and a tensor of one axis is a row or a column that the result drops.
   * Two of those give the shape {@code [1]}.
   *
   * <p>Each item has the bits of {@link #dot} of its row and column, whatever else is in the batch.
   *
   * @throws IllegalArgumentException if the shapes don't fit
   */
  public static <V> Tensor<V> matMul(Tensor<V> a, Tensor<V> b) {
    return TensorOperation.MAT_MUL.apply(
        new MatrixProduct(), requireNonNull(a, "a"), requireNonNull(b, "b"));
  }

  /**
   * Returns x·Φ(x) for each item, where Φ is the standard normal distribution function. This is no
   * approximation with {@code tanh} or a sigmoid. It refuses the integer types.
   */
  public static <V> Tensor<V> gelu(Tensor<V> t) {
    return TensorOperation.GELU.apply(new Gelu(), requireNonNull(t, "t"));
  }

  /** Returns the exponentials, divided by their sum along an axis, without overflow. */
  public static <V> Tensor<V> softmax(Tensor<V> t, int axis) {
    return TensorOperation.SOFTMAX.apply(Softmax.plain(axis), requireNonNull(t, "t"));
  }

  /** Returns the logarithm of {@link #softmax}, also where that itself rounds to zero. */
  public static <V> Tensor<V> logSoftmax(Tensor<V> t, int axis) {
    return TensorOperation.LOG_SOFTMAX.apply(Softmax.logarithmic(axis), requireNonNull(t, "t"));
  }

  /**
   * Returns {@code (t - mean) / sqrt(variance + epsilon) * scale + shift}, along the last axis.
   *
   * @throws IllegalArgumentException if {@code scale} or {@code shift} is not a vector of that
   *     axis's length, or {@code epsilon} is negative or NaN
   */
  public static <V> Tensor<V> layerNorm(
      Tensor<V> t, Tensor<V> scale, Tensor<V> shift, double epsilon) {
    return TensorOperation.LAYER_NORM.apply(
        Norm.layer(epsilon),
        requireNonNull(t, "t"),
        requireNonNull(scale, "scale"),
        requireNonNull(shift, "shift"));
  }

  /**
   * Returns {@code t / sqrt(mean(t * t) + epsilon) * scale}, along the last axis.
   *
   * @throws IllegalArgumentException if {@code scale} is not a vector of that axis's length, or
   *     {@code epsilon} is negative or NaN
   */
  public static <V> Tensor<V> rmsNorm(Tensor<V> t, Tensor<V> scale, double epsilon) {
    return TensorOperation.RMS_NORM.apply(
        Norm.rms(epsilon), requireNonNull(t, "t"), requireNonNull(scale, "scale"));
  }

  /**
   * Returns a tensor whose row {@code i} is row {@code index[i]} of {@code t}, as an embedding
   * does.
   *
   * @throws IndexOutOfBoundsException if an index is negative or past the last row
   * @throws IllegalArgumentException if {@code index} is empty
   */
  public static <V> Tensor<V> gather(Tensor<V> t, int[] index) {
    requireNonNull(t, "t");
    return TensorOperation.GATHER.apply(new RowGather(snapshot(index, "index")), t);
  }

  /**
   * Returns the mean over the rows of {@code -logSoftmax(logits, 1)} at each row's label, in a
   * tensor of shape {@code [1]}.
   *
   * @throws IndexOutOfBoundsException if a label is not the index of a column
   * @throws IllegalArgumentException if {@code logits} is not a matrix with a row for each label
   */
  public static <V> Tensor<V> crossEntropy(Tensor<V> logits, int[] labels) {
    requireNonNull(logits, "logits");
    return TensorOperation.CROSS_ENTROPY.apply(
        Softmax.crossEntropy(requireNonNull(labels, "labels")), logits);
  }

  /**
   * Returns a copy that is repeated to a shape, as in NumPy: along new leading axes, and along
   * those of length 1. Its gradient is summed back.
   *
   * @throws IllegalArgumentException if the tensor's shape doesn't broadcast to that one
   */
  public static <V> Tensor<V> broadcast(Tensor<V> t, int... shape) {
    requireNonNull(t, "t");
    return TensorOperation.BROADCAST.apply(new Repetition(snapshot(shape, "shape")), t);
  }

  /** The backward pass needs the indices later, when the caller may have reused the array. */
  private static int[] snapshot(int[] indices, String name) {
    return requireNonNull(indices, name).clone();
  }
}
