package io.tilefold.neureka;

import io.tilefold.Normalize;
import io.tilefold.Op;
import io.tilefold.Stat;
import io.tilefold.View;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import neureka.backend.api.LazyRef;

/**
 * The layer norm of a tensor, a scale and a shift, or the RMS norm of a tensor and a scale. The
 * gradients share one copy of the rows as they are before the scale, and keep a factor for each.
 */
final class Norm implements Formula {
  private final boolean isCentred;
  private final double epsilon;

  private Norm(boolean isCentred, double epsilon) {
    this.isCentred = isCentred;
    this.epsilon = epsilon;
  }

  static Norm layer(double epsilon) {
    return new Norm(true, epsilon);
  }

  static Norm rms(double epsilon) {
    return new Norm(false, epsilon);
  }

  static Norm parseLayer(Arguments arguments) {
    return layer(arguments.numberAfter(3, "layerNorm(t, scale, shift, epsilon)"));
  }

  static Norm parseRms(Arguments arguments) {
    return rms(arguments.numberAfter(2, "rmsNorm(t, scale, epsilon)"));
  }

  @Override
  public Evaluation evaluate(List<Elements> tensors) {
    Elements in = tensors.get(0).floating();
    Axes rows = new Axes(in.layout, -1);
    Elements scale = vector(tensors.get(1), "scale", in);
    Elements out = in.zeros(rows.shape);
    if (isCentred) {
      View shift = vector(tensors.get(2), "shift", in).view();
      Normalize.layerNorm(in.view(), scale.view(), shift, epsilon, out.view());
    } else {
      Normalize.rmsNorm(in.view(), scale.view(), epsilon, out.view());
    }
    LazyRef<Elements> unit = LazyRef.of(() -> unscaled(in));
    IntFunction<Gradient> gradients =
        argument -> {
          int[] shape = tensors.get(argument).layout.shape;
          if (argument == 0) {
            return ofInput(rows, unit.get(), factors(rows, in), scale.copy());
          }
          return argument == 1
              ? ofScale(unit.get(), shape)
              : error -> columnSums(error.view(), error, shape);
        };
    return new Evaluation(out, gradients);
  }

  /** Neureka pads the inputs of an expression to one rank, so axes of length 1 don't count. */
  private static Elements vector(Elements given, String name, Elements in) {
    int length = in.layout.shape[in.layout.axis(-1)];
    int[] shape = given.layout.shape;
    if (given.layout.size() != length || Arrays.stream(shape).noneMatch(n -> n == length)) {
      given.layout.requireShape(new int[] {length}, name);
    }
    return given.ofSameType(in, name).with(given.layout.flattened());
  }

  private Elements unscaled(Elements in) {
    Elements unit = in.zeros(in.layout.shape);
    if (isCentred) {
      Normalize.layerNorm(in.view(), epsilon, unit.view());
    } else {
      Normalize.rmsNorm(in.view(), epsilon, unit.view());
    }
    return unit;
  }

  /** Returns what each row was multiplied by. */
  private Elements factors(Axes rows, Elements in) {
    // Roots, since a variance can overflow where the norm and its gradient are fine.
    double[] factors = rows.measure(isCentred ? Stat.DEVIATION : Stat.NORM, in).doubles();
    double divisor = isCentred ? 1 : Math.sqrt(rows.groupSize());
    double floor = Math.sqrt(epsilon);
    Arrays.setAll(factors, row -> 1 / Math.hypot(factors[row] / divisor, floor));
    return in.withDoubles(factors, rows.resultShape);
  }

  private Gradient ofInput(Axes rows, Elements unit, Elements factors, Elements scale) {
    return error -> {
      View scaled = error.view().times(scale.view());
      View alongUnit = rows.reduce(Op.MEAN, scaled.times(unit.view()), unit).view();
      View centred = isCentred ? scaled.minus(rows.reduce(Op.MEAN, scaled, unit).view()) : scaled;
      return unit.store(centred.minus(unit.view().times(alongUnit)).times(factors.view()));
    };
  }

  private static Gradient ofScale(Elements unit, int[] shape) {
    return error -> columnSums(error.view().times(unit.view()), error, shape);
  }

  private static Elements columnSums(View terms, Elements error, int[] shape) {
    int[] row = {Layout.sizeOf(shape)};
    return error.sumTo(row, terms, error.layout.shape).with(Layout.rowMajor(shape));
  }
}
