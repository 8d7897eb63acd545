package io.tilefold.bench;

import io.tilefold.Op;
import io.tilefold.View;
import io.tilefold.Stat;
import io.tilefold.GroupBy;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The cases of {@link GroupBy}. Their loops round at each step. */
final class KeyCases {
  static final int ROWS = 10_000_000;
  private static final String FRAME = "f = polars.DataFrame({'k': keys, 'x': x}); c = polars.col('x'); ";

  private KeyCases() {}

  static void addTo(Catalog catalog) {
    catalog.table("keys");
    for (int groups : List.of(100, 100_000)) {
      sums(catalog, Catalog.count(groups) + " groups", ROWS, n -> new Column(n).keyed(groups))
          .polars(FRAME + "f.group_by('k').agg(c.sum(), polars.len()).sort('k')['x']");
    }
    deviations(catalog, 100);
    catalog.add("TPC-H query 1, # rows", ROWS, Items::new).ours(Items::grouped).loop(Items::loop)
        .polars("f = polars.DataFrame(dict(k=flag, s=status, d=day, q=quantity, p=price, r=discount, t=tax)).lazy(); "
            + "c = polars.col; net = c('p') * (1 - c('r')); "
            + "f.filter(c('d') <= 2400).group_by('k', 's').agg(c('q').sum(), c('p').sum(), n=net.sum(), "
            + "g=(net * (1 + c('t'))).sum(), a=c('q').mean(), b=c('p').mean(), r=c('r').mean(), l=polars.len())"
            + ".sort('k', 's').collect()['g']");
    catalog.table("more-keys");
    deviations(catalog, 100_000);
    for (int groups : List.of(1, 1_000_000, ROWS)) {
      sums(catalog, Catalog.count(groups) + " groups", ROWS, n -> new Column(n).keyed(groups));
    }
    sums(catalog, "100 groups", 10 * ROWS, n -> new Column(n).keyed(100));
    sums(catalog, "skewed keys", ROWS, n -> new Column(n).keyed(Inputs.powerLawTargets(n, 100_000), 100_000));
    sums(catalog, "sorted keys", ROWS, n -> new Column(n).keyed(IntStream.range(0, n).map(i -> i / 100).toArray(), n / 100 + 1));
    sums(catalog, "outliers", ROWS, n -> withOutliers(new Column(n).keyed(100)));
    sums(catalog, "600 exponents", ROWS, n -> new Column(Inputs.doubles(n, 600)).keyed(100));
    catalog.add("sum and count by key, #, half absent", ROWS, n -> new Column(n).keyed(100))
        .ours(c -> sumAndCount(c, c.view.where(c.view.lessThan(0.5))));
  }

  private static Case<Column> sums(Catalog catalog, String name, int size, IntFunction<Column> inputs) {
    return catalog.add("sum and count by key, #, " + name, size, inputs).ours(c -> sumAndCount(c, c.view)).loop(KeyCases::sumLoop);
  }

  private static void deviations(Catalog catalog, int groups) {
    catalog.add("deviation by key, #, " + Catalog.count(groups) + " groups", ROWS, n -> new Column(n).keyed(groups))
        .ours(c -> GroupBy.of(View.of(c.keys), c.groups).fold(Stat.DEVIATION, c.view, View.of(c.out)).run(), c -> c.out)
        .loop(KeyCases::deviationLoop)
        .polars(FRAME + "f.group_by('k').agg(c.std(0)).sort('k')['x']");
  }

  private static Column withOutliers(Column c) {
    for (int row = 500; row < c.x.length; row += 1000) {
      c.x[row] = Math.scalb(c.x[row], row % 2000 == 500 ? 300 : -300);
    }
    return c;
  }

  private static double[] sumAndCount(Column c, View values) {
    GroupBy.of(View.of(c.keys), c.groups).fold(Op.SUM, values, View.of(c.out)).fold(Stat.COUNT, values, View.of(c.counts)).run();
    return c.out;
  }

  private static double[] sumLoop(Column c) {
    Arrays.fill(c.out, 0);
    Arrays.fill(c.counts, 0);
    for (int row = 0; row < c.x.length; row++) {
      c.out[c.keys[row]] += c.x[row];
      c.counts[c.keys[row]]++;
    }
    return c.out;
  }

  private static double[] deviationLoop(Column c) {
    double[] means = sumLoop(c).clone();
    Arrays.setAll(means, group -> means[group] / c.counts[group]);
    Arrays.fill(c.out, 0);
    for (int row = 0; row < c.x.length; row++) {
      double distance = c.x[row] - means[c.keys[row]];
      c.out[c.keys[row]] += distance * distance;
    }
    Arrays.setAll(c.out, group -> Math.sqrt(c.out[group] / c.counts[group]));
    return c.out;
  }

  /** Rows like those of TPC-H's {@code lineitem}, in six groups. */
  public static final class Items {
    private static final int LAST_DAY = 2400;
    public final int[] flag;
    public final int[] status;
    public final int[] day;
    public final double[] quantity;
    public final double[] price;
    public final double[] discount;
    public final double[] tax;
    private final double[][] totals = new double[7][6];
    private final int[] counts = new int[6];

    Items(int rows) {
      SplittableRandom random = new SplittableRandom(1);
      flag = random.ints(rows, 0, 3).toArray();
      status = random.ints(rows, 0, 2).toArray();
      day = random.ints(rows, 0, 2450).toArray();
      quantity = random.ints(rows, 1, 51).asDoubleStream().toArray();
      price = random.ints(rows, 90_000, 10_000_000).mapToDouble(cents -> cents / 100.0).toArray();
      discount = random.ints(rows, 0, 11).mapToDouble(percent -> percent / 100.0).toArray();
      tax = random.ints(rows, 0, 9).mapToDouble(percent -> percent / 100.0).toArray();
    }

    double[] grouped() {
      View net = View.of(price).times(View.of(discount).negate().plus(1));
      GroupBy.of(View.of(flag).times(2).plus(View.of(status)).where(View.of(day).atMost(LAST_DAY)), 6)
          .fold(Op.SUM, View.of(quantity), View.of(totals[0]))
          .fold(Op.SUM, View.of(price), View.of(totals[1]))
          .fold(Op.SUM, net, View.of(totals[2]))
          .fold(Op.SUM, net.times(View.of(tax).plus(1)), View.of(totals[3]))
          .fold(Op.MEAN, View.of(quantity), View.of(totals[4]))
          .fold(Op.MEAN, View.of(price), View.of(totals[5]))
          .fold(Op.MEAN, View.of(discount), View.of(totals[6]))
          .fold(Stat.COUNT, View.of(quantity), View.of(counts))
          .run();
      return totals[3];
    }

    double[] loop() {
      double[][] sums = new double[5][6];
      Arrays.fill(counts, 0);
      for (int row = 0; row < day.length; row++) {
        if (day[row] <= LAST_DAY) {
          int group = 2 * flag[row] + status[row];
          double net = price[row] * (1 - discount[row]);
          sums[0][group] += quantity[row];
          sums[1][group] += price[row];
          sums[2][group] += net;
          sums[3][group] += net * (1 + tax[row]);
          sums[4][group] += discount[row];
          counts[group]++;
        }
      }
      return sums[3];
    }
  }
}
