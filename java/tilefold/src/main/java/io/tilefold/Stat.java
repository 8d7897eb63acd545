package io.tilefold;

import static java.util.Objects.requireNonNull;

/**
 * A statistic of the elements of a group that are present, for {@link Stats}.
 *
 * <p>Later versions may add constants, so give a {@code switch} on this type a default.
 */
public enum Stat {
  /** Their number. A NaN counts, unless {@link View#skipNaN} made it absent. */
  COUNT,

  /**
   * The mean of the squared distances from the mean. This is the population's variance: NumPy's
   * default, and not PyTorch's. It is exactly 0 for equal values, and NaN for a group that is empty
   * or has a value that is not finite.
   */
  VARIANCE,

  /** As {@link #VARIANCE}, but divided by one less than the count, and so NaN for one value. */
  SAMPLE_VARIANCE,

  /** The square root of {@link #VARIANCE}, even where that itself would overflow. */
  DEVIATION,

  /** The square root of {@link #SAMPLE_VARIANCE}. */
  SAMPLE_DEVIATION,

  /** The Euclidean norm: the square root of the sum of squares. It is 0 for an empty group. */
  NORM,

  /** The logarithm of the sum of exponentials. It is -∞ for an empty group, and -∞ adds nothing. */
  LOG_SUM_EXP;

  /** Returns the number by which the native library knows {@code stat}. */
  @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
  static int tag(Stat stat) {
    return requireNonNull(stat, "stat is null").ordinal();
  }

  /** Returns the number of {@code stat} for a call that takes an {@link Op} too. */
  static int aggregate(Stat stat) {
    return 16 + tag(stat);
  }
}
