package io.tilefold.outside.programs;

import io.tilefold.Compact;
import io.tilefold.GroupBy;
import io.tilefold.Metric;
import io.tilefold.Normalize;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Rolling;
import io.tilefold.Scan;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import io.tilefold.Sort;
import io.tilefold.Stat;
import io.tilefold.Stats;
import io.tilefold.Tilefold;
import io.tilefold.View;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Runs each kind of operation, on enough data to start the workers, and prints the results. */
public final class Fingerprint implements Supplier<String> {
  private static final int ROWS = 1031;
  private static final int COLUMNS = 1021;
  private static final int SIZE = ROWS * COLUMNS;

  /** Enough for the workers where each element takes more work. */
  private static final int SOME = 40_000;

  private final float[] floats = new float[SIZE];
  private final double[] doubles = new double[SIZE];
  private final int[] slots = new int[SIZE];
  private final byte[] bytes = new byte[SIZE];
  private final boolean[] keep = new boolean[SIZE];

  public Fingerprint() {
    Random random = new Random(1);
    for (int i = 0; i < SIZE; i++) {
      int bits = random.nextInt();
      floats[i] = bits / 3e5f;
      doubles[i] = bits / 7e9;
      slots[i] = (bits >>> 8) % ROWS;
      bytes[i] = (byte) bits;
      keep[i] = (bits & 16) != 0;
    }
  }

  public static void main(String[] args) {
    System.out.println(Tilefold.describe());
    System.out.println(new Fingerprint().get());
  }

  @Override
  public String get() {
    List<Object> results = new ArrayList<>();
    results.addAll(
        List.of(Reduce.sum(floats), Reduce.sum(doubles), Reduce.sum(slots), Reduce.sum(bytes)));
    results.addAll(List.of(Reduce.wideSum(floats), Reduce.wideSum(bytes), Reduce.sum(keep)));
    results.addAll(List.of(Reduce.min(floats), Reduce.max(doubles), Reduce.argMax(floats)));
    results.addAll(List.of(Reduce.exactSum(floats), Reduce.exactSum(doubles)));
    float[] subnormals = new float[1000];
    Arrays.fill(subnormals, Float.MIN_VALUE);
    results.add(Reduce.sum(subnormals));

    float[] columns = new float[COLUMNS];
    Reduce.along(Op.SUM, View.of(floats).reshape(ROWS, COLUMNS), new int[] {0}, View.of(columns));
    results.add(Arrays.hashCode(columns));

    float[] out = new float[SIZE];
    results.addAll(List.of(Scan.inclusive(floats, out), Arrays.hashCode(out)));
    results.addAll(List.of(Compact.filter(floats, keep, out), Arrays.hashCode(out)));
    int[] ints = new int[SIZE];
    results.addAll(List.of(Scan.exclusive(slots, ints), Arrays.hashCode(ints)));
    byte[] kept = new byte[SIZE];
    results.addAll(List.of(Compact.filter(bytes, keep, kept), Arrays.hashCode(kept)));

    View logits = View.of(floats).reshape(ROWS, COLUMNS).range(0, 100).times(0.01);
    for (Stat stat : List.of(Stat.VARIANCE, Stat.LOG_SUM_EXP)) {
      Stats.along(stat, logits, new int[] {0}, View.of(columns));
      results.addAll(List.of(Arrays.hashCode(columns), Stats.whole(stat, logits.as(double.class))));
    }
    Normalize.softmax(logits, 1, View.of(out).range(0, logits.size()));
    Normalize.layerNorm(logits, 1e-5, View.of(out).range(SIZE - logits.size(), SIZE));
    Reduce.top(Op.MAX, View.of(floats), 0, View.of(ints).range(0, 50));
    results.addAll(List.of(Arrays.hashCode(out), Arrays.hashCode(ints)));

    results.add(Arrays.hashCode(Scatter.sum(floats, slots, ROWS)));
    int[] edges = Arrays.copyOf(slots, 50_000);
    try (ScatterPlan plan = ScatterPlan.of(edges, edges, SIZE, SIZE)) {
      plan.into(Op.SUM, View.of(floats), View.of(out));
      results.add(Arrays.hashCode(out));
    }

    addFunctions(results);
    addProducts(results);
    addFoldsByKey(results);
    addOrder(results);
    addWindows(results);

    // Throwing from the library is the one place where it looks up Java classes.
    try {
      results.add(Scatter.count(new int[] {-1}, 1).length);
    } catch (IndexOutOfBoundsException e) {
      results.add(e.getMessage());
    }
    return results.toString();
  }

