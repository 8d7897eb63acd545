package io.tilefold;

import java.math.BigDecimal;
import java.math.BigInteger;

/**
 * The value of an {@link ExactSum} at one moment, and its rounding. That is done in integers, since
 * another library may have left the thread flushing to zero or rounding in another direction.
 */
final class ExactValue {
  /** The smallest double is 2 to this power, and every sum is a multiple of it. */
  static final int MIN_EXPONENT = -1074;

  private static final int DOUBLE_PRECISION = 53;
  private static final int FLOAT_PRECISION = 24;
  private static final int FLOAT_MIN_EXPONENT = -149;
  private static final BigInteger FIVE = BigInteger.valueOf(5);

  /** A quotient is worked out to this many bits or one more, which a long holds. */
  private static final int QUOTIENT_BITS = 60;

  /** The value if that is infinite or NaN, and otherwise 0. */
  final double nonFinite;

  /** A finite value is {@code significand * 2^exponent}. */
  final BigInteger significand;

  final int exponent;

  private ExactValue(double nonFinite, BigInteger significand, int exponent) {
    this.nonFinite = nonFinite;
    this.significand = significand;
    this.exponent = exponent;
  }

  static ExactValue finite(BigInteger significand, int exponent) {
    return new ExactValue(0, significand, exponent);
  }

  static ExactValue nonFinite(double value) {
    return new ExactValue(value, BigInteger.ZERO, 0);
  }

  double divideToDouble(long divisor) {
    if (significand.signum() == 0) {
      return nonFinite;
    }
    long bits = magnitudeBits(divisor, Double.SIZE, DOUBLE_PRECISION, MIN_EXPONENT);
    return Double.longBitsToDouble(significand.signum() < 0 ? bits | Long.MIN_VALUE : bits);
  }

  float toFloat() {
    if (Double.isNaN(nonFinite)) {
      return Float.NaN;
    }
    if (Double.isInfinite(nonFinite)) {
      return nonFinite > 0 ? Float.POSITIVE_INFINITY : Float.NEGATIVE_INFINITY;
    }
    if (significand.signum() == 0) {
      return 0;
    }
    int bits = (int) magnitudeBits(1, Float.SIZE, FLOAT_PRECISION, FLOAT_MIN_EXPONENT);
    return Float.intBitsToFloat(significand.signum() < 0 ? bits | Integer.MIN_VALUE : bits);
  }

  long toLongExact() {
    ExactValue value = reduced();
    if (value.exponent < 0) {
      throw refusal("not a whole number");
    }
    BigInteger whole = value.significand.shiftLeft(value.exponent);
    if (whole.bitLength() >= Long.SIZE) {
      throw refusal("outside the range of long");
    }
    return whole.longValue();
  }

  BigDecimal toBigDecimal() {
    ExactValue value = reduced();
    return value.exponent < 0
        ? new BigDecimal(value.significand.multiply(FIVE.pow(-value.exponent)), -value.exponent)
        : new BigDecimal(value.significand.shiftLeft(value.exponent));
  }

  /** Returns this value with an odd significand, or as {@code 0 * 2^0}. It must be finite. */
  private ExactValue reduced() {
    if (!Double.isFinite(nonFinite)) {
      throw new ArithmeticException("the sum is " + nonFinite);
    }
    int zeros = significand.getLowestSetBit();
    return zeros < 0
        ? finite(BigInteger.ZERO, 0)
        : finite(significand.shiftRight(zeros), exponent + zeros);
  }

  private ArithmeticException refusal(String reason) {
    return new ArithmeticException("the sum, about " + divideToDouble(1) + ", is " + reason);
  }

  /**
   * Divides the magnitude, which is not zero, and encodes the nearest value of an IEEE 754 format:
   * {@code size} bits in all, {@code precision} of them significant, none below {@code
   * 2^minExponent}.
   */
  private long magnitudeBits(long divisor, int size, int precision, int minExponent) {
    BigInteger magnitude = significand.abs();
    int scale = QUOTIENT_BITS + bitLength(divisor) - magnitude.bitLength();
    BigInteger[] division =
        magnitude.shiftLeft(scale).divideAndRemainder(BigInteger.valueOf(divisor));
    boolean inexact = division[1].signum() != 0 || magnitude.getLowestSetBit() < -scale;
    // The last bit is far below the rounding point, and only tells a tie from just above one.
    long quotient = division[0].longValue() | (inexact ? 1 : 0);
    int unit = exponent - scale;

    int dropped = Math.max(bitLength(quotient) - precision, minExponent - unit);
    long kept = dropped > bitLength(quotient) ? 0 : shiftToNearestEven(quotient, dropped);
    long infiniteField = (1L << (size - precision)) - 1;
    long field = Math.min(unit + dropped - minExponent, infiniteField - 1);
    // The leading bit of a normal significand adds one to the field, and so does a rounding carry.
    return Math.min((field << (precision - 1)) + kept, infiniteField << (precision - 1));
  }

  private static long shiftToNearestEven(long value, int shift) {
    long justUnderHalf = (1L << (shift - 1)) - 1;
    return (value + justUnderHalf + ((value >> shift) & 1)) >> shift;
  }

  private static int bitLength(long value) {
    return Long.SIZE - Long.numberOfLeadingZeros(value);
  }
}
