package io.tilefold.bench;

import io.tilefold.Op;
import io.tilefold.View;
import io.tilefold.Stat;
import io.tilefold.Rolling;
import io.tilefold.Scan;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Consumer;
import io.tilefold.bench.Contender.Role;

/** The cases of {@link Rolling} and {@link Scan#linear}. */
final class WindowCases {
  private static final String RUNNING_MEAN = "a loop's running mean";

  private WindowCases() {}

  static void addTo(Catalog catalog) {
    catalog.table("windows");
    for (int width : List.of(20, 1000)) {
      rolling(catalog, "mean", width, c -> Rolling.along(Op.MEAN, c.view, 0, width, View.of(c.out)), "mean(%d");
      rolling(catalog, "minimum", width, c -> Rolling.along(Op.MIN, c.view, 0, width, View.of(c.out)), "min(%d");
      rolling(catalog, "deviation", width, c -> Rolling.along(Stat.DEVIATION, c.view, 0, width, View.of(c.out)), "std(%d, ddof=0");
    }
    linear(catalog, "256 rows of 4,096", n -> Data.rows(n, 4096), 1);
    linear(catalog, "256 columns of 4,096", n -> Data.rows(n, 256), 0);
    linear(catalog, "one line of #", Data::vector, 0);
  }

  private static void rolling(Catalog catalog, String name, int width, Consumer<Column> call, String polars) {
    catalog.add("rolling " + name + ", #, width " + Catalog.count(width), KeyCases.ROWS, n -> new Column(n).out(n))
        .ours(call, c -> c.out)
        .also(RUNNING_MEAN, name.equals("mean") ? Role.LOOP : Role.LIMIT, c -> runningMean(c.x, width, c.out))
        .polars("s = polars.Series(x); s.rolling_" + polars.replace("%d", "" + width) + ", min_samples=1)");
  }

  private static void linear(Catalog catalog, String name, IntFunction<Data> shape, int axis) {
    catalog.add("linear, " + name, 1 << 20, n -> { Data d = shape.apply(n); return d.operand(n).out(d.rows); })
        .ours(d -> Scan.linear(Scan.Mode.INCLUSIVE, d.yView.reshape(d.xView.shape()), d.xView, axis, d.outView), d -> d.out)
        .loop(d -> axis == 1 || d.columns == 1 ? alongRows(d, axis == 1 ? d.columns : d.rows) : downColumns(d));
  }

  private static double[] runningMean(double[] x, int width, double[] out) {
    double sum = 0;
    for (int i = 0; i < x.length; i++) {
      sum += i < width ? x[i] : x[i] - x[i - width];
      out[i] = sum / Math.min(i + 1, width);
    }
    return out;
  }

  private static float[] alongRows(Data d, int len) {
    for (int start = 0; start < d.x.length; start += len) {
      double h = 0;
      for (int i = start; i < start + len; i++) {
        h = d.y[i] * h + d.x[i];
        d.out[i] = (float) h;
      }
    }
    return d.out;
  }

  private static float[] downColumns(Data d) {
    double[] h = new double[d.columns];
    for (int start = 0; start < d.x.length; start += h.length) {
      for (int j = 0; j < h.length; j++) {
        h[j] = d.y[start + j] * h[j] + d.x[start + j];
        d.out[start + j] = (float) h[j];
      }
    }
    return d.out;
  }
}
