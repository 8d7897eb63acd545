package io.tilefold.spark.internal;

import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;

/**
 * The arithmetic that Spark's generated code calls for a {@link FloatSum}.
 *
 * <p>A window is a range of 64 exponents, within which doubles are integers of a few {@link
 * Digits}. Wider windows would leave fewer terms outside, but each further digit slows every row. A
 * group takes the window around its first finite term that is not zero. Terms outside it, NaN and
 * the infinities are strays, and go to a {@link Shelf}.
 *
 * <p>Each field of a buffer and each common subexpression costs time, so two longs hold a window in
 * their low bits and a number above it. A group's <i>tally</i> counts the terms that are not
 * strays. A term's <i>place</i> tells how far its exponent lies above the window's start.
 */
public final class Windows {
  private static final int EXPONENTS = 64;

  /** The bits of a double's magnitude, as an integer of its window. */
  static final int TERM_BITS = Doubles.PRECISION + EXPONENTS - 1;

  /** A window is named by its lowest exponent less this, which is far below every double's. */
  private static final int ORIGIN = -2048;

  private static final int WINDOW_BITS = 12;
  private static final long WINDOW_MASK = (1 << WINDOW_BITS) - 1;
  private static final long NONE = 0;

  /** Windows start this far apart, so that the spills of one group mostly agree on theirs. */
  private static final int STEP = EXPONENTS / 2;

  /** At least this many exponents lie on either side of the first term. */
  private static final int MARGIN = STEP / 2;

  /** Holds the magnitudes from 2^-24 up to 2^40. */
  private static final int MIDDLE = Doubles.exponent(0x1p-24) - ORIGIN;

  /** Ends just below the exponent of NaN and the infinities. */
  private static final int HIGHEST = Doubles.exponent(Double.NaN) - ORIGIN - EXPONENTS;

  private Windows() {}

  /** Returns the term's place, in the window that it chooses if the group has none. */
  public static long place(long tally, double term) {
    long window = windowOf(tally) == NONE ? around(term) : windowOf(tally);
    return ((Doubles.exponent(term) - ORIGIN - window) << WINDOW_BITS) | window;
  }

  /** Returns a group's tally after the term, which is zero where it stands for a null. */
  public static long tally(long tally, boolean isNull, double term, long place) {
    long counted = (isNull ? 0L : 1L) - (isStray(term, place) ? 1L : 0L);
    return (tally | windowOf(place)) + (counted << WINDOW_BITS);
  }

  /** Returns a digit of the term, or zero for a stray. */
  public static long digit(double term, long place, int index) {
    return Digits.digit(significand(term, place), shift(place), index);
  }

  /** As {@link #digit}, for the term's square. */
  public static long digitOfSquare(double term, long place, int index) {
    return Digits.digitOfSquare(significand(term, place), shift(place), index);
  }

  /** Adds the term to the group's strays if it is one, and returns their handle. */
  public static long addIfStray(Shelf<Total> shelf, long strays, double term, long place) {
    return isStray(term, place)
        ? Shelf.addRow(shelf, strays, new GenericInternalRow(new Object[] {term}))
        : strays;
  }

  /** Tells whether the digits beside two tallies are in different units. */
  public static boolean differ(long tally, long other) {
    return windowOf(tally) != NONE && windowOf(other) != NONE && windowOf(tally ^ other) != 0;
  }

  /** Adds two tallies that don't {@link #differ}. */
  public static long mergeTallies(long tally, long other) {
    return (tally | windowOf(other)) + (other & ~WINDOW_MASK);
  }

  /** Returns a buffer's sums, with its strays, as the state of a {@link ScalarAggregate}. */
  public static byte[] state(
      Shelf<Total> shelf, long strays, long tally, ArrayData sum, ArrayData squares) {
    int exponent = (int) windowOf(tally) + ORIGIN;
    Total inside = Digits.total(tally >> WINDOW_BITS, exponent, 0, sum, squares);
    return (strays == Shelf.EMPTY ? inside : inside.merge(shelf.get(strays))).toBytes();
  }

  private static long windowOf(long tallyOrPlace) {
    return tallyOrPlace & WINDOW_MASK;
  }

  /** Returns zero for a stray. A branch would be mispredicted where many terms are zero or null. */
  private static long significand(double term, long place) {
    long onesIfInside = (~place & (place - (EXPONENTS << WINDOW_BITS))) >> (Long.SIZE - 1);
    return Doubles.significand(term) & onesIfInside;
  }

  private static int shift(long place) {
    return (int) (place >> WINDOW_BITS) & (EXPONENTS - 1);
  }

  private static boolean isStray(double term, long place) {
    return significand(term, place) != Doubles.significand(term);
  }

  private static long around(double term) {
    if (!Double.isFinite(term) || Doubles.significand(term) == 0) {
      return NONE;
    }
    int start = Doubles.exponent(term) - ORIGIN - MARGIN;
    return Math.min(start - Math.floorMod(start - MIDDLE, STEP), HIGHEST);
  }
}