  private void addFunctions(List<Object> results) {
    for (View x : List.of(some(floats).times(0.01), some(doubles).times(100))) {
      View size = x.abs();
      for (View y :
          List.of(
              x.exp(),
              size.log(),
              size.sqrt(),
              x.tanh(),
              x.sigmoid(),
              x.erf(),
              x.gelu(),
              x.rint())) {
        results.add(hash(5000, y.range(0, 5000)::copyTo));
      }
    }
  }

  private void addProducts(List<Object> results) {
    int n = 70;
    addProducts(results, View.of(floats), Metric.SQUARED_EUCLIDEAN, View.of(new float[n * n]), n);
    addProducts(results, View.of(doubles), Metric.SQUARED_EUCLIDEAN, View.of(new double[n * n]), n);
    for (Metric metric : Metric.values()) {
      addProducts(results, View.of(bytes), metric, View.of(new int[n * n]), n);
    }
  }

  private static void addProducts(List<Object> results, View all, Metric metric, View out, int n) {
    View matrix = all.reshape(ROWS, COLUMNS).range(0, n).range(1, 0, 300);
    for (int m : new int[] {1, n}) {
      View part = out.range(0, (long) m * n);
      Reduce.matMul(matrix.range(0, m), matrix.transpose(), part);
      results.add(hash(m * n, part::copyTo));
      Reduce.distances(metric, matrix.range(0, m), matrix, part);
      results.add(hash(m * n, part::copyTo));
    }
  }

  private void addFoldsByKey(List<Object> results) {
    double[][] folds = new double[4][ROWS];
    GroupBy.of(some(slots).where(View.of(keep).range(0, SOME)), ROWS)
        .fold(Op.SUM, some(doubles), View.of(folds[0]))
        .fold(Op.MEAN, some(floats), View.of(folds[1]))
        .fold(Op.MIN, some(floats), View.of(folds[2]))
        .fold(Stat.DEVIATION, some(doubles), View.of(folds[3]))
        .run();
    results.add(Arrays.deepHashCode(folds));
  }

  private void addOrder(List<Object> results) {
    View sorted = View.of(new float[SOME]);
    Sort.along(Sort.Order.ASCENDING, some(floats), 0, sorted);
    results.add(hash(SOME, sorted::copyTo));
    View offsets = View.of(new int[] {0, 3, 100, SOME});
    int[][] found = {new int[SOME], new int[SOME], new int[99], new int[15]};
    Sort.arg(Sort.Order.DESCENDING, some(slots), 0, View.of(found[0]));
    Sort.search(Sort.Side.RIGHT, sorted, some(slots), View.of(found[1]));
    View edges = sorted.strided(0, new int[] {100}, new int[] {SOME / 100});
    Stats.histogram(some(slots), edges, View.of(found[2]));
    Reduce.top(Op.MIN, some(doubles), offsets, View.of(found[3]));
    results.add(Arrays.deepHashCode(found));
    double[] q = {0.1, 0.5};
    results.add(hash(2, out -> Stats.quantiles(q, some(doubles), new int[] {0}, out)));
    results.add(hash(6, out -> Stats.quantiles(q, some(floats), offsets, out)));
  }

  private void addWindows(List<Object> results) {
    results.add(hash(SOME, out -> Rolling.along(Op.MEAN, some(doubles), 0, 100, out)));
    results.add(hash(SOME, out -> Rolling.along(Op.MAX, some(floats), 0, 7, out)));
    results.add(hash(SOME, out -> Rolling.along(Stat.VARIANCE, some(doubles), 0, 21, out)));
    View decays = some(doubles).reshape(-1, 50);
    View terms = some(floats).reshape(-1, 50);
    results.add(hash(SOME, out -> Scan.linear(Scan.Mode.INCLUSIVE, decays, terms, 0, out)));
  }

  private static View some(float[] array) {
    return View.of(array).range(0, SOME);
  }

  private static View some(double[] array) {
    return View.of(array).range(0, SOME);
  }

  private static View some(int[] array) {
    return View.of(array).range(0, SOME);
  }

  /** Hashes what {@code call} writes to that many doubles. */
  private static int hash(int length, Consumer<View> call) {
    double[] out = new double[length];
    call.accept(View.of(out));
    return Arrays.hashCode(out);
  }
}
