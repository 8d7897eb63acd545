package io.tilefold.outside.programs;

import io.tilefold.Compact;
import io.tilefold.Normalize;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Scan;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import io.tilefold.Stat;
import io.tilefold.Stats;
import io.tilefold.Tilefold;
import io.tilefold.View;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** Runs each kind of operation, on enough data to start the workers, and prints the results. */
public final class Fingerprint implements Supplier<String> {
  private static final int ROWS = 1031;
  private static final int COLUMNS = 1021;
  private static final int SIZE = ROWS * COLUMNS;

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

    // Throwing from the library is the one place where it looks up Java classes.
    try {
      results.add(Scatter.count(new int[] {-1}, 1).length);
    } catch (IndexOutOfBoundsException e) {
      results.add(e.getMessage());
    }
    return results.toString();
  }
}
