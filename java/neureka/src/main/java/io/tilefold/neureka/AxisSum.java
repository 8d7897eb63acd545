package io.tilefold.neureka;

import io.tilefold.Op;

/** Sums along some axes, and keeps them with length 1. Its gradient repeats along those axes. */
final class AxisSum implements LinearMap {
  static final String NAME = "sumAlong";

  private final int[] axes;

  /** No axes means all. */
  AxisSum(int[] axes) {
    this.axes = axes;
  }

  static AxisSum parse(Arguments arguments) {
    return new AxisSum(arguments.axes("sumAlong(t, axis, ...)"));
  }

  @Override
  public Elements forward(Elements in) {
    return new Axes(in.layout, axes).reduce(Op.SUM, in);
  }

  @Override
  public Elements backward(Elements error, int[] inputShape) {
    return error.store(error.broadcastTo(inputShape).view());
  }
}
