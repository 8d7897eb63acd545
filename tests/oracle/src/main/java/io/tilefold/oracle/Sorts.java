package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Sort;
import io.tilefold.Sort.Order;
import io.tilefold.View;
import io.tilefold.oracle.Recipes.Recipe;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Trials of sorting, and of the best few of each segment. */
final class Sorts {
  private Sorts() {}

  static void along(Operands operands) {
    Trial trial = operands.trial();
    Order order = trial.note(Draw.one(trial.random, Order.values()));
    int axis = operands.spec().axis();
    Recipe in = operands.input();
    Masked values = in.contents().as(trial.outputType(Op.MAX, in.contents().type()));
    long[] sorted = ranks(order, values, axis);
    long[] written = Arrays.stream(sorted).map(rank -> rank < 0 ? 0 : 1).toArray();
    Masked index =
        new Masked(
            new Dense(Type.LONG, values.shape(), sorted),
            new Dense(Type.BOOLEAN, values.shape(), written));
    Supplier<View> out = trial.output(Masked.of(values.values()).take(index, axis));
    int spelled = trial.spell(axis, values.shape().length);
    trial.runs(() -> Sort.along(order, in.view().get(), spelled, out.get()));
  }

  static void arg(Operands operands) {
    Trial trial = operands.trial();
    Order order = trial.note(Draw.one(trial.random, Order.values()));
    int axis = operands.spec().axis();
    Recipe in = operands.input();
    int[] shape = in.contents().shape();
    Supplier<View> out =
        operands.output(Draw.indexType(trial.random), shape, ranks(order, in.contents(), axis));
    int spelled = trial.spell(axis, shape.length);
    trial.runs(() -> Sort.arg(order, in.view().get(), spelled, out.get()));
  }

  static void top(Operands operands) {
    Trial trial = operands.trial();
    Op op = operands.spec().minOrMax();
    int rows = operands.spec().size();
    Recipe in = operands.input(operands.spec().type(), new int[] {rows}, true);
    Recipe offsets = operands.offsets(rows);
    long[] bounds = offsets.dense().values;
    int k = Draw.upTo(trial.random, 2 * rows / bounds.length + 4) - 1;
    long[] expected = new long[(bounds.length - 1) * k];
    Order order = op == Op.MIN ? Order.ASCENDING : Order.DESCENDING;
    for (int s = 0; s + 1 < bounds.length; s++) {
      int[] best =
          sorted(order, in.contents(), IntStream.range((int) bounds[s], (int) bounds[s + 1]));
      for (int rank = 0; rank < k; rank++) {
        expected[s * k + rank] = rank < best.length ? best[rank] : -1;
      }
    }
    Supplier<View> out =
        operands.output(Draw.indexType(trial.random), new int[] {bounds.length - 1, k}, expected);
    trial.runs(() -> Reduce.top(op, in.view().get(), offsets.view().get(), out.get()));
  }

  /** Returns those of the positions that are present, in a stable order of their values. */
  static int[] sorted(Order order, Masked in, IntStream positions) {
    Type type = in.type();
    long[] values = in.values().values;
    Comparator<Integer> ascending =
        type.isFloating()
            ? (i, j) -> Double.compare(type.toDouble(values[i]), type.toDouble(values[j]))
            : (i, j) -> Long.compare(values[i], values[j]);
    return positions
        .filter(in::has)
        .boxed()
        .sorted(order == Order.ASCENDING ? ascending : ascending.reversed())
        .mapToInt(i -> i)
        .toArray();
  }

  private static long[] ranks(Order order, Masked in, int axis) {
    int[] line = Oracle.positions(in.shape(), a -> a == axis);
    int step = line.length > 1 ? line[1] : 1;
    long[] out = new long[in.values().values.length];
    for (int start : Oracle.positions(in.shape(), a -> a != axis)) {
      int[] sorted = sorted(order, in, IntStream.of(line).map(i -> start + i));
      for (int i = 0; i < line.length; i++) {
        out[start + line[i]] = i < sorted.length ? (sorted[i] - start) / step : -1;
      }
    }
    return out;
  }
}
