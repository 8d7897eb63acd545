package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.Sort.Order;
import io.tilefold.Stats;
import io.tilefold.View;
import io.tilefold.oracle.Recipes.Recipe;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Trials of quantiles. */
final class Quantiles {
  private static final List<Double> ROUND = List.of(0.0, 1.0, 0.5, 0.25, 0.99, Double.MIN_VALUE);

  private Quantiles() {}

  static void along(Operands operands) {
    Trial trial = operands.trial();
    int[] shape = operands.spec().lengths();
    boolean anyAxes = trial.random.nextInt(4) == 0;
    int[] axes =
        trial.note(
            IntStream.of(Draw.permutation(trial.random, shape.length))
                .filter(a -> anyAxes ? trial.random.nextBoolean() : a == operands.spec().axis())
                .toArray());
    IntPredicate reduced = axis -> IntStream.of(axes).anyMatch(a -> a == axis);
    int[] members = Oracle.positions(shape, reduced);
    Stream<IntStream> groups =
        IntStream.of(Oracle.positions(shape, reduced.negate()))
            .mapToObj(start -> IntStream.of(members).map(i -> start + i));
    double[] q = levels(trial, members.length);
    Recipe in = operands.input();
    int[] kept = Reductions.without(shape, axes, trial.random.nextInt(4) == 0);
    Supplier<View> out = output(operands, q, in.contents(), kept, groups);
    trial.runs(() -> Stats.quantiles(q, in.view().get(), axes, out.get()));
  }

  static void segments(Operands operands) {
    Recipe in = operands.input();
    int rows = in.dense().shape[0];
    int width = in.dense().rowSize();
    Recipe offsets = operands.offsets(rows);
    long[] bounds = offsets.dense().values;
    Stream<IntStream> groups =
        IntStream.range(0, (bounds.length - 1) * width)
            .mapToObj(
                g ->
                    IntStream.range((int) bounds[g / width], (int) bounds[g / width + 1])
                        .map(row -> row * width + g % width));
    double[] q = levels(operands.trial(), rows / bounds.length);
    int[] kept = in.dense().shapeWithRows(bounds.length - 1);
    Supplier<View> out = output(operands, q, in.contents(), kept, groups);
    operands
        .trial()
        .runs(() -> Stats.quantiles(q, in.view().get(), offsets.view().get(), out.get()));
  }

  /** Short groups get few, which bounds the oracle's work. */
  private static double[] levels(Trial trial, int length) {
    RandomGenerator random = trial.random;
    double[] q = new double[Draw.upTo(random, Math.min(length / 4 + 2, 120))];
    Arrays.setAll(q, i -> random.nextBoolean() ? Draw.one(random, ROUND) : random.nextDouble());
    trial.note(Arrays.toString(q));
    return q;
  }

  private static Supplier<View> output(
      Operands operands, double[] q, Masked in, int[] kept, Stream<IntStream> groups) {
    Type type = operands.outputType(Op.MEAN, in);
    long[] expected =
        groups
            .map(
                group ->
                    Oracle.gather(in.values().values, 0, Sorts.sorted(Order.ASCENDING, in, group)))
            .flatMapToDouble(
                sorted -> Arrays.stream(q).map(p -> quantile(p, in.type(), sorted, type)))
            .mapToLong(type::fromDouble)
            .toArray();
    int[] shape = Arrays.copyOf(kept, kept.length + 1);
    shape[kept.length] = q.length;
    return operands.output(type, shape, expected);
  }

  private static double quantile(double q, Type type, long[] sorted, Type output) {
    if (sorted.length == 0 || Double.isNaN(type.toDouble(sorted[sorted.length - 1]))) {
      return Double.NaN;
    }
    double h = q * (sorted.length - 1);
    double t = h - Math.floor(h);
    long a = sorted[(int) h];
    long b = sorted[(int) Math.ceil(h)];
    if (type.isFloating()) {
      double low = type.toDouble(a);
      double high = type.toDouble(b);
      if (low == high) {
        return low;
      }
      if (Double.isInfinite(low) || Double.isInfinite(high)) {
        return low + high;
      }
    }
    Dyadic from = Dyadic.of(type, a);
    return from.plus(Dyadic.of(t).times(Dyadic.of(type, b).minus(from))).over(1, output);
  }
}
