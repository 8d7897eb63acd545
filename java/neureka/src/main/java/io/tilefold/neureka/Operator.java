package io.tilefold.neureka;

import io.tilefold.Op;
import io.tilefold.Scatter;
import io.tilefold.View;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/**
 * The four operators, and their gradients where they broadcast. Where stock Neureka gets such a
 * gradient right, the steps here are its steps, so that the bits stay.
 */
enum Operator {
  PLUS("+", View::plus),
  MINUS("-", View::minus),
  TIMES("*", View::times),
  DIVIDE("/", View::dividedBy);

  final String symbol;

  @SuppressWarnings("ImmutableEnumChecker") // A method reference has no state.
  private final BinaryOperator<View> step;

  Operator(String symbol, BinaryOperator<View> step) {
    this.symbol = symbol;
    this.step = step;
  }

  View apply(View a, View b) {
    return step.apply(a, b);
  }

  /** Returns the gradient of {@code a}, or else of {@code b}. */
  Gradient gradient(boolean ofFirst, Elements a, Elements b) {
    int[] shape = (ofFirst ? a : b).layout.shape;
    if (this == PLUS || this == MINUS) {
      int sign = this == MINUS && !ofFirst ? -1 : 1;
      return error -> serialSum(error, sign, shape);
    }
    Elements derivative = derivative(ofFirst, a, b);
    return error -> error.sumTo(shape, error.view().times(derivative.view()), error.layout.shape);
  }

  private Elements derivative(boolean byFirst, Elements a, Elements b) {
    if (this == DIVIDE) {
      View dividend = byFirst ? b.scalar(1).view() : a.view().dividedBy(b.view()).times(-1);
      return b.store(dividend.dividedBy(b.view()));
    }
    Elements other = byFirst ? b : a;
    // Unless the second factor is a constant, Neureka adds this to a zero, which turns -0 into 0.
    return b.layout.isConstant() ? other.copy() : other.store(other.view().plus(0));
  }

  /** Sums the copies as Neureka does: from zero, one by one, with the first axis moving fastest. */
  private static Elements serialSum(Elements error, int sign, int[] shape) {
    int rank = error.layout.shape.length;
    int[] summed = Layout.repeatedAxes(shape, error.layout.shape);
    if (summed.length == 0) {
      return error.store(signed(error, sign).plus(0)).with(Layout.rowMajor(shape));
    }
    int[] order =
        IntStream.concat(
                IntStream.range(0, summed.length).map(i -> summed[summed.length - 1 - i]),
                IntStream.range(0, rank).filter(a -> IntStream.of(summed).noneMatch(s -> s == a)))
            .toArray();
    Elements copies = error.with(error.layout.permuted(order)).asMatrix(summed.length);
    Elements sums = error.zeros(shape);
    // A scatter adds its rows in order, and here all of them go to row 0.
    View target = View.of(new int[1]).strided(0, new int[] {copies.layout.shape[0]}, new int[1]);
    Scatter.into(Op.SUM, signed(copies, sign), target, sums.view().reshape(1, -1));
    return sums;
  }

  private static View signed(Elements elements, int sign) {
    return sign < 0 ? elements.view().times(-1) : elements.view();
  }
}
