package io.tilefold.neureka;

import io.tilefold.Reduce;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * NumPy's {@code matmul}. The axes before a tensor's last two are its <i>stack</i>. The gradient of
 * each factor is one more product, and keeps a copy of the other factor.
 */
final class MatrixProduct implements Formula {
  @Override
  public Evaluation evaluate(List<Elements> tensors) {
    Elements first = tensors.get(0);
    Elements second = tensors.get(1).ofSameType(first, "b");
    boolean isRow = first.layout.axis(-1) == 0;
    boolean isColumn = second.layout.axis(-1) == 0;
    int rank = Math.max(2, Math.max(first.layout.shape.length, second.layout.shape.length));
    Elements a = padded(first, rank);
    Elements b = padded(isColumn ? second.with(second.layout.withAxisAt(1)) : second, rank);
    int[] stack = Layout.broadcast(stackOf(a), stackOf(b));
    if (a.layout.shape[rank - 1] != b.layout.shape[rank - 2]) {
      throw misfit(first, second, "a's rows and b's columns must have one length");
    } else if (stack == null) {
      throw misfit(first, second, "their leading axes don't broadcast");
    }
    int[] full = joined(stack, a.layout.shape[rank - 2], b.layout.shape[rank - 1]);
    int[] kept =
        IntStream.range(0, rank)
            .filter(axis -> !(isRow && axis == rank - 2) && !(isColumn && axis == rank - 1))
            .map(axis -> full[axis])
            .toArray();
    return new Evaluation(
        multiply(a, b, kept.length == 0 ? new int[] {1} : kept),
        argument -> {
          int[] shape = tensors.get(argument).layout.shape;
          int[] repeated = Layout.repeatedAxes(stackOf(argument == 0 ? a : b), stack);
          if (argument == 0) {
            Elements other = stacked(transposed(b.copy()), repeated);
            return error ->
                multiply(
                    transposed(stacked(transposed(reshaped(error, full)), repeated)), other, shape);
          }
          Elements other = transposed(stacked(a.copy(), repeated));
          return error -> multiply(other, stacked(reshaped(error, full), repeated), shape);
        });
  }

  private static Elements multiply(Elements a, Elements b, int[] shape) {
    Elements out = a.zeros(shape);
    Reduce.matMul(a.view(), b.view(), out.view().reshape(-1));
    return out;
  }

  /**
   * Puts the matrices along some axes of the stack below each other. A product over all those rows
   * is the sum of the matrices' products, none of which then needs to be stored.
   */
  private static Elements stacked(Elements matrices, int[] axes) {
    if (axes.length == 0) {
      return matrices;
    }
    int[] shape = matrices.layout.shape;
    int last = shape.length - 1;
    int[] others =
        IntStream.range(0, last - 1).filter(i -> Arrays.binarySearch(axes, i) < 0).toArray();
    Layout ordered = matrices.layout.permuted(joined(joined(others, axes), last - 1, last));
    int[] stack = Arrays.copyOf(ordered.shape, others.length);
    int rows = ordered.size() / Layout.sizeOf(stack) / shape[last];
    return reshaped(matrices.with(ordered), joined(stack, rows, shape[last]));
  }

  private static Elements reshaped(Elements in, int[] shape) {
    Layout flat = in.layout.flattened();
    if (Arrays.equals(in.layout.shape, shape)) {
      return in;
    } else if (flat.shape.length == 1 && flat.strides[0] == 1) {
      return in.with(new Layout(flat.offset, shape, Layout.rowMajor(shape).strides));
    }
    return in.copy().with(Layout.rowMajor(shape));
  }

  private static Elements transposed(Elements matrices) {
    int last = matrices.layout.shape.length - 1;
    int[] order = joined(IntStream.range(0, last - 1).toArray(), last, last - 1);
    return matrices.with(matrices.layout.permuted(order));
  }

  private static Elements padded(Elements in, int rank) {
    return in.layout.shape.length == rank ? in : padded(in.with(in.layout.withAxisAt(0)), rank);
  }

  private static int[] stackOf(Elements matrices) {
    return Arrays.copyOf(matrices.layout.shape, matrices.layout.shape.length - 2);
  }

  private static int[] joined(int[] head, int... tail) {
    return IntStream.concat(Arrays.stream(head), Arrays.stream(tail)).toArray();
  }

  private static IllegalArgumentException misfit(Elements a, Elements b, String reason) {
    return new IllegalArgumentException(
        "a has the shape "
            + Arrays.toString(a.layout.shape)
            + " and b has the shape "
            + Arrays.toString(b.layout.shape)
            + ": "
            + reason);
  }
}
