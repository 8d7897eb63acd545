package io.tilefold.neureka;

import io.tilefold.Normalize;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Stat;
import io.tilefold.View;

/** The reductions along some axes, other than the sum. */
final class Statistic {
  private Statistic() {}

  static Formula mean(int[] along) {
    return tensors -> {
      Elements in = tensors.get(0).floating();
      Axes axes = new Axes(in.layout, along);
      Gradient gradient =
          error -> {
            Elements share = error.store(error.view().dividedBy(axes.groupSize()));
            return share.broadcastTo(axes.shape).copy();
          };
      return new Evaluation(axes.reduce(Op.MEAN, in), argument -> gradient);
    };
  }

  static Formula variance(int[] along) {
    return tensors -> {
      Elements in = tensors.get(0).floating();
      Axes axes = new Axes(in.layout, along);
      return new Evaluation(
          axes.measure(Stat.VARIANCE, in),
          argument -> {
            View centred = in.view().minus(axes.reduce(Op.MEAN, in).view());
            return timesError(in.store(centred.times(2.0 / axes.groupSize())));
          });
    };
  }

  static Formula logSumExp(int[] along) {
    return tensors -> {
      Elements in = tensors.get(0).floating();
      Axes axes = new Axes(in.layout, along);
      return new Evaluation(
          axes.measure(Stat.LOG_SUM_EXP, in),
          argument -> {
            Elements groups = axes.groups(in);
            Elements softmax = groups.zeros(groups.layout.shape);
            Normalize.softmax(groups.view(), 1, softmax.view());
            return timesError(softmax.with(axes.withinGroups()));
          });
    };
  }

  /** The least or greatest. Its gradient keeps one index for each group. */
  static Formula extremum(Op op, int[] along) {
    return tensors -> {
      Elements in = tensors.get(0);
      Axes axes = new Axes(in.layout, along);
      return new Evaluation(
          axes.reduce(op, in),
          argument -> {
            int[] members = new int[Layout.sizeOf(axes.resultShape)];
            Reduce.argAlong(op, axes.groups(in).view(), 1, View.of(members));
            return placing(axes.indicesOf(members), axes.shape);
          });
    };
  }

  /** The sum of the products of two tensors of one shape. */
  static Formula dot() {
    return tensors -> {
      Elements a = tensors.get(0);
      Elements b = tensors.get(1).ofSameType(a, "b");
      b.layout.requireShape(a.layout.shape, "b");
      Elements sum = new Axes(a.layout).reduce(Op.SUM, a.view().times(b.view()), a);
      return new Evaluation(
          sum.with(Layout.rowMajor(1)),
          argument -> timesError(a.store((argument == 0 ? b : a).view())));
    };
  }

  private static Gradient timesError(Elements derivative) {
    return error -> derivative.store(derivative.view().times(error.view()));
  }

  private static Gradient placing(int[] indices, int[] shape) {
    RowScatter scatter = new RowScatter(null, indices, Layout.sizeOf(shape));
    return error -> scatter.forward(error.asMatrix(shape.length)).with(Layout.rowMajor(shape));
  }
}
