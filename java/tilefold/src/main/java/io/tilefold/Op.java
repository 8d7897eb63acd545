package io.tilefold;

import static java.util.Objects.requireNonNull;

/**
 * How values are combined. An empty group gives the operation's identity. But in {@link Reduce} and
 * {@link Scan}, a {@link #MIN} or {@link #MAX} into a floating output, of a view with a {@link
 * View#skipNaN} anywhere in it, is NaN where no element is present.
 *
 * <p>Later versions may add constants, so give a {@code switch} on this type a default.
 */
public enum Op {
  /**
   * Addition, in {@linkplain Reduce tile order}. Integers wrap in the output's type. The identity
   * is 0.
   */
  SUM,

  /**
   * Multiplication, in {@linkplain Reduce tile order}. In {@link Reduce} and {@link Scan}, a
   * floating product neither overflows nor underflows on the way. Integers wrap in the output's
   * type. The identity is 1.
   */
  PRODUCT,

  /**
   * The least value, as {@link Math#min(double, double)} has it: NaN wins, and -0.0 is below +0.0.
   * The identity is +∞, an integer type's largest value, or 1 for a mask.
   */
  MIN,

  /**
   * The greatest value, as {@link Math#max(double, double)} has it: NaN wins, and +0.0 is above
   * -0.0. The identity is -∞, an integer type's smallest value, or 0 for a mask.
   */
  MAX,

  /**
   * The sum divided by the count, in {@code double}, then rounded to the output's type, which must
   * be {@code float} or {@code double}. The mean of finite values is finite. The identity is NaN.
   */
  MEAN;

  /** Returns the number by which the native library knows {@code op}. */
  @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
  static int tag(Op op) {
    return requireNonNull(op, "op is null").ordinal();
  }
}
