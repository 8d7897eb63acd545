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

  /** The operand of a step in {@code type}. Integers keep their true values. */
  Masked meeting(Type type) {
    return type.isFloating() ? as(type) : map(type, value -> value);
  }

  /** The same numbers, in a type that holds them. */
  Masked truly() {
    return type().isFloating() || type() == Type.BOOLEAN ? this : as(Type.LONG);
  }

  /** The elements at these row-major positions. */
  Masked picked(int[] shape, int[] positions) {
    return new Masked(
        new Dense(type(), shape, Oracle.gather(values.values, 0, positions)),
        new Dense(Type.BOOLEAN, shape, Oracle.gather(present.values, 0, positions)));
  }

  /** Gathers along an axis. This has the shape of the index on the others, or length 1. */
  Masked take(Masked index, int axis) {
    int[] one = shape().clone();
    one[axis] = 1;
    int step = Placement.rowMajor(0, shape()).strides[axis];
    long[] starts =
        Arrays.stream(Oracle.positions(shape(), a -> a != axis)).asLongStream().toArray();
    Dense places =
        zip(new Dense(Type.LONG, one, starts), index.orElse(0), (start, i) -> start + i * step);
    return picked(places.shape, Arrays.stream(places.values).mapToInt(i -> (int) i).toArray())
        .where(of(index.present));
  }

  Masked orElse(Masked other) {
    Dense own = zip(orElse(0), other.values, (a, b) -> a);
    Dense rest = zip(other.values, present, (b, has) -> has == 0 ? b : 0);
    return new Masked(
        zip(own, rest, (a, b) -> a | b), zip(present, other.present, (a, b) -> a | b));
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

  /**
   * Folds the groups that {@code fold} makes into a {@code type}, by the contract's rules for
   * absent elements.
   */
  long[] fold(Op op, Type type, boolean skipsNaN, Fold fold) {
    Dense filled = as(type).orElse(type.identity(op));
    long[] results = fold.apply(op == Op.MEAN ? Op.SUM : op, filled);
    boolean isNaN = skipsNaN && type.isFloating();
    if (op == Op.MEAN) {
      long[] counts = fold.apply(Op.SUM, present.as(Type.LONG));
      long[] shrunk = fold.apply(Op.SUM, filled.map(type, value -> TileOrder.shrunk(type, value)));
      Arrays.setAll(
          results, i -> TileOrder.mean(type, results[i], () -> shrunk[i], (int) counts[i]));
    } else if ((op == Op.MIN || op == Op.MAX) && (isNaN || type() == Type.BOOLEAN)) {
      long[] counts = fold.apply(Op.SUM, present.as(Type.LONG));
      long empty = isNaN ? type.fromDouble(Double.NaN) : type.fromLong(op == Op.MIN ? 1 : 0);
      Arrays.setAll(results, i -> counts[i] == 0 ? empty : results[i]);
    }
    return results;
  }

  /** One of {@link Oracle}'s reductions or scans, with its axes or segments chosen. */
  interface Fold {
    long[] apply(Op op, Dense in);
  }

  /** Returns, for each line along the axis, the first present position with the extreme, or -1. */
  long[] argAlong(Op op, int axis) {
    long[] extremes = fold(op, type(), false, (same, in) -> Oracle.along(same, in, axis));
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
