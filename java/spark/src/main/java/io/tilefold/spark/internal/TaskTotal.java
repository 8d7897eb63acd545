package io.tilefold.spark.internal;

import io.tilefold.ExactSum;
import io.tilefold.Tilefold;
import io.tilefold.View;
import java.io.Serializable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The sum of a whole partition, which gathers doubles in batches for the native kernel. It lies in
 * the plan, outside the rows. Each attempt at a task deserializes its own plan, and so its own
 * total.
 */
public final class TaskTotal implements Serializable {
  private static final long serialVersionUID = 1;

  private static final int FIRST_BATCH = 16;
  private static final int FULL_BATCH = 4096;

  /**
   * Tells one operator's totals apart, so that Spark does not take two for a common subexpression.
   * Comparing identities would also do that, but stop it from reusing equal stages.
   */
  private final int slot;

  private ExactSum sum = new ExactSum();

  /** The number of terms in {@link #sum}. */
  private long summed;

  /** Starts empty and grows, since it travels to the executors with the plan. */
  private double[] batch = {};

  private int batched;

  TaskTotal(int slot) {
    this.slot = slot;
  }

  /**
   * Adds a float or a double. This is static, as a {@link Call} needs.
   *
   * @param total where to add it
   * @param term the value
   * @return true, for Spark to count
   */
  public static boolean add(TaskTotal total, double term) {
    if (total.batched == total.batch.length) {
      total.makeRoom();
    }
    total.batch[total.batched++] = term;
    return true;
  }

  /**
   * Empties a total.
   *
   * @param total the total
   * @param expectedCount how many terms Spark counted. It would differ if Spark called {@link #add}
   *     twice for a row, or on another copy of the total, and that must not pass as a wrong sum
   * @return what it held, as the state of a {@link ScalarAggregate}
   */
  public static byte[] take(TaskTotal total, long expectedCount) {
    total.addBatch();
    if (total.summed != expectedCount) {
      throw new IllegalStateException(
          String.format(
              "tilefold-spark added %s terms where Spark counted %s. Please report this, and set"
                  + " %s=false meanwhile",
              total.summed, expectedCount, FusedSumStrategy.SETTING));
    }
    byte[] state = new Total(total.summed, new Sum(total.sum), null).toBytes();
    total.sum = new ExactSum();
    total.summed = 0;
    return state;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TaskTotal && slot == ((TaskTotal) other).slot;
  }

  @Override
  public int hashCode() {
    return slot;
  }

  @Override
  public String toString() {
    return "exact_total";
  }

  private void makeRoom() {
    if (batch.length < FULL_BATCH) {
      batch = Arrays.copyOf(batch, Math.max(FIRST_BATCH, 2 * batch.length));
    } else {
      addBatch();
    }
  }

  /** An executor that cannot load the native library gets the same sum, more slowly. */
  private void addBatch() {
    if (batched == FULL_BATCH && Tilefold.isAvailable()) {
      sum.add(View.of(batch));
    } else {
      for (int i = 0; i < batched; i++) {
        sum.add(batch[i]);
      }
    }
    summed += batched;
    batched = 0;
  }
}
