package io.tilefold.examples;

import io.tilefold.ExactSum;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Tilefold;
import io.tilefold.View;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;

/**
 * Runs TPC-H's query 6 on generated columns, as one derived view and as a Java loop: {@code ./x
 * query}. It asks how much a year's discounts of 5% to 7% on small orders have cost.
 */
public final class Query {
  private static final int FIRST_DAY = day(1994, 1, 1);
  private static final int LAST_DAY = day(1994, 12, 31);
  private static final double LEAST_DISCOUNT = 0.05;
  private static final double MOST_DISCOUNT = 0.07;
  private static final int MOST_ITEMS = 23;

  private final int[] shipped;
  private final int[] quantity;
  private final double[] discount;
  private final double[] price;

  Query(int rows) {
    SplittableRandom random = new SplittableRandom(6);
    shipped = random.ints(rows, day(1992, 1, 2), day(1998, 12, 2)).toArray();
    quantity = random.ints(rows, 1, 51).toArray();
    discount = random.ints(rows, 0, 11).mapToDouble(percent -> percent / 100.0).toArray();
    price =
        Arrays.stream(quantity)
            .mapToDouble(n -> n * random.nextInt(90_000, 210_000) / 100.0)
            .toArray();
  }

  public static void main(String[] args) {
    if (!new Query(6_000_000).compare(31, System.out)) {
      throw new AssertionError("the view and the loop disagree");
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
    out.println(Tilefold.describe());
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
    double result = 0;
    long[] nanos = new long[runs];
    for (int run = 0; run < runs; run++) {
      long start = System.nanoTime();
      result = query.getAsDouble();
      nanos[run] = System.nanoTime() - start;
    }
    Arrays.sort(nanos);
    out.printf(Locale.ROOT, "%-10s %,22.6f %7.1f ms%n", name, result, nanos[runs / 2] / 1e6);
    return result;
  }

  private static int day(int year, int month, int day) {
    return (int) LocalDate.of(year, month, day).toEpochDay();
  }
}
