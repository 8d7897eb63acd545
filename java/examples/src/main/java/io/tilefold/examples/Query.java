package io.tilefold.examples;

import static io.tilefold.examples.LineItems.day;

import io.tilefold.ExactSum;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Tilefold;
import io.tilefold.View;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;

/**
 * Runs two of TPC-H's queries on generated columns, each beside a Java loop: {@code ./x query}.
 *
 * <p>Query 1 is {@link PricingSummary}. Query 6 is one derived view. It asks how much a year's
 * discounts of 5% to 7% on small orders have cost.
 */
public final class Query {
  private static final int RUNS = 31;
  private static final int FIRST_DAY = day(1994, 1, 1);
  private static final int LAST_DAY = day(1994, 12, 31);
  private static final double LEAST_DISCOUNT = 0.05;
  private static final double MOST_DISCOUNT = 0.07;
  private static final int MOST_ITEMS = 23;

  /** Written by each timed run, so that the compiler can't drop the work. */
  static volatile Object lastResult = "";

  private final int[] shipped;
  private final int[] quantity;
  private final double[] discount;
  private final double[] price;

  Query(LineItems items) {
    shipped = items.shipped;
    quantity = items.quantity;
    discount = items.discount;
    price = items.price;
  }

  public static void main(String[] args) {
    LineItems items = new LineItems(6_000_000);
    System.out.println(Tilefold.describe());
    if (!new PricingSummary(items).compare(RUNS, System.out)
        || !new Query(items).compare(RUNS, System.out)) {
      throw new AssertionError("tilefold and the loop disagree");
    }
  }

  /** The whole query. Nothing is computed until a call reads it, and no column is ever built. */
  View revenue() {
    View rate = View.of(discount);
    return View.of(price)
        .times(rate)
        .where(View.of(shipped).between(FIRST_DAY, LAST_DAY))
        .where(rate.between(LEAST_DISCOUNT, MOST_DISCOUNT))
        .where(View.of(quantity).between(0, MOST_ITEMS));
  }

  /** Prints both results and their times, and returns whether the two agree. */
  boolean compare(int runs, PrintStream out) {
    out.printf(Locale.ROOT, "%nTPC-H query 6 on %,d rows, with the median time%n%n", price.length);
    double ours = show("tilefold", () -> Reduce.whole(Op.SUM, revenue()).doubleValue(), runs, out);
    double theirs = show("Java loop", this::loop, runs, out);

    // The two add in different orders, so only their exact sums can be equal to the last bit.
    BigDecimal exact = BigDecimal.ZERO;
    for (int i = 0; i < price.length; i++) {
      exact = matches(i) ? exact.add(new BigDecimal(price[i] * discount[i])) : exact;
    }
    boolean agree =
        exact.compareTo(new ExactSum().add(revenue()).toBigDecimal()) == 0
            && Math.abs(ours - theirs) <= 1e-10 * theirs;
    out.printf(Locale.ROOT, "%-10s %,22.6f   %s%n", "exact", exact, agree ? "match" : "DIFFER");
    return agree;
  }

  private double loop() {
    double revenue = 0;
    for (int i = 0; i < price.length; i++) {
      if (matches(i)) {
        revenue += price[i] * discount[i];
      }
    }
    return revenue;
  }

  private boolean matches(int i) {
    return shipped[i] >= FIRST_DAY
        && shipped[i] <= LAST_DAY
        && discount[i] >= LEAST_DISCOUNT
        && discount[i] <= MOST_DISCOUNT
        && quantity[i] <= MOST_ITEMS;
  }

  private static double show(String name, DoubleSupplier query, int runs, PrintStream out) {
    double result = query.getAsDouble();
    double millis = medianMillis(query::getAsDouble, runs);
    out.printf(Locale.ROOT, "%-10s %,22.6f %7.1f ms%n", name, result, millis);
    return result;
  }

  static double medianMillis(Supplier<?> query, int runs) {
    long[] nanos = new long[runs];
    for (int run = 0; run < runs; run++) {
      long start = System.nanoTime();
      lastResult = query.get();
      nanos[run] = System.nanoTime() - start;
    }
    Arrays.sort(nanos);
    return nanos[runs / 2] / 1e6;
  }
}
