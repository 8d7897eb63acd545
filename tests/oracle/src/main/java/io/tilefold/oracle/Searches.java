package io.tilefold.oracle;

import io.tilefold.Sort;
import io.tilefold.Sort.Order;
import io.tilefold.Sort.Side;
import io.tilefold.Stats;
import io.tilefold.View;
import io.tilefold.oracle.Recipes.Recipe;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** Trials of the two calls that place values among others, which may be of another type. */
final class Searches {
  private Searches() {}

  static void search(Operands operands) {
    Trial trial = operands.trial();
    Side side = trial.note(Draw.one(trial.random, Side.values()));
    Recipe values = operands.input(operands.spec().type(), operands.spec().lengths(), false);
    Dense in = values.dense();
    Recipe sorted = operands.holding(marks(trial, in, 0, true));
    long[] expected =
        Arrays.stream(in.values).map(x -> place(side, sorted.dense(), in.type, x)).toArray();
    Supplier<View> out = operands.output(Draw.indexType(trial.random), in.shape, expected);
    trial.runs(() -> Sort.search(side, sorted.view().get(), values.view().get(), out.get()));
  }

  static void histogram(Operands operands) {
    Trial trial = operands.trial();
    Recipe values = operands.input();
    Dense in = values.dense();
    Recipe edges = operands.holding(marks(trial, in, 2, false));
    Dense marks = edges.dense();
    long[] counts = new long[marks.values.length - 1];
    for (int i = 0; i < in.values.length; i++) {
      boolean isLast = compare(marks.type, marks.values[counts.length], in.type, in.values[i]) == 0;
      int bin = isLast ? counts.length - 1 : place(Side.RIGHT, marks, in.type, in.values[i]) - 1;
      if (values.contents().has(i) && bin >= 0 && bin < counts.length) {
        counts[bin]++;
      }
    }
    Supplier<View> out =
        operands.output(Draw.indexType(trial.random), new int[] {counts.length}, counts);
    trial.runs(() -> Stats.histogram(values.view().get(), edges.view().get(), out.get()));
  }

  /** Returns ascending numbers: evenly spaced, or mostly the nearest to one of the values. */
  private static Dense marks(Trial trial, Dense in, int least, boolean mayBeNaN) {
    RandomGenerator random = trial.random;
    boolean isSame = in.type != Type.BOOLEAN && random.nextBoolean();
    Type type = isSame ? in.type : Draw.one(random, Type.NUMBERS);
    int length = least + Draw.upTo(random, in.values.length / 4 + 20) - 1;
    long[] marks = trial.draw(type, length).values;
    boolean isEven = random.nextInt(4) == 0;
    double step = 8 * random.nextDouble() / (type.isFloating() ? length : 1);
    for (int i = 0; i < length; i++) {
      if (isEven) {
        marks[i] = type.fromDouble((i - length / 2.0) * step);
      } else if (in.values.length > 0 && random.nextInt(4) > 0) {
        marks[i] = type.from(in.type, in.values[random.nextInt(in.values.length)]);
      }
      if (!mayBeNaN && Double.isNaN(type.toDouble(marks[i]))) {
        marks[i] = 0;
      }
    }
    Masked all = Masked.of(Dense.flat(type, marks));
    int[] order = Sorts.sorted(Order.ASCENDING, all, IntStream.range(0, length));
    return Dense.flat(type, Oracle.gather(marks, 0, order));
  }

  private static int place(Side side, Dense sorted, Type type, long value) {
    int low = 0;
    int high = sorted.values.length;
    while (low < high) {
      int middle = (low + high) >>> 1;
      int sign = compare(sorted.type, sorted.values[middle], type, value);
      if (sign < 0 || (sign == 0 && side == Side.RIGHT)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** Rounding keeps order, so only numbers that round to one large double need exact arithmetic. */
  private static int compare(Type first, long a, Type second, long b) {
    double x = first.toDouble(a) + 0.0;
    double y = second.toDouble(b) + 0.0;
    return x != y || Double.isInfinite(x) || Math.abs(x) < 0x1p53
        ? Double.compare(x, y)
        : Dyadic.of(first, a).minus(Dyadic.of(second, b)).digits().signum();
  }
}
