package io.tilefold.neureka;

import io.tilefold.Normalize;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Scatter;
import io.tilefold.View;
import java.util.Arrays;

/** The softmax, its logarithm and the cross-entropy. Each gradient keeps only the softmax. */
final class Softmax {
  private Softmax() {}

  static Formula plain(int axis) {
    return tensors -> {
      Elements in = tensors.get(0).floating();
      Axes axes = new Axes(in.layout, axis);
      Elements softmax = softmax(in, axis);
      Gradient gradient =
          error -> {
            View expected = axes.reduce(Op.SUM, error.view().times(softmax.view()), softmax).view();
            return softmax.store(error.view().minus(expected).times(softmax.view()));
          };
      return new Evaluation(softmax, argument -> gradient);
    };
  }

  static Formula logarithmic(int axis) {
    return tensors -> {
      Elements in = tensors.get(0).floating();
      Axes axes = new Axes(in.layout, axis);
      return new Evaluation(
          logSoftmax(in, axis),
          argument -> {
            Elements softmax = softmax(in, axis);
            return error -> {
              View total = axes.reduce(Op.SUM, error).view();
              return softmax.store(error.view().minus(softmax.view().times(total)));
            };
          });
    };
  }

  static Formula crossEntropy(int[] labels) {
    return tensors -> {
      Elements logits = tensors.get(0).floating();
      View labelled = View.of(indicesOf(labels, logits.layout.shape));
      int batch = labels.length;
      // No logarithm of a probability is positive, and abs() keeps a loss of zero from being -0.
      View losses = logSoftmax(logits, 1).view().reshape(-1).rows(labelled).abs();
      return new Evaluation(
          logits.scalar(Reduce.whole(Op.MEAN, losses)),
          argument -> {
            Elements miss = softmax(logits, 1);
            View minusOnes = miss.scalar(-1).broadcastTo(batch).view();
            Scatter.into(Op.SUM, minusOnes, labelled, miss.view().reshape(-1));
            return error -> miss.store(miss.view().times(error.doubles()[0] / batch));
          });
    };
  }

  static Formula parseCrossEntropy(Arguments arguments) {
    arguments.require(
        arguments.tensorCount() == 2 && arguments.numberCount() == 0,
        "crossEntropy(logits, labels)");
    return crossEntropy(arguments.indices(1, "labels"));
  }

  /** Returns the row-major index of each row's label. */
  private static int[] indicesOf(int[] labels, int[] shape) {
    if (shape.length != 2 || shape[0] != labels.length) {
      throw new IllegalArgumentException(
          "logits has the shape "
              + Arrays.toString(shape)
              + ", but must have two axes, and a row for each of the "
              + labels.length
              + " labels");
    }
    int[] indices = new int[labels.length];
    for (int row = 0; row < indices.length; row++) {
      int label = labels[row];
      if (label < 0 || label >= shape[1]) {
        throw new IndexOutOfBoundsException(
            "labels[" + row + "] = " + label + " is outside 0.." + (shape[1] - 1));
      }
      indices[row] = row * shape[1] + label;
    }
    return indices;
  }

  private static Elements softmax(Elements in, int axis) {
    Elements out = in.zeros(in.layout.shape);
    Normalize.softmax(in.view(), in.layout.axis(axis), out.view());
    return out;
  }

  private static Elements logSoftmax(Elements in, int axis) {
    Elements out = in.zeros(in.layout.shape);
    Normalize.logSoftmax(in.view(), in.layout.axis(axis), out.view());
    return out;
  }
}
