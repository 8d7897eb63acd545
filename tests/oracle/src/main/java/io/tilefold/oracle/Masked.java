package io.tilefold.oracle;

import io.tilefold.Op;
import java.util.Arrays;
import java.util.function.LongBinaryOperator;
import java.util.function.LongPredicate;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;

/**
 * A derived view, built in full: its values, and beside them a mask of those that are present.
 * {@link Steps} has the arithmetic.
 */
public record Masked(Dense values, Dense present) {
  static Masked of(Dense values) {
    return new Masked(values, values.map(Type.BOOLEAN, value -> 1));
  }

  Type type() {
    return values.type;
  }

  int[] shape() {
    return values.shape;
  }

  boolean has(int i) {
    return present.values[i] != 0;
  }

  Masked as(Type wider) {
    return new Masked(values.as(wider), present);
  }

  Masked map(Type type, LongUnaryOperator step) {
    return new Masked(values.map(type, step), present);
  }

  /** Broadcasts both operands. The result is absent where either is. */
  Masked zip(Masked other, LongBinaryOperator step) {
    return new Masked(
        zip(values, other.values, step), zip(present, other.present, (a, b) -> a & b));
  }

  Masked where(Masked mask) {
    Dense kept = zip(mask.present, mask.values, (has, value) -> value == 0 ? 0 : has);
    return zip(new Masked(mask.values, kept), (value, unused) -> value);
  }

  Masked without(LongPredicate isAbsent) {
    return where(map(Type.BOOLEAN, value -> isAbsent.test(value) ? 0 : 1));
  }

  /** Gathers rows, of which there must be at least one. An absent index may hold anything. */
  Masked rows(Masked index) {
    long[] rows = index.orElse(0).values;
    int[] column = new int[shape().length];
    Arrays.fill(column, 1);
    column[0] = rows.length;
    return new Masked(Oracle.take(values, rows), Oracle.take(present, rows))
        .where(of(index.present.reshape(column)));
  }

  Dense orElse(long filler) {
    long[] filled = new long[values.values.length];
    Arrays.setAll(filled, i -> has(i) ? values.values[i] : filler);
    return new Dense(type(), shape(), filled);
  }

  /** Folds the groups that {@code fold} makes, by the contract's rules for absent elements. */
  long[] fold(Op op, Fold fold) {
    if (op != Op.MEAN) {
      return fold.apply(op, orElse(type().identity(op)));
    }
    long[] sums = fold(Op.SUM, fold);
    long[] counts = fold.apply(Op.SUM, present.as(Type.LONG));
    Arrays.setAll(sums, i -> TileOrder.mean(type(), sums[i], (int) counts[i]));
    return sums;
  }

  /** One of {@link Oracle}'s reductions or scans, with its axes or segments chosen. */
  interface Fold {
    long[] apply(Op op, Dense in);
  }

  /** Returns, for each line along the axis, the first present position with the extreme, or -1. */
  long[] argAlong(Op op, int axis) {
    long[] extremes = fold(op, (same, in) -> Oracle.along(same, in, axis));
    int[] starts = Oracle.positions(shape(), a -> a != axis);
    int[] line = Oracle.positions(shape(), a -> a == axis);
    Arrays.setAll(
        extremes,
        g ->
            IntStream.range(0, line.length)
                .filter(i -> has(starts[g] + line[i]))
                .filter(i -> values.values[starts[g] + line[i]] == extremes[g])
                .findFirst()
                .orElse(-1));
    return extremes;
  }

  /** As {@link Oracle#scatter}, with each present element as an edge of its own. */
  long[] scatter(Op op, boolean replace, Masked index, long[] old) {
    int width = values.rowSize();
    long[] live =
        IntStream.range(0, values.values.length)
            .filter(i -> has(i) && index.has(i / width))
            .asLongStream()
            .toArray();
    long[] slots =
        Arrays.stream(live)
            .map(i -> index.values.values[(int) i / width] * width + i % width)
            .toArray();
    return Oracle.scatter(
        op, replace, Oracle.take(Dense.flat(type(), values.values), live), slots, old);
  }

  /** Returns, for each element of the slots, the first present edge with the extreme, or -1. */
  long[] scatterArg(Op op, Masked index, int slots) {
    int width = values.rowSize();
    long[] extremes = scatter(op, true, index, new long[slots * width]);
    long[] edges = new long[extremes.length];
    Arrays.fill(edges, -1);
    for (int i = values.values.length - 1; i >= 0; i--) {
      int at = (int) index.values.values[i / width] * width + i % width;
      if (has(i) && index.has(i / width) && values.values[i] == extremes[at]) {
        edges[at] = i / width;
      }
    }
    return edges;
  }

  /** The result has the type of {@code a}. */
  private static Dense zip(Dense a, Dense b, LongBinaryOperator step) {
    int[] shape = new int[Math.max(a.shape.length, b.shape.length)];
    Arrays.setAll(
        shape,
        axis -> {
          int length = lengthOf(a, axis - shape.length);
          return length == 1 ? lengthOf(b, axis - shape.length) : length;
        });
    long[] x = broadcast(a, shape);
    long[] y = broadcast(b, shape);
    Arrays.setAll(x, i -> step.applyAsLong(x[i], y[i]));
    return new Dense(a.type, shape, x);
  }

  private static int lengthOf(Dense in, int axisFromEnd) {
    return -axisFromEnd > in.shape.length ? 1 : in.shape[in.shape.length + axisFromEnd];
  }

  private static long[] broadcast(Dense in, int[] shape) {
    if (Arrays.equals(in.shape, shape)) {
      return in.values.clone();
    }
    int[] strides = new int[shape.length];
    for (int axis = shape.length - 1, step = 1; axis >= 0; axis--) {
      int length = lengthOf(in, axis - shape.length);
      strides[axis] = length == 1 ? 0 : step;
      step *= length;
    }
    return Oracle.gather(in.values, 0, new Placement(0, shape, strides).positions());
  }
}
