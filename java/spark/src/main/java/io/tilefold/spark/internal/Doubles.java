package io.tilefold.spark.internal;

/**
 * Takes doubles apart and puts them together. It uses integers alone, so the floating-point mode
 * that another library left on an executor's thread does not matter.
 */
final class Doubles {
  static final int PRECISION = 53;

  private static final int FRACTION_BITS = PRECISION - 1;
  private static final int MIN_EXPONENT = -1074;
  private static final long INFINITE_FIELD = 0x7ff;

  private Doubles() {}

  /** A finite value is {@code significand(value) * 2^exponent(value)}. */
  static long significand(double value) {
    long bits = Double.doubleToRawLongBits(value);
    long sign = bits >> (Long.SIZE - 1);
    long field = (long) exponent(value) - MIN_EXPONENT;
    // This leaves the leading bit of a normal value where its field was.
    long magnitude = (bits & Long.MAX_VALUE) - (field << FRACTION_BITS);
    return (magnitude ^ sign) - sign;
  }

  static int exponent(double value) {
    return Math.max(Math.getExponent(value), Double.MIN_EXPONENT) - FRACTION_BITS;
  }

  /** Rounds {@code significand * 2^exponent}, ties to even. The significand has 55 to 61 bits. */
  static double nearest(long significand, int exponent) {
    int length = Long.SIZE - Long.numberOfLeadingZeros(significand);
    int dropped = Math.max(length - PRECISION, MIN_EXPONENT - exponent);
    if (dropped > length) {
      return 0;
    }
    long odd = (significand >> dropped) & 1;
    long kept = (significand + (1L << (dropped - 1)) - 1 + odd) >> dropped;
    long field = Math.min(exponent + dropped - MIN_EXPONENT, INFINITE_FIELD - 1);
    return Double.longBitsToDouble(
        Math.min((field << FRACTION_BITS) + kept, INFINITE_FIELD << FRACTION_BITS));
  }
}
