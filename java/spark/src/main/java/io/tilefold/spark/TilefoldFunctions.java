package io.tilefold.spark;

import io.tilefold.spark.internal.ExactFunction;
import io.tilefold.spark.internal.FusedSumStrategy;
import java.util.Objects;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;

/**
 * Aggregate functions that add without rounding, and round the result once. They give the same bits
 * for any partitioning and order of the rows, with or without {@code GROUP BY}, and over windows.
 *
 * <p>They take floats, doubles, decimals and integers, and refuse other types when the query is
 * analyzed. Nulls are skipped, and a group of nothing but nulls gives null.
 */
public final class TilefoldFunctions {
  private TilefoldFunctions() {}

  /**
   * Makes {@code exact_sum(x)}, {@code exact_avg(x)}, {@code exact_variance(x)}, {@code
   * exact_stddev(x)} and {@code exact_vector_sum(array)} available to SQL. Calling it again is
   * harmless. The methods that return a {@link Column} do not need it.
   *
   * @param spark the session to register them in
   */
  public static void register(SparkSession spark) {
    Objects.requireNonNull(spark, "spark is null");
    for (ExactFunction function : ExactFunction.values()) {
      function.registerIn(spark);
    }
    FusedSumStrategy.installIn(spark);
  }

  /**
   * Returns the true sum of a group, rounded once.
   *
   * @param x a column of numbers
   * @return an aggregate column of doubles
   */
  public static Column exactSum(Column x) {
    return column(ExactFunction.EXACT_SUM, Objects.requireNonNull(x, "x is null"));
  }

  /**
   * Returns the true mean of a group, rounded once.
   *
   * @param x a column of numbers
   * @return an aggregate column of doubles
   */
  public static Column exactAvg(Column x) {
    return column(ExactFunction.EXACT_AVG, Objects.requireNonNull(x, "x is null"));
  }

  /**
   * Returns the true sample variance of a group, rounded once. It is null for fewer than two
   * values, and otherwise NaN if one of them is NaN or infinite.
   *
   * @param x a column of numbers
   * @return an aggregate column of doubles
   */
  public static Column exactVariance(Column x) {
    return column(ExactFunction.EXACT_VARIANCE, Objects.requireNonNull(x, "x is null"));
  }

  /**
   * Returns the square root of a group's true sample variance, rounded once. So it can be finite
   * where {@link #exactVariance} overflows. It is null or NaN where that is.
   *
   * @param x a column of numbers
   * @return an aggregate column of doubles
   */
  public static Column exactStddev(Column x) {
    return column(ExactFunction.EXACT_STDDEV, Objects.requireNonNull(x, "x is null"));
  }

  /**
   * Returns the element-wise sum of a group's arrays, each element rounded once. A position that is
   * null in every array gives null. The query fails if two arrays of a group differ in length.
   *
   * @param array a column of arrays of numbers
   * @return an aggregate column of arrays of doubles
   */
  public static Column exactVectorSum(Column array) {
    return column(ExactFunction.EXACT_VECTOR_SUM, Objects.requireNonNull(array, "array is null"));
  }

  private static Column column(ExactFunction function, Column argument) {
    // A column belongs to no session. One that misses the strategy gets the same result, slower.
    if (SparkSession.getActiveSession().isDefined()) {
      FusedSumStrategy.installIn(SparkSession.active());
    }
    return function.column(argument);
  }
}
