package io.tilefold.oracle;

import java.math.BigInteger;

/** The exact sums of a group or a window, which values enter and leave. */
final class Tally {
  private final Type type;
  private final Aggregate aggregate;
  private int count;
  private int nans;
  private int highs;
  private int lows;
  private Dyadic sum = Dyadic.ZERO;

  /** Of the squares for a variance, and otherwise of the absolute values. */
  private Dyadic sizes = Dyadic.ZERO;

  Tally(Type type, Aggregate aggregate) {
    this.type = type;
    this.aggregate = aggregate;
  }

  /** Adds the value if {@code sign} is 1, and takes it away if that is -1. */
  void add(long value, int sign) {
    count += sign;
    double real = type.toDouble(value);
    if (!Double.isFinite(real)) {
      nans += Double.isNaN(real) ? sign : 0;
      highs += real > 0 ? sign : 0;
      lows += real < 0 ? sign : 0;
    } else if (aggregate != Aggregate.COUNT) {
      Dyadic x = Dyadic.of(type, value);
      Dyadic size = aggregate.isSpread() ? x.times(x) : x.abs();
      sum = sign > 0 ? sum.plus(x) : sum.minus(x);
      sizes = sign > 0 ? sizes.plus(size) : sizes.minus(size);
    }
  }

  /** Returns the count, or the sum of integers. */
  BigInteger whole() {
    return aggregate == Aggregate.COUNT ? BigInteger.valueOf(count) : sum.digits();
  }

  /** Returns the sum or the mean, rounded once. */
  double rounded(Type output) {
    if (nans + highs + lows > 0) {
      return nans > 0 || (highs > 0 && lows > 0) ? Double.NaN : (highs - lows) / 0.0;
    }
    if (aggregate == Aggregate.SUM) {
      return sum.over(1, output);
    }
    return count == 0 ? Double.NaN : sum.over(count, output);
  }

  /** Throws unless a window's sum or mean, or any variance, is as accurate as promised. */
  void requireNear(double found, Type output, int place) {
    boolean isFloat = output == Type.FLOAT;
    double tiny = isFloat ? (double) Float.MIN_NORMAL : Double.MIN_NORMAL;
    double right;
    double error;
    if (aggregate.isSpread()) {
      right = spread();
      error = (isFloat ? 0x1p-14 : 0x1p-43) * Math.max(right, tiny);
      if (hasEqualValues() || !Double.isFinite(right)) {
        error = 0;
      }
    } else {
      right = rounded(Type.DOUBLE);
      boolean isSum = aggregate == Aggregate.SUM;
      if (isSum && nans == 0 && Double.isInfinite(sizes.over(1, output))) {
        return; // The order decides whether such a sum overflows.
      }
      double size = sizes.over(isSum ? 1 : Math.max(count, 1), Type.DOUBLE);
      error = (isSum ? 32 : 33) * (isFloat ? 0x1p-24 : 0x1p-53) * Math.max(size, tiny);
    }
    boolean isRounded = output.fromDouble(found) == output.fromDouble(right);
    if (!isRounded && !(Math.abs(found - right) <= error)) {
      throw new AssertionError(
          "the %s at %d, of %d values, is %s and not %s"
              .formatted(aggregate, place, count, found, right));
    }
  }

  private boolean hasEqualValues() {
    return scatter().digits().signum() == 0;
  }

  /** The variance times the square of the count. */
  private Dyadic scatter() {
    return sizes.times(Dyadic.of(Type.LONG, count)).minus(sum.times(sum));
  }

  private double spread() {
    long divisor = count * (count - (aggregate.name().startsWith("SAMPLE") ? 1L : 0L));
    if (divisor == 0 || nans + highs + lows > 0) {
      return Double.NaN;
    }
    return aggregate.name().endsWith("DEVIATION")
        ? scatter().rootOver(divisor)
        : scatter().over(divisor, Type.DOUBLE);
  }
}
