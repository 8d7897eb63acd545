package io.tilefold.oracle;

import java.math.BigInteger;

/** An integer times a power of two. As exact as {@code BigDecimal}, and quicker for doubles. */
public record Dyadic(BigInteger digits, int exponent) {
  public static final Dyadic ZERO = new Dyadic(BigInteger.ZERO, 0);

  public static Dyadic of(double finite) {
    int exponent = finite == 0 ? 0 : Math.getExponent(finite) - 52;
    return new Dyadic(BigInteger.valueOf((long) Math.scalb(finite, -exponent)), exponent);
  }

  static Dyadic of(Type type, long value) {
    return type.isFloating() ? of(type.toDouble(value)) : new Dyadic(BigInteger.valueOf(value), 0);
  }

  public Dyadic plus(Dyadic other) {
    int least = Math.min(exponent, other.exponent);
    return new Dyadic(
        digits.shiftLeft(exponent - least).add(other.digits.shiftLeft(other.exponent - least)),
        least);
  }

  Dyadic minus(Dyadic other) {
    return plus(new Dyadic(other.digits.negate(), other.exponent));
  }

  Dyadic times(Dyadic other) {
    return new Dyadic(digits.multiply(other.digits), exponent + other.exponent);
  }

  Dyadic abs() {
    return new Dyadic(digits.abs(), exponent);
  }

  /** Returns the quotient, rounded once to a floating type. */
  public double over(long divisor, Type type) {
    if (digits.signum() == 0) {
      return 0;
    }
    int extra = 120;
    BigInteger[] parts =
        digits.abs().shiftLeft(extra).divideAndRemainder(BigInteger.valueOf(divisor));
    BigInteger whole = parts[1].signum() == 0 ? parts[0] : parts[0].setBit(0);
    int dropped =
        Math.max(
            whole.bitLength() - (type == Type.FLOAT ? 24 : 53),
            (type == Type.FLOAT ? -149 : -1074) - exponent + extra);
    long kept = whole.shiftRight(dropped).longValueExact();
    if (whole.testBit(dropped - 1) && (kept % 2 == 1 || whole.getLowestSetBit() < dropped - 1)) {
      kept++;
    }
    double size = Math.scalb((double) kept, exponent - extra + dropped);
    return type.toDouble(type.fromDouble(digits.signum() * size));
  }

  /** Returns the square root of the quotient, which itself may be outside the range of double. */
  double rootOver(long divisor) {
    int half = (exponent + digits.bitLength()) / 2;
    return Math.scalb(
        Math.sqrt(new Dyadic(digits, exponent - 2 * half).over(divisor, Type.DOUBLE)), half);
  }
}
