package io.tilefold.examples;

import io.tilefold.GroupBy;
import io.tilefold.Op;
import io.tilefold.Stat;
import io.tilefold.View;
import java.io.PrintStream;
import java.util.Locale;

/** TPC-H's query 1: four sums, three means and a count of the items of each flag and status. */
final class PricingSummary {
  static final int GROUPS = 6;

  private static final int LAST_DAY = LineItems.day(1998, 9, 2);

  private final LineItems items;

  PricingSummary(LineItems items) {
    this.items = items;
  }

  /** Returns a row for each group. One pass computes all of it, and rounds each result once. */
  double[][] fold() {
    View keys = View.of(items.flag).times(2).plus(View.of(items.status));
    View quantity = View.of(items.quantity);
    View price = View.of(items.price);
    View discount = View.of(items.discount);
    View net = price.times(discount.negate().plus(1));
    double[][] columns = new double[7][GROUPS];
    long[] counts = new long[GROUPS];
    GroupBy.of(keys.where(View.of(items.shipped).atMost(LAST_DAY)), GROUPS)
        .fold(Op.SUM, quantity, View.of(columns[0]))
        .fold(Op.SUM, price, View.of(columns[1]))
        .fold(Op.SUM, net, View.of(columns[2]))
        .fold(Op.SUM, net.times(View.of(items.tax).plus(1)), View.of(columns[3]))
        .fold(Op.MEAN, quantity, View.of(columns[4]))
        .fold(Op.MEAN, price, View.of(columns[5]))
        .fold(Op.MEAN, discount, View.of(columns[6]))
        .fold(Stat.COUNT, quantity, View.of(counts))
        .run();

    double[][] table = new double[GROUPS][8];
    for (int group = 0; group < GROUPS; group++) {
      for (int column = 0; column < columns.length; column++) {
        table[group][column] = columns[column][group];
      }
      table[group][7] = (double) counts[group];
    }
    return table;
  }

  /** Prints the groups that have items and both times, and returns whether the loop agrees. */
  boolean compare(int runs, PrintStream out) {
    double[][] ours = fold();
    double[][] theirs = loop();
    out.printf(
        Locale.ROOT, "%nTPC-H query 1 on %,d rows, with the median time%n%n", items.price.length);
    out.println(
        "       quantity              price         discounted              taxed"
            + "  mean qty  mean price mean disc      items");
    boolean agree = true;
    for (int group = 0; group < GROUPS; group++) {
      double[] row = ours[group];
      for (int column = 0; column < row.length; column++) {
        // The loop rounds at every item. The means of a group with no items are NaN in both.
        double other = theirs[group][column];
        agree &=
            Double.compare(row[column], other) == 0
                || Math.abs(row[column] - other) <= 1e-9 * other;
      }
      if (row[7] > 0) {
        char flag = LineItems.FLAGS.charAt(group / 2);
        char status = LineItems.STATUSES.charAt(group % 2);
        out.printf(Locale.ROOT, "%c %c %,11.0f", flag, status, row[0]);
        out.printf(Locale.ROOT, " %,18.2f %,18.2f %,18.2f", row[1], row[2], row[3]);
        out.printf(Locale.ROOT, " %9.2f %,11.2f %9.4f %,10.0f%n", row[4], row[5], row[6], row[7]);
      }
    }
    out.printf(Locale.ROOT, "%ntilefold  %7.1f ms%n", Query.medianMillis(this::fold, runs));
    double millis = Query.medianMillis(this::loop, runs);
    out.printf(Locale.ROOT, "Java loop %7.1f ms   %s%n", millis, agree ? "match" : "DIFFER");
    return agree;
  }

  private double[][] loop() {
    double[][] table = new double[GROUPS][8];
    for (int i = 0; i < items.price.length; i++) {
      if (items.shipped[i] <= LAST_DAY) {
        double[] row = table[items.flag[i] * 2 + items.status[i]];
        double net = items.price[i] * (1 - items.discount[i]);
        row[0] += items.quantity[i];
        row[1] += items.price[i];
        row[2] += net;
        row[3] += net * (1 + items.tax[i]);
        row[6] += items.discount[i];
        row[7]++;
      }
    }
    for (double[] row : table) {
      row[4] = row[0] / row[7];
      row[5] = row[1] / row[7];
      row[6] /= row[7];
    }
    return table;
  }
}
