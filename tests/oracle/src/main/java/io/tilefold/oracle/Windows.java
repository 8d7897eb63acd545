package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.Rolling;
import io.tilefold.Scan;
import io.tilefold.Scan.Mode;
import io.tilefold.View;
import io.tilefold.oracle.Recipes.Recipe;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** Trials of {@link Rolling} and {@link Scan#linear}. */
final class Windows {
  private Windows() {}

  static void rolling(Operands operands, Aggregate aggregate) {
    Trial trial = operands.trial();
    int[] shape = operands.spec().lengths();
    int axis = operands.spec().axis();
    int width =
        trial.random.nextInt(20) == 0
            ? Integer.MAX_VALUE
            : Draw.upTo(trial.random, shape[axis] + 3);
    trial.note(aggregate + " of width " + width);
    Recipe in = operands.input();
    Type type = aggregate.outputType(operands, in.contents());
    int[] line = Oracle.positions(shape, a -> a == axis);
    int[] starts = Oracle.positions(shape, a -> a != axis);
    int[] order = new int[starts.length * line.length];
    Arrays.setAll(order, i -> starts[i / line.length] + line[i % line.length]);
    Masked lines = in.contents().picked(new int[] {starts.length, line.length}, order);
    long[] results =
        aggregate.isExtreme()
            ? extremes(aggregate, lines, width, type)
            : sums(trial.random, aggregate, lines, width, type);
    long[] expected = new long[order.length];
    for (int i = 0; i < order.length; i++) {
      expected[order[i]] = results[i];
    }
    Supplier<View> out = operands.output(type, shape, expected);
    int spelled = trial.spell(axis, shape.length);
    trial.runs(() -> roll(aggregate, in.view().get(), spelled, width, out.get()));
  }

  static void linear(Operands operands) {
    Trial trial = operands.trial();
    Mode mode = trial.note(Draw.one(trial.random, Mode.values()));
    int[] shape = operands.spec().lengths();
    int axis = operands.spec().axis();
    Recipe b = operands.input(operands.spec().type(), shape, false);
    Type type = operands.outputType(Op.MEAN, b.contents());
    int[] fewer =
        Arrays.stream(shape)
            .skip(trial.random.nextBoolean() ? 0 : trial.random.nextInt(shape.length + 1))
            .map(length -> trial.random.nextInt(4) == 0 ? 1 : length)
            .toArray();
    // Other factors would soon make every output infinite.
    long[] decays = Values.FACTORS.draw(trial.random, type, Dense.size(fewer));
    Recipe a =
        trial.random.nextInt(4) == 0
            ? operands.input(operands.narrower(type), fewer, false)
            : operands.holding(new Dense(type, fewer, decays));

    Masked terms = b.contents().as(Type.DOUBLE);
    long[] factors = terms.zip(a.contents().as(Type.DOUBLE), (x, y) -> y).values().values;
    long[] expected = new long[factors.length];
    int[] line = Oracle.positions(shape, other -> other == axis);
    boolean reverses = mode == Mode.REVERSE_INCLUSIVE || mode == Mode.REVERSE_EXCLUSIVE;
    boolean includes = mode == Mode.INCLUSIVE || mode == Mode.REVERSE_INCLUSIVE;
    for (int start : Oracle.positions(shape, other -> other != axis)) {
      double h = 0;
      for (int i = 0; i < line.length; i++) {
        int at = start + line[reverses ? line.length - 1 - i : i];
        double next =
            Type.DOUBLE.toDouble(factors[at]) * h + Type.DOUBLE.toDouble(terms.values().values[at]);
        expected[at] = type.fromDouble(includes ? next : h);
        h = next;
      }
    }
    Supplier<View> out = operands.output(type, shape, expected);
    int spelled = trial.spell(axis, shape.length);
    trial.runs(() -> Scan.linear(mode, a.view().get(), b.view().get(), spelled, out.get()));
  }

  /** Queues the positions of the window that no later one beats. */
  private static long[] extremes(Aggregate aggregate, Masked lines, int width, Type type) {
    long[] values = lines.values().as(type).values;
    int length = lines.shape()[1];
    long[] out = new long[values.length];
    int[] queue = new int[values.length];
    for (int i = 0, head = 0, tail = 0; i < values.length; i++) {
      while (head < tail && queue[head] < i - Math.min(i % length, width - 1)) {
        head++;
      }
      if (lines.has(i)) {
        while (head < tail
            && type.combine(aggregate.op(), values[queue[tail - 1]], values[i]) == values[i]) {
          tail--;
        }
        queue[tail++] = i;
      }
      out[i] = head < tail ? values[queue[head]] : aggregate.ofNothing(lines.type(), type);
    }
    return out;
  }

  private static long[] sums(
      RandomGenerator random, Aggregate aggregate, Masked lines, int width, Type type) {
    long[] values = lines.values().values;
    int length = lines.shape()[1];
    long[] out =
        type.isFloating()
            ? shifted(random, aggregate, lines, width, type)
            : new long[values.length];
    int every = values.length / 5000 + 1;
    for (int start = 0; start < values.length; start += length) {
      Tally tally = new Tally(lines.type(), aggregate);
      for (int i = start; i < start + length; i++) {
        if (lines.has(i)) {
          tally.add(values[i], 1);
        }
        if (i - start >= width && lines.has(i - width)) {
          tally.add(values[i - width], -1);
        }
        if (!type.isFloating()) {
          out[i] = type.fromLong(tally.whole().longValue());
        } else if (random.nextInt(every) == 0) {
          tally.requireNear(type.toDouble(out[i]), type, i);
        }
      }
    }
    return out;
  }

  /**
   * A floating window's bits are open, but must be those of rows that start with absent elements.
   */
  private static long[] shifted(
      RandomGenerator random, Aggregate aggregate, Masked lines, int width, Type type) {
    int length = lines.shape()[1];
    if (lines.values().values.length == 0) {
      return new long[0];
    }
    int padding = Draw.upTo(random, length + 2) - 1;
    int longer = padding + length;
    int[] shape = {lines.shape()[0], longer};
    int[] sources = new int[Dense.size(shape)];
    Arrays.setAll(sources, i -> i / longer * length + Math.max(i % longer - padding, 0));
    Dense real = Dense.generate(Type.BOOLEAN, longer, i -> i < padding ? 0 : 1);
    Object out = type.newArray(sources.length);
    View padded = Operands.copy(lines.picked(shape, sources).where(Masked.of(real)));
    roll(aggregate, padded, 1, width, Typed.view(out));
    int[] places = new Placement(padding, lines.shape(), new int[] {longer, 1}).positions();
    return Oracle.gather(Dense.of(out).values, 0, places);
  }

  private static void roll(Aggregate aggregate, View in, int axis, int width, View out) {
    Typed.call(Rolling.class, "along", aggregate.argument(), in, axis, width, out);
  }
}
