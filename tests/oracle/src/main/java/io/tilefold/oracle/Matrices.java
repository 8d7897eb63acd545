package io.tilefold.oracle;

import io.tilefold.Metric;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.View;
import io.tilefold.oracle.Recipes.Recipe;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongBinaryOperator;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** Trials of {@link Reduce#matMul} and {@link Reduce#distances}. */
final class Matrices {
  private final Operands operands;
  private final RandomGenerator random;
  private final int[] batch;
  private final int m;
  private final int k;
  private final int n;

  private Matrices(Operands operands) {
    this.operands = operands;
    random = operands.random();
    int[] lengths = operands.spec().lengths();
    int[] shape = lengths.length < 3 ? join(new int[] {1, 1}, lengths) : lengths;
    batch = Arrays.copyOf(lengths, Math.max(lengths.length - 3, 0));
    m = shape[shape.length - 3];
    k = shape[shape.length - 2];
    n = shape[shape.length - 1];
  }

  static void matMul(Operands operands) {
    new Matrices(operands).product();
  }

  static void squaredEuclidean(Operands operands) {
    Matrices call = new Matrices(operands);
    Type own = operands.spec().type();
    Type type = operands.trial().outputType(Op.SUM, own);
    Recipe a = operands.input(own, call.queries(), false);
    Recipe b = operands.input(operands.narrower(own), new int[] {call.n, call.k}, false);
    call.distances(
        Metric.SQUARED_EUCLIDEAN,
        a,
        b,
        type,
        (x, y) -> {
          long difference = type.combine(Op.SUM, x, type.combine(Op.PRODUCT, y, type.fromLong(-1)));
          return type.combine(Op.PRODUCT, difference, difference);
        });
  }

  static void hamming(Operands operands) {
    Matrices call = new Matrices(operands);
    Type own = operands.spec().number();
    Type type = own.isFloating() ? Draw.one(call.random, List.of(Type.BYTE, Type.LONG)) : own;
    Recipe a = operands.holding(operands.trial().draw(type, call.queries()));
    Recipe b = operands.holding(operands.trial().draw(type, call.n, call.k));
    int unused = Long.SIZE - Byte.SIZE * type.width;
    call.distances(
        Metric.HAMMING,
        a,
        b,
        Draw.indexType(call.random),
        (x, y) -> Long.bitCount((x ^ y) << unused));
  }

  private int[] queries() {
    return m == 1 && random.nextBoolean() ? new int[] {k} : new int[] {m, k};
  }

  private void distances(Metric metric, Recipe a, Recipe b, Type type, LongBinaryOperator term) {
    long[] x = (metric == Metric.HAMMING ? a.dense() : a.dense().as(type)).values;
    long[] y = (metric == Metric.HAMMING ? b.dense() : b.dense().as(type)).values;
    long[] expected = new long[m * n];
    long[] terms = new long[k];
    for (int at = 0; at < expected.length; at++) {
      int row = at / n * k;
      int column = at % n * k;
      Arrays.setAll(terms, p -> term.applyAsLong(x[row + p], y[column + p]));
      expected[at] = TileOrder.reduce(Op.SUM, type, terms);
    }
    int[] shape = a.dense().shape.length == 1 ? new int[] {n} : new int[] {m, n};
    Supplier<View> out = operands.output(type, shape, expected);
    operands
        .trial()
        .runs(() -> Reduce.distances(metric, a.view().get(), b.view().get(), out.get()));
  }

  private void product() {
    int[][] batches = {batch.clone(), batch.clone()};
    for (int axis = 0; axis < batch.length; axis++) {
      if (random.nextBoolean()) {
        batches[random.nextInt(2)][axis] = 1;
      }
    }
    int side = random.nextInt(2);
    while (batches[side].length > 0 && batches[side][0] == 1 && random.nextInt(4) > 0) {
      batches[side] = Arrays.copyOfRange(batches[side], 1, batches[side].length);
    }
    int[] rows = m == 1 && batches[0].length == 0 && random.nextBoolean() ? new int[0] : ints(m);
    int[] columns = n == 1 && batches[1].length == 0 && random.nextBoolean() ? new int[0] : ints(n);
    Type own = operands.spec().type();
    Type type = operands.trial().outputType(Op.SUM, own);
    Type[] types = {own, own};
    types[random.nextInt(2)] = operands.narrower(own);
    Recipe a = operands.input(types[0], join(batches[0], rows, ints(k)), false);
    Recipe b = operands.input(types[1], join(batches[1], ints(k), columns), false);

    long[] x = a.dense().as(type).values;
    long[] y = b.dense().as(type).values;
    long[] pairs =
        numbered(batches[0]).zip(numbered(batches[1]), (i, j) -> (i << 32) | j).values().values;
    long[] expected = new long[pairs.length * m * n];
    long[] terms = new long[k];
    for (int at = 0; at < expected.length; at++) {
      long pair = pairs[at / (m * n)];
      int row = ((int) (pair >> 32) * m + at / n % m) * k;
      int column = (int) pair * k * n + at % n;
      Arrays.setAll(terms, p -> type.combine(Op.PRODUCT, x[row + p], y[column + p * n]));
      expected[at] = TileOrder.reduce(Op.SUM, type, terms);
    }
    Supplier<View> out = operands.output(type, join(batch, rows, columns), expected);
    operands.trial().runs(() -> Reduce.matMul(a.view().get(), b.view().get(), out.get()));
  }

  private static Masked numbered(int[] shape) {
    return Masked.of(Dense.generate(Type.LONG, Dense.size(shape), i -> i).reshape(shape));
  }

  private static int[] ints(int length) {
    return new int[] {length};
  }

  private static int[] join(int[]... parts) {
    return Arrays.stream(parts).flatMapToInt(IntStream::of).toArray();
  }
}
