package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.Scan;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/**
 * The operations on tensors, as serial loops. Each returns the values that the output should hold.
 * Inputs come already widened, and axes are not negative.
 */
public final class Oracle {
  /** A float slot that gets more contributions than this is summed in double. */
  private static final int CROWD = 4096;

  private Oracle() {}

  /** Returns the box that {@code Reduce.whole} gives for a stored view. */
  public static Number whole(Op op, Dense in) {
    return Reductions.whole(op, Masked.of(in), false);
  }

  public static long[] along(Op op, Dense in, int... axes) {
    return perGroup(in, axes, group -> TileOrder.reduce(op, in.type, group));
  }

  public static long[] argAlong(Op op, Dense in, int axis) {
    return perGroup(
        in, new int[] {axis}, group -> indexOf(group, TileOrder.reduce(op, in.type, group)));
  }

  public static long[] segments(Op op, Dense in, long[] offsets) {
    int rowSize = in.rowSize();
    long[] out = new long[(offsets.length - 1) * rowSize];
    for (int s = 0; s + 1 < offsets.length; s++) {
      long[] row = along(op, in.rows((int) offsets[s], (int) offsets[s + 1]), 0);
      System.arraycopy(row, 0, out, s * rowSize, rowSize);
    }
    return out;
  }

  public static long[] scan(Op op, Scan.Mode mode, Dense in, int axis) {
    int[] line = positions(in.shape, a -> a == axis);
    long[] out = new long[in.values.length];
    for (int start : positions(in.shape, a -> a != axis)) {
      long[] scanned = TileOrder.scan(op, mode, in.type, gather(in.values, start, line));
      for (int i = 0; i < line.length; i++) {
        out[start + line[i]] = scanned[i];
      }
    }
    return out;
  }

  public static long[] scanSegments(Op op, Scan.Mode mode, Dense in, long[] offsets, long[] old) {
    int rowSize = in.rowSize();
    long[] out = old.clone();
    for (int s = 0; s + 1 < offsets.length; s++) {
      long[] rows = scan(op, mode, in.rows((int) offsets[s], (int) offsets[s + 1]), 0);
      System.arraycopy(rows, 0, out, (int) offsets[s] * rowSize, rows.length);
    }
    return out;
  }

  /** Is {@code Scatter.reduce} if {@code replace} is set, and otherwise {@code Scatter.into}. */
  public static long[] scatter(Op op, boolean replace, Dense values, long[] index, long[] old) {
    Type type = values.type;
    int rowSize = values.rowSize();
    long[] out = old.clone();
    int[] hits = new int[out.length];
    long[] shrunk = new long[out.length];
    double[] wide = new double[out.length];
    for (int edge = 0; edge < index.length; edge++) {
      for (int column = 0; column < rowSize; column++) {
        int slot = (int) index[edge] * rowSize + column;
        long start = replace && hits[slot] == 0 ? type.identity(op) : out[slot];
        long value = values.values[edge * rowSize + column];
        out[slot] = type.combine(op, start, value);
        wide[slot] = (hits[slot]++ == 0 ? type.toDouble(start) : wide[slot]) + type.toDouble(value);
        shrunk[slot] = type.combine(Op.SUM, shrunk[slot], TileOrder.shrunk(type, value));
      }
    }
    Arrays.setAll(
        out,
        i -> {
          if (type == Type.FLOAT && (op == Op.SUM || op == Op.MEAN) && hits[i] > CROWD) {
            return type.fromDouble(op == Op.MEAN ? wide[i] / hits[i] : wide[i]);
          }
          return op == Op.MEAN && hits[i] > 0
              ? TileOrder.mean(type, out[i], () -> shrunk[i], hits[i])
              : out[i];
        });
    return out;
  }

  /** Returns the rows of {@code in} that {@code rows} names, in that order. */
  public static Dense take(Dense in, long[] rows) {
    int rowSize = in.rowSize();
    long[] out = new long[rows.length * rowSize];
    for (int i = 0; i < rows.length; i++) {
      System.arraycopy(in.values, (int) rows[i] * rowSize, out, i * rowSize, rowSize);
    }
    return new Dense(in.type, in.shapeWithRows(rows.length), out);
  }

  /** Returns the positions of the values that are not zero. */
  public static long[] indices(long[] keep) {
    return IntStream.range(0, keep.length).filter(i -> keep[i] != 0).asLongStream().toArray();
  }

  /** Returns each position as often as its count says. */
  static long[] repeated(long[] counts) {
    long[] rows = new long[(int) Arrays.stream(counts).sum()];
    for (int row = 0, end = 0; row < counts.length; row++) {
      Arrays.fill(rows, end, end + (int) counts[row], row);
      end += (int) counts[row];
    }
    return rows;
  }

  static Dense dropInfinite(Dense in) {
    int rowSize = in.rowSize();
    IntPredicate stays = row -> !Double.isInfinite(in.type.toDouble(in.values[row * rowSize]));
    return take(in, IntStream.range(0, in.shape[0]).filter(stays).asLongStream().toArray());
  }

  static Dense concatenate(Dense[] streams) {
    int rows = Arrays.stream(streams).mapToInt(stream -> stream.shape[0]).sum();
    long[] values = Arrays.stream(streams).flatMapToLong(s -> Arrays.stream(s.values)).toArray();
    return new Dense(streams[0].type, streams[0].shapeWithRows(rows), values);
  }

  static Dense interleave(Dense[] streams) {
    int k = streams.length;
    int rows = streams[0].shape[0];
    long[] order = new long[k * rows];
    Arrays.setAll(order, p -> (long) (p % k) * rows + p / k);
    return take(concatenate(streams), order);
  }

  private static long[] perGroup(Dense in, int[] axes, ToLongFunction<long[]> result) {
    IntPredicate reduced = axis -> Arrays.stream(axes).anyMatch(a -> a == axis);
    int[] members = positions(in.shape, reduced);
    return Arrays.stream(positions(in.shape, reduced.negate()))
        .mapToLong(start -> result.applyAsLong(gather(in.values, start, members)))
        .toArray();
  }

  /** Returns the row-major positions of the elements whose index is 0 on all other axes. */
  static int[] positions(int[] shape, IntPredicate axes) {
    int[] lengths = new int[shape.length];
    Arrays.setAll(lengths, axis -> axes.test(axis) ? shape[axis] : 1);
    return new Placement(0, lengths, Placement.rowMajor(0, shape).strides).positions();
  }

  static long[] gather(long[] values, int start, int[] positions) {
    long[] out = new long[positions.length];
    for (int i = 0; i < out.length; i++) {
      out[i] = values[start + positions[i]];
    }
    return out;
  }

  private static int indexOf(long[] values, long value) {
    int i = 0;
    while (values[i] != value) {
      i++;
    }
    return i;
  }
}
