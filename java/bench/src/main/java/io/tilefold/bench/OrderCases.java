package io.tilefold.bench;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.View;
import io.tilefold.Stats;
import io.tilefold.Sort;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import java.util.function.IntBinaryOperator;

/** The cases of sorts, searches, quantiles and histograms, on doubles. */
final class OrderCases {
  private static final int ROWS = KeyCases.ROWS;
  private static final int BINS = 100;
  private static final double[] QUARTILES = {0.25, 0.5, 0.75};
  private static final String SERIES = "s = polars.Series(x); ";

  private OrderCases() {}

  static void addTo(Catalog catalog) {
    catalog.table("order");
    sort(catalog, "", n -> new Column(n).out(n)).loop(c -> sorted(c.x, c.out, c.x.length)).numpy("np.sort(x)").polars(SERIES + "s.sort()");
    arg(catalog, "", n -> new Column(n).out(n)).numpy("np.argsort(x)").polars(SERIES + "s.arg_sort()");
    quartiles(catalog, "", Column::new).loop(c -> quantiles(c.x, c.x.length, QUARTILES, c.out))
        .numpy("np.quantile(x, [0.25, 0.5, 0.75])")
        .polars("f = polars.DataFrame({'x': x}); f.select(polars.col('x').quantile(q, 'linear').alias(str(q)) for q in (0.25, 0.5, 0.75))");
    catalog.add("medians of segments of 1,000, #", ROWS, n -> segments(n, 1000, 1))
        .ours(c -> Stats.quantiles(new double[] {0.5}, c.view, View.of(c.keys), View.of(c.out)), c -> c.out)
        .loop(c -> quantiles(c.x, 1000, new double[] {0.5}, c.out))
        .numpy("np.median(x.reshape(-1, 1000), 1)")
        .polars("f = polars.DataFrame({'k': np.arange(len(x)) // 1000, 'x': x}).set_sorted('k'); f.group_by('k', maintain_order=True).median()['x']");
    View edges = View.of(IntStream.rangeClosed(0, BINS).mapToDouble(i -> i / (double) BINS).toArray());
    catalog.add("histogram, #, 100 bins", ROWS, n -> new Column(n).out(BINS))
        .ours(c -> Stats.histogram(c.view, edges, View.of(c.counts)), c -> c.counts)
        .loop(OrderCases::histogram)
        .numpy("np.histogram(x, 100, (0, 1))[0]");

    catalog.table("more-order");
    pattern(catalog, "sorted", (i, n) -> i);
    pattern(catalog, "reversed", (i, n) -> n - i);
    pattern(catalog, "constant", (i, n) -> 1);
    pattern(catalog, "8 values", (i, n) -> (i * 0x9E3779B9) >>> 29);
    pattern(catalog, "organ pipe", (i, n) -> Math.min(i, n - i));
    for (int len : List.of(8, 1000)) {
      catalog.add("sort, #, lines of " + len, ROWS, n -> new Column(n / len * len).out(n / len * len))
          .ours(c -> Sort.along(Sort.Order.ASCENDING, c.view.reshape(c.x.length / len, len), 1, View.of(c.out)), c -> c.out)
          .loop(c -> sorted(c.x, c.out, len));
    }
    catalog.add("sort, #, 1,000 columns", ROWS, n -> new Column(n / 1000 * 1000).out(n / 1000 * 1000))
        .ours(c -> Sort.along(Sort.Order.ASCENDING, c.view.reshape(c.x.length / 1000, 1000), 0, View.of(c.out)), c -> c.out)
        .numpy("np.sort(x.reshape(-1, 1000), 0)");
    double[] percentiles = IntStream.range(1, 100).mapToDouble(i -> i / 100.0).toArray();
    catalog.add("percentiles, #", ROWS, n -> new Column(n).out(99)).ours(c -> Stats.quantiles(percentiles, c.view, new int[] {0}, View.of(c.out)), c -> c.out);
    catalog.add("top 2 of segments of 100, #", ROWS, n -> segments(n, 100, 2)).ours(c -> Reduce.top(Op.MAX, c.view, View.of(c.keys), View.of(c.counts)), c -> c.counts);
    double[] steps = IntStream.range(0, 1 << 16).mapToDouble(i -> i / 65536.0).toArray();
    catalog.add("search, # among 2^16", 1 << 20, n -> new Column(n).out(n))
        .ours(c -> Sort.search(Sort.Side.LEFT, View.of(steps), c.view, View.of(c.counts)), c -> c.counts)
        .numpy("s = np.arange(65536) / 65536; np.searchsorted(s, x)");
  }

  private static void pattern(Catalog catalog, String name, IntBinaryOperator value) {
    IntFunction<Column> inputs = n -> new Column(IntStream.range(0, n).mapToDouble(i -> value.applyAsInt(i, n)).toArray()).out(n);
    sort(catalog, ", " + name, inputs);
    arg(catalog, ", " + name, inputs);
    quartiles(catalog, ", " + name, inputs);
  }

  private static Case<Column> sort(Catalog catalog, String name, IntFunction<Column> inputs) {
    return catalog.add("sort, #" + name, ROWS, inputs).ours(c -> Sort.along(Sort.Order.ASCENDING, c.view, 0, View.of(c.out)), c -> c.out);
  }

  private static Case<Column> arg(Catalog catalog, String name, IntFunction<Column> inputs) {
    return catalog.add("`Sort.arg`, #" + name, ROWS, inputs).ours(c -> Sort.arg(Sort.Order.ASCENDING, c.view, 0, View.of(c.counts)), c -> c.counts);
  }

  private static Case<Column> quartiles(Catalog catalog, String name, IntFunction<Column> inputs) {
    return catalog.add("quartiles, #" + name, ROWS, n -> inputs.apply(n).out(QUARTILES.length))
        .ours(c -> Stats.quantiles(QUARTILES, c.view, new int[] {0}, View.of(c.out)), c -> c.out);
  }

  /** The keys are the offsets. */
  private static Column segments(int size, int len, int results) {
    int count = size / len;
    return new Column(count * len).keyed(IntStream.rangeClosed(0, count).map(s -> s * len).toArray(), count * results);
  }

  private static double[] sorted(double[] x, double[] out, int len) {
    System.arraycopy(x, 0, out, 0, x.length);
    for (int start = 0; start < x.length; start += len) {
      Arrays.sort(out, start, start + len);
    }
    return out;
  }

  private static double[] quantiles(double[] x, int len, double[] q, double[] out) {
    double[] sorted = sorted(x, new double[x.length], len);
    for (int i = 0; i < out.length; i++) {
      double place = q[i % q.length] * (len - 1);
      int low = i / q.length * len + (int) place;
      out[i] = sorted[low] + place % 1 * (sorted[low + 1] - sorted[low]);
    }
    return out;
  }

  private static int[] histogram(Column c) {
    Arrays.fill(c.counts, 0);
    for (double value : c.x) {
      if (value >= 0 && value <= 1) {
        c.counts[Math.min((int) (value * BINS), BINS - 1)]++;
      }
    }
    return c.counts;
  }
}
