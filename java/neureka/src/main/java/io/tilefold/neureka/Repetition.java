package io.tilefold.neureka;

import java.util.Arrays;

/** Broadcasts to a shape, as NumPy does. Its gradient sums the copies of each element. */
final class Repetition implements LinearMap {
  private final int[] shape;

  Repetition(int[] shape) {
    this.shape = shape;
  }

  static Repetition parse(Arguments arguments) {
    arguments.require(arguments.tensorCount() == 1, "broadcastTo(t, length, ...)");
    return new Repetition(arguments.numbers());
  }

  @Override
  public Elements forward(Elements in) {
    if (!Layout.repeatsTo(in.layout.shape, shape) || Arrays.stream(shape).anyMatch(n -> n < 1)) {
      throw new IllegalArgumentException(
          "the shape "
              + Arrays.toString(in.layout.shape)
              + " doesn't broadcast to "
              + Arrays.toString(shape));
    }
    return in.broadcastTo(shape).copy();
  }

  @Override
  public Elements backward(Elements error, int[] inputShape) {
    return error.sumTo(inputShape, error.view(), shape);
  }
}
