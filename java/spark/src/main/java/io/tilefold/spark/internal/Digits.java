package io.tilefold.spark.internal;

import io.tilefold.ExactSum;
import java.math.BigInteger;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.Decimal;

/**
 * The arithmetic that Spark's generated code calls, on integers that are held as a few longs:
 * digits of 56 bits, lowest first. A digit is signed and has bits to spare, so a carry can wait for
 * the next row, and each digit is a pure function of the old ones and the term.
 *
 * <p>The doubles are cut into windows of 64 exponents, and within one they are such integers. The
 * middle window holds zero, and the magnitudes from 2^-24 up to 2^40. Wider windows would part
 * fewer groups, but each further digit slows every row.
 */
public final class Digits {
  private static final int WINDOW_EXPONENTS = 64;

  /** The bits of a double's magnitude, as an integer of its window. */
  static final int WINDOW_BITS = Doubles.PRECISION + WINDOW_EXPONENTS - 1;

  private static final int MIDDLE_WINDOW = Doubles.exponent(0x1p-24);
  private static final int NAN_WINDOW = Integer.MAX_VALUE;
  private static final int POSITIVE_INFINITY_WINDOW = NAN_WINDOW - 1;
  private static final int NEGATIVE_INFINITY_WINDOW = NAN_WINDOW - 2;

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

  /** Returns the exponent of the lowest bit of the term's window, or a mark if it is not finite. */
  public static int window(double term) {
    if (Double.isFinite(term)) {
      return significand(term) == 0 ? MIDDLE_WINDOW : Doubles.exponent(term) - shift(term);
    }
    if (Double.isNaN(term)) {
      return NAN_WINDOW;
    }
    return term > 0 ? POSITIVE_INFINITY_WINDOW : NEGATIVE_INFINITY_WINDOW;
  }

  /** A finite term is {@code significand * 2^(window + shift)}. */
  public static long significand(double term) {
    return Doubles.significand(term);
  }

  /** See {@link #significand}. */
  public static int shift(double term) {
    return (Doubles.exponent(term) - MIDDLE_WINDOW) & (WINDOW_EXPONENTS - 1);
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

  /**
   * Returns the state of a {@link ScalarAggregate} for {@code count} terms, in units of {@code
   * 2^window / 10^scale}. The squares have no digits where the function does not need them.
   */
  public static byte[] state(long count, int window, int scale, ArrayData sum, ArrayData squares) {
    boolean hasSquares = squares.numElements() > 0;
    if (window >= NEGATIVE_INFINITY_WINDOW) {
      Sum nonFinite = new Sum(new ExactSum().add(nonFiniteOf(window)));
      return new Total(count, nonFinite, hasSquares ? ExactNumber.ZERO : null).toBytes();
    }
    int twos = window - scale;
    return new Total(
            count,
            new Sum(new ExactNumber(join(sum), twos, -scale)),
            hasSquares ? new ExactNumber(join(squares), 2 * twos, -2 * scale) : null)
        .toBytes();
  }

  private static double nonFiniteOf(int window) {
    if (window == NAN_WINDOW) {
      return Double.NaN;
    }
    return window == POSITIVE_INFINITY_WINDOW ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY;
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
