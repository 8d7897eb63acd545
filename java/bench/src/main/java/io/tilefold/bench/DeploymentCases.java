package io.tilefold.bench;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.View;
import io.tilefold.Stat;
import io.tilefold.Stats;
import io.tilefold.Normalize;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.function.BiConsumer;
import io.tilefold.bench.Contender.Role;
import org.jspecify.annotations.Nullable;

import java.util.concurrent.locks.LockSupport;

/** The cases in a JVM that allocates, in copy mode, in place, and on awkward inputs beside a detour. */
final class DeploymentCases {
  private static final int SIZE = 10_000_000;
  private static final int WIDTH = 1000;
  private static final int PICKS = 2000;
  private static final String GARBAGE = "bench.garbage";
  private static final String APART = "into another array";

  @SuppressWarnings("UnusedVariable") // It keeps the JIT from dropping the allocations.
  private static volatile byte @Nullable [] garbage;

  private DeploymentCases() {}

  static void addTo(Catalog catalog) {
    catalog.table("busy");
    busy(catalog, "sum", Data::vector, d -> Reduce.sum(d.x), DeploymentCases::sum);
    busy(catalog, "sum of a transpose", n -> Data.rows(n, WIDTH), d -> Reduce.whole(Op.SUM, d.xView.transpose()), DeploymentCases::transposedSum);
    busy(catalog, "softmax of columns", n -> Data.rows(n, WIDTH).out(n / WIDTH), d -> { Normalize.softmax(d.xView, 0, d.outView); return d.out; }, DeploymentCases::softmax);
    busy(catalog, "scatter into 10^6", n -> Data.vector(n).into(n / 10), d -> { Arrays.fill(d.out, 0); Scatter.into(Op.SUM, d.xView, d.postView, d.outView); return d.out; }, DeploymentCases::scatter);

    catalog.table("more-in-place");
    inPlace(catalog, "min(x × x × x + x, 1)", (x, out) -> x.times(x).times(x).plus(x).min(1).copyTo(out));
    inPlace(catalog, "softmax of x / t", (x, out) -> Normalize.softmax(x.dividedBy(0.7), 1, out));
    int[] picks = Inputs.targets(PICKS, 4000);
    View kept = View.of(Inputs.mask(PICKS, 50));
    inPlace(catalog, "2,000 masked rows", (x, out) -> flat(x).rows(View.of(picks).times(x.size() / 4000).where(kept)).copyTo(flat(out).range(0, PICKS)));
    catalog.add("a plan of 2,000 edges in place, #", SIZE, n -> Data.vector(n).out(n))
        .prepared(Contender.TILEFOLD, Role.OURS, d -> planned(d, d.xView))
        .prepared(APART, Role.YARDSTICK, d -> planned(d, d.outView));

    catalog.table("more-detours");
    transposed(catalog, "sum", v -> Reduce.whole(Op.SUM, v));
    transposed(catalog, "variance", v -> Stats.whole(Stat.VARIANCE, v));
    View best = View.of(new int[4_000_000]);
    catalog.add("argAlong of 2 × #, half the columns absent", 4_000_000, n -> View.of(Inputs.floats(2 * n)).reshape(2, n).where(View.of(Inputs.mask(n, 50))))
        .ours(v -> Reduce.argAlong(Op.MAX, v, 0, best.range(0, v.size() / 2)), v -> best.range(0, v.size() / 2))
        .also("`top`", Role.OURS, v -> { Reduce.top(Op.MAX, v, 0, best.range(0, v.size() / 2)); return best.range(0, v.size() / 2); });
    catalog.add("product, #", 1 << 20, n -> View.of(Inputs.floats(n)).plus(0.545)).prepared(Contender.TILEFOLD, Role.OURS, v -> stored(v, Op.PRODUCT)).prepared(Contender.PLAIN_SUM, Role.YARDSTICK, v -> stored(v, Op.SUM));
  }

  private static void busy(Catalog catalog, String name, IntFunction<Data> inputs, Function<Data, Object> call, Function<Data, Object> loop) {
    catalog.add(name + ", #", SIZE, n -> { startGarbage(); return inputs.apply(n); })
        .flags("-XX:+UseG1GC", "-Xmx640m")
        .ours(call)
        .oursWith("beside 100 MB/s of garbage", "-D" + GARBAGE + "=true")
        .oursWith("copy mode", "-Dtilefold.access=copy")
        .loop(loop);
  }

  private static void startGarbage() {
    if (System.clearProperty(GARBAGE) != null) {
      Thread thread = new Thread(() -> {
        for (long due = System.nanoTime(); ; due += 1_000_000) {
          for (int i = 0; i < 100; i++) {
            garbage = new byte[1000];
          }
          LockSupport.parkNanos(due - System.nanoTime());
        }
      });
      thread.setDaemon(true);
      thread.start();
    }
  }

  private static void inPlace(Catalog catalog, String name, BiConsumer<View, View> call) {
    catalog.add(name + " in place, #", SIZE, n -> Data.rows(n, WIDTH).out(n / WIDTH))
        .ours(d -> call.accept(d.xView, d.xView), d -> d.x)
        .also(APART, Role.YARDSTICK, d -> { call.accept(d.xView, d.outView); return d.out; });
  }

  private static View flat(View view) {
    return view.reshape(view.size());
  }

  private static Supplier<Object> planned(Data d, View out) {
    ScatterPlan plan = ScatterPlan.of(Inputs.sources(PICKS, d.rows), Inputs.targets(PICKS, d.rows), d.rows, d.rows);
    return () -> { plan.into(Op.MAX, d.xView, out); return out; };
  }

  private static void transposed(Catalog catalog, String name, Function<View, Object> call) {
    catalog.add(name + " of a transpose, # square", 1 << 22, n -> Data.square(n).out((int) Math.sqrt(n)))
        .ours(d -> call.apply(d.xView.transpose()))
        .also("`copyTo`, then the call", Role.OURS, d -> { d.xView.transpose().copyTo(d.outView); return call.apply(d.outView); });
  }

  private static Supplier<Object> stored(View values, Op op) {
    View copy = View.of(new float[(int) values.size()]);
    values.copyTo(copy);
    return () -> Reduce.whole(op, copy);
  }

  private static float sum(Data d) {
    float sum = 0;
    for (float value : d.x) {
      sum += value;
    }
    return sum;
  }

  private static float transposedSum(Data d) {
    float sum = 0;
    for (int column = 0; column < d.columns; column++) {
      for (int i = column; i < d.x.length; i += d.columns) {
        sum += d.x[i];
      }
    }
    return sum;
  }

  private static float[] softmax(Data d) {
    float[] greatest = Arrays.copyOf(d.x, d.columns);
    float[] sums = new float[d.columns];
    for (int start = 0; start < d.x.length; start += d.columns) {
      for (int j = 0; j < d.columns; j++) {
        greatest[j] = Math.max(greatest[j], d.x[start + j]);
      }
    }
    for (int start = 0; start < d.x.length; start += d.columns) {
      for (int j = 0; j < d.columns; j++) {
        d.out[start + j] = (float) Math.exp(d.x[start + j] - greatest[j]);
        sums[j] += d.out[start + j];
      }
    }
    for (int start = 0; start < d.x.length; start += d.columns) {
      for (int j = 0; j < d.columns; j++) {
        d.out[start + j] /= sums[j];
      }
    }
    return d.out;
  }

  private static float[] scatter(Data d) {
    Arrays.fill(d.out, 0);
    for (int i = 0; i < d.x.length; i++) {
      d.out[d.post[i]] += d.x[i];
    }
    return d.out;
  }
}
