package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.Scan;
import java.util.Arrays;
import java.util.function.LongBinaryOperator;
import java.util.function.LongSupplier;

/** Reductions and scans of one line of values. */
public final class TileOrder {
  private static final int TILE = 128;
  private static final int LEVELS = 5;

  private TileOrder() {}

  public static long reduce(Op op, Type type, long[] values) {
    if (op == Op.MEAN) {
      long sum = reduce(Op.SUM, type, values);
      return mean(
          type,
          sum,
          () -> reduce(Op.SUM, type, Arrays.stream(values).map(v -> shrunk(type, v)).toArray()),
          values.length);
    }
    if (values.length <= 1) {
      return values.length == 0 ? type.identity(op) : values[0];
    }
    if (op == Op.PRODUCT && type.isFloating()) {
      return Products.running(type, values)[values.length - 1];
    }
    long[] totals = new long[(values.length + TILE - 1) / TILE];
    Arrays.fill(totals, type.identity(op));
    for (int i = 0; i < values.length; i++) {
      totals[i / TILE] = type.combine(op, totals[i / TILE], values[i]);
    }
    return reduce(op, type, totals);
  }

  /** A sum that overflows is taken again, of values that were {@link #shrunk}. */
  static long mean(Type type, long sum, LongSupplier shrunkSum, int count) {
    if (Double.isFinite(type.toDouble(sum))) {
      return type.fromDouble(type.toDouble(sum) / count);
    }
    double small = type.toDouble(shrunkSum.getAsLong());
    double most =
        !Double.isFinite(small)
            ? Math.abs(small)
            : type == Type.FLOAT ? (double) Float.MAX_VALUE : Double.MAX_VALUE;
    return type.fromDouble(Math.max(-most, Math.min(most, small / count * 0x1p40)));
  }

  static long shrunk(Type type, long value) {
    return type.fromDouble(type.toDouble(value) * 0x1p-40);
  }

  public static long[] scan(Op op, Scan.Mode mode, Type type, long[] values) {
    return switch (mode) {
      case INCLUSIVE -> inclusive(op, type, values);
      case EXCLUSIVE -> shifted(inclusive(op, type, values), type.identity(op));
      case REVERSE_INCLUSIVE -> reversed(scan(op, Scan.Mode.INCLUSIVE, type, reversed(values)));
      case REVERSE_EXCLUSIVE -> reversed(scan(op, Scan.Mode.EXCLUSIVE, type, reversed(values)));
    };
  }

  private static long[] inclusive(Op op, Type type, long[] values) {
    return op == Op.PRODUCT && type.isFloating()
        ? Products.running(type, values)
        : inclusive(type.identity(op), (a, b) -> type.combine(op, a, b), values);
  }

  /** Gives {@link #reduce} of every prefix, in linear time, from the open tile of each level. */
  static long[] inclusive(long identity, LongBinaryOperator combine, long[] values) {
    long[] open = new long[LEVELS];
    Arrays.fill(open, identity);
    long[] out = values.clone();
    for (int i = 0; i < values.length; i++) {
      for (int level = 0, rest = i; rest > 0 && rest % TILE == 0; level++, rest /= TILE) {
        open[level + 1] = combine.applyAsLong(open[level + 1], open[level]);
        open[level] = identity;
      }
      open[0] = combine.applyAsLong(open[0], values[i]);
      for (int level = 0, rest = i; rest > 0; level++, rest /= TILE) {
        out[i] = level == 0 ? open[0] : combine.applyAsLong(open[level], out[i]);
      }
    }
    return out;
  }

  private static long[] shifted(long[] values, long first) {
    long[] out = new long[values.length];
    Arrays.setAll(out, i -> i == 0 ? first : values[i - 1]);
    return out;
  }

  private static long[] reversed(long[] values) {
    long[] out = new long[values.length];
    Arrays.setAll(out, i -> values[values.length - 1 - i]);
    return out;
  }
}
