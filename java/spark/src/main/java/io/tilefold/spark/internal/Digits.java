package io.tilefold.spark.internal;

import java.math.BigInteger;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.Decimal;

/**
 * The arithmetic that Spark's generated code calls, on integers that are held as a few longs:
 * digits of 56 bits, lowest first. A digit is signed and has bits to spare, so a carry can wait for
 * the next row, and each digit is a pure function of the old ones and the term.
 */
public final class Digits {
  private static final int BITS = 56;
  private static final long MASK = (1L << BITS) - 1;

  /** One task can add 2^48 terms to a group, which would take it weeks. More would throw. */
  private static final int HEADROOM_BITS = 48;

  private Digits() {}

  /** Returns how many digits hold a sum of terms with magnitudes of so many bits. */
  static int neededFor(int termBits) {
    int belowTop = termBits + HEADROOM_BITS - (Long.SIZE - 1);
    return 1 + (belowTop + BITS - 1) / BITS;
  }

  /** Returns {@code (term * 10^scale)^power}. */
  public static BigInteger unscaledPower(Decimal term, int scale, int power) {
    return term.toJavaBigDecimal().setScale(scale).unscaledValue().pow(power);
  }

  /** Returns a digit of {@code value << shift}. Branches would be mispredicted here. */
  public static long digit(long value, int shift, int index) {
    int lowest = shift / BITS;
    int within = shift - lowest * BITS;
    long low = (value << within) & MASK;
    long high = value >> (BITS - within);
    return (low & onesIfEqual(index, lowest)) + (high & onesIfEqual(index - 1, lowest));
  }

  /** Returns a digit of {@code (value << shift)^2}. */
  public static long digitOfSquare(long value, int shift, int index) {
    long low = value * value;
    long high = Math.multiplyHigh(value, value);
    long middle = (low >>> BITS) | (high << (Long.SIZE - BITS));
    return digit(low & MASK, 2 * shift, index)
        + digit(middle & MASK, 2 * shift, index - 1)
        + digit(high >>> (2 * BITS - Long.SIZE), 2 * shift, index - 2);
  }

  /** Returns a digit of an integer of any size. */
  public static long digitOfLarge(BigInteger value, int index) {
    return value.signum() * (value.abs().shiftRight(index * BITS).longValue() & MASK);
  }

  /** Adds to a digit, which takes the carry of the one below and gives up its own. */
  public static long add(long digit, long below, long addend) {
    return (digit & MASK) + (below >> BITS) + addend;
  }

  /** As {@link #add}, for the digit that keeps its carry. */
  public static long addToTop(long digit, long below, long addend) {
    return Math.addExact(Math.addExact(digit, below >> BITS), addend);
  }

  /** Returns the state of a {@link ScalarAggregate}, for terms in units of {@code 10^-scale}. */
  public static byte[] state(long count, int scale, ArrayData sum, ArrayData squares) {
    return total(count, -scale, -scale, sum, squares).toBytes();
  }

  /**
   * Returns the total of {@code count} terms, in units of {@code 2^twos * 5^fives}. The squares
   * have no digits where the function does not need them.
   */
  static Total total(long count, int twos, int fives, ArrayData sum, ArrayData squares) {
    return new Total(
        count,
        new Sum(new ExactNumber(join(sum), twos, fives)),
        squares.numElements() > 0 ? new ExactNumber(join(squares), 2 * twos, 2 * fives) : null);
  }

  private static BigInteger join(ArrayData digits) {
    byte[] bigEndian = new byte[digits.numElements() * (BITS / Byte.SIZE) + 1];
    int end = bigEndian.length;
    long carry = 0;
    for (int i = 0; i < digits.numElements(); i++) {
      carry = Math.addExact(carry, digits.getLong(i));
      for (int bit = 0; bit < BITS; bit += Byte.SIZE) {
        bigEndian[--end] = (byte) carry;
        carry >>= Byte.SIZE;
      }
    }
    bigEndian[0] = (byte) carry;
    return new BigInteger(bigEndian);
  }

  private static long onesIfEqual(int a, int b) {
    return (Integer.toUnsignedLong(a ^ b) - 1) >> (Long.SIZE - 1);
  }
}
