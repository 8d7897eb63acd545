package io.tilefold.neureka;

import java.util.List;

/**
 * A linear function of one tensor. Being linear, its gradient is its transpose, and needs no values
 * from the forward pass. Both methods return new row-major elements.
 */
interface LinearMap extends Formula {
  /** Checks the arguments against the input's shape, and computes the result. */
  Elements forward(Elements in);

  /** Turns the error of the result into the gradient of an input that had the given shape. */
  Elements backward(Elements error, int[] inputShape);

  @Override
  default Evaluation evaluate(List<Elements> tensors) {
    int[] inputShape = tensors.get(0).layout.shape;
    return Evaluation.linear(forward(tensors.get(0)), error -> backward(error, inputShape));
  }
}
