package io.tilefold;

import static java.util.Objects.requireNonNull;

/**
 * A distance between two rows, for {@link Reduce#distances}.
 *
 * <p>Later versions may add constants, so give a {@code switch} on this type a default.
 */
public enum Metric {
  /**
   * The {@linkplain Reduce#dot(float[], float[]) dot product} of the rows' difference with itself,
   * in the output's type. It is never negative.
   */
  SQUARED_EUCLIDEAN,

  /**
   * The number of bits in which two stored rows of one integer type differ, as an {@code int} or a
   * {@code long}.
   */
  HAMMING;

  /** Returns the number by which the native library knows {@code metric}. */
  @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
  static int tag(Metric metric) {
    return requireNonNull(metric, "metric is null").ordinal();
  }
}
