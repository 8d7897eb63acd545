package io.tilefold.spark.internal;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;

/**
 * An immutable {@code significand * 2^twos * 5^fives}. That holds doubles, decimals and their
 * squares, of which an {@code ExactSum} holds only the first.
 */
final class ExactNumber {
  static final ExactNumber ZERO = new ExactNumber(BigInteger.ZERO, 0, 0);

  /** The first of the bytes. An {@code ExactSum}'s start with another. */
  static final byte TAG = 'N';

  private static final int HEADER_BYTES = 1 + 3 * Short.BYTES;
  private static final BigInteger FIVE = BigInteger.valueOf(5);

  /** A result is worked out to about this many bits: more than a double's, and under a long's. */
  private static final int WORKING_BITS = 58;

  private final BigInteger significand;
  private final int twos;
  private final int fives;

  ExactNumber(BigInteger significand, int twos, int fives) {
    this.significand = significand;
    this.twos = twos;
    this.fives = fives;
  }

  static ExactNumber of(long value) {
    return new ExactNumber(BigInteger.valueOf(value), 0, 0);
  }

  /** The value must be finite. */
  static ExactNumber of(double value) {
    return new ExactNumber(
        BigInteger.valueOf(Doubles.significand(value)), Doubles.exponent(value), 0);
  }

  static ExactNumber of(BigDecimal value) {
    return new ExactNumber(value.unscaledValue(), -value.scale(), -value.scale());
  }

  boolean isZero() {
    return significand.signum() == 0;
  }

  ExactNumber plus(ExactNumber other) {
    if (isZero() || other.isZero()) {
      return isZero() ? other : this;
    }
    int newTwos = Math.min(twos, other.twos);
    int newFives = Math.min(fives, other.fives);
    BigInteger sum = inUnitsOf(newTwos, newFives).add(other.inUnitsOf(newTwos, newFives));
    return new ExactNumber(sum, newTwos, newFives);
  }

  ExactNumber minus(ExactNumber other) {
    return plus(new ExactNumber(other.significand.negate(), other.twos, other.fives));
  }

  ExactNumber times(ExactNumber other) {
    return new ExactNumber(
        significand.multiply(other.significand), twos + other.twos, fives + other.fives);
  }

  /** Returns the double nearest to the quotient. The divisor must be positive. */
  double roundedQuotient(ExactNumber divisor) {
    return rounded(divisor, false);
  }

  /** As {@link #roundedQuotient}, for its square root. This number must not be negative. */
  double roundedRootOfQuotient(ExactNumber divisor) {
    return rounded(divisor, true);
  }

  /** Streaming checkpoints hold these bytes, so their layout must not change. */
  byte[] toBytes() {
    byte[] bytes = significand.toByteArray();
    return ByteBuffer.allocate(HEADER_BYTES + bytes.length)
        .put(TAG)
        .putShort((short) twos)
        .putShort((short) fives)
        .putShort((short) bytes.length)
        .put(bytes)
        .array();
  }

  static ExactNumber read(ByteBuffer in) {
    if (in.get() != TAG) {
      throw foreignState();
    }
    int twos = in.getShort();
    int fives = in.getShort();
    byte[] bytes = new byte[in.getShort()];
    in.get(bytes);
    return new ExactNumber(new BigInteger(bytes), twos, fives);
  }

  static IllegalArgumentException foreignState() {
    return new IllegalArgumentException(
        "The state of an exact aggregate is corrupt, or is that of another function");
  }

  private BigInteger inUnitsOf(int unitTwos, int unitFives) {
    BigInteger shifted = significand.shiftLeft(twos - unitTwos);
    return fives == unitFives ? shifted : shifted.multiply(FIVE.pow(fives - unitFives));
  }

  private double rounded(ExactNumber divisor, boolean root) {
    if (isZero()) {
      return 0;
    }
    int commonFives = Math.min(fives, divisor.fives);
    BigInteger numerator = inUnitsOf(twos, commonFives).abs();
    BigInteger denominator = divisor.inUnitsOf(divisor.twos, commonFives);
    int bits = root ? 2 * WORKING_BITS : WORKING_BITS;
    int scale = bits + denominator.bitLength() - numerator.bitLength();
    // A root halves the exponent, so that must be even.
    scale += (twos - divisor.twos - scale) & 1;
    int exponent = twos - divisor.twos - scale;

    BigInteger[] division = numerator.shiftLeft(scale).divideAndRemainder(denominator);
    boolean inexact = division[1].signum() != 0 || numerator.getLowestSetBit() < -scale;
    if (root) {
      division = division[0].sqrtAndRemainder();
      inexact |= division[1].signum() != 0;
      exponent /= 2;
    }
    // The last bit is below the rounding point, and only tells a tie from just above one.
    double magnitude = Doubles.nearest(division[0].longValue() | (inexact ? 1 : 0), exponent);
    return significand.signum() < 0 ? -magnitude : magnitude;
  }
}
