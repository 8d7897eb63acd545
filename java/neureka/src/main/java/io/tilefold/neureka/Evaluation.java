package io.tilefold.neureka;

import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import neureka.backend.api.Result;

/** The value of one call, and the way to the gradient of each of its arguments. */
final class Evaluation {
  private final Elements value;
  private final IntFunction<Gradient> gradients;
  private final UnaryOperator<Elements> typeError;

  /**
   * Takes new row-major elements, and what makes the gradient of an argument. That runs right after
   * the call, and only for the arguments that are trained. Errors come in the value's type.
   */
  Evaluation(Elements value, IntFunction<Gradient> gradients) {
    this(value, gradients, value.zeros(1)::inSameType);
  }

  private Evaluation(
      Elements value, IntFunction<Gradient> gradients, UnaryOperator<Elements> typeError) {
    this.value = value;
    this.gradients = gradients;
    this.typeError = typeError;
  }

  /** For a gradient that reads nothing but the error, and so keeps the error's own type. */
  static Evaluation linear(Elements value, Gradient gradient) {
    return new Evaluation(value, argument -> gradient, error -> error);
  }

  Result toResult() {
    // Copied, so that the actions don't keep this object and its storage alive.
    int[] shape = value.layout.shape;
    UnaryOperator<Elements> typed = typeError;
    return Result.of(value.toIntermediate())
        .withAutoDiff(
            (function, call) -> {
              Gradient gradient = gradients.apply(call.getDerivativeIndex());
              return target ->
                  gradient.of(fitted(typed.apply(Elements.of(target.error())), shape)).toTensor();
            });
  }

  /** Gives an error the shape of the result that it belongs to. */
  private static Elements fitted(Elements error, int[] shape) {
    int[] given = error.layout.shape;
    if (Arrays.equals(given, shape)) {
      return error;
    } else if (error.layout.size() == 1) {
      return error.with(new Layout(error.layout.offset, shape, new int[shape.length]));
    } else if (given.length == shape.length && Layout.repeatsTo(given, shape)) {
      return error.broadcastTo(shape);
    } else if (given.length == shape.length && Layout.repeatsTo(shape, given)) {
      // Where its own code broadcast the result, Neureka leaves the error in that larger shape.
      // Every copy of an element contributes to its gradient.
      return error.sumTo(shape, error.view(), given);
    }
    throw new IllegalArgumentException(
        "the error has the shape "
            + Arrays.toString(given)
            + ", but the result had the shape "
            + Arrays.toString(shape));
  }
}
