package io.tilefold.stress;

import static io.tilefold.stress.Crowd.require;

import io.tilefold.Compact;
import io.tilefold.GroupBy;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Rolling;
import io.tilefold.Scan;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import io.tilefold.Sort;
import io.tilefold.Tilefold;
import io.tilefold.View;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * With too little address space left for the threads' stacks or for a copy of an input, each call
 * is right, or throws {@link OutOfMemoryError} with its output unchanged. A call that touches
 * little of a large array is always right.
 */
final class Exhaustion {
  private static final int LENGTH = 24_000_000;
  private static final int UNTOUCHED = -7;

  private final int[] in = new int[LENGTH];
  private final int[] out = new int[LENGTH];
  private int right;
  private int refused;

  /** The JVM aborts when an allocation of its own fails, so it is kept from making many. */
  static List<String> options(String access) {
    return List.of(
        "-Xms1g",
        "-Xmx1g",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-Xlog:disable",
        "-Dtilefold.threads=256",
        "-Dtilefold.access=" + access);
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    Exhaustion test = new Exhaustion();
    require(Tilefold.isAvailable(), "no native library");
    long threads = ThisProcess.threads();
    ThisProcess.limitGrowth(16 << 20);
    test.touchLittle();
    test.run();
    require(test.refused > 0, "memory never ran out");
    require(ThisProcess.threads() - threads < 255, "every thread started");
    System.out.printf("%d calls right, %d OutOfMemoryErrors, no abort%n", test.right, test.refused);
  }

  private void touchLittle() {
    int[] ends = {0, LENGTH / 4 - 1};
    View index = View.of(ends);
    View values = View.of(new short[] {3, 4});
    View strided = View.of(out).strided(0, new int[] {LENGTH / 4}, new int[] {4});
    View bigEndian = View.of(ByteBuffer.allocate(LENGTH).asIntBuffer());
    for (View table : List.of(View.of(in), strided, bigEndian)) {
      Scatter.into(Op.SUM, values, index, table);
      try (ScatterPlan plan = ScatterPlan.of(new int[] {0, 1}, ends, 2, (int) table.size())) {
        plan.into(Op.SUM, values, table);
      }
      Scatter.into(Op.SUM, table.rows(index), index, table);
      require(Reduce.whole(Op.SUM, table.rows(index)).intValue() == 28, "a scatter was wrong");
    }
    float[] table = new float[LENGTH];
    Scatter.reduce(Op.MEAN, values, index, View.of(table));
    Scatter.events(new boolean[] {true}, new int[] {0, 2}, ends, 1f, table);
    require(Reduce.sum(table) == 9, "a scatter was wrong");
  }

  private void run() {
    Arrays.setAll(in, i -> i);
    View ids = View.of(in);
    View target = View.of(out);
    View reversed = target.strided(LENGTH - 1, new int[] {LENGTH}, new int[] {-1});
    require(Reduce.wideSum(in) == LENGTH * (LENGTH - 1L) / 2, "the sum was wrong");
    check(() -> Scan.inclusive(in, out), i -> (int) (i * (i + 1L) / 2));
    check(
        () -> Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, reversed, 0, target),
        i -> UNTOUCHED * (i + 1));
    check(() -> Scatter.reduce(Op.MAX, ids, ids, target), i -> i);
    check(() -> Scatter.into(Op.SUM, target, ids, target), i -> 2 * UNTOUCHED);
    check(() -> Compact.interleave(new View[] {ids}, reversed), i -> LENGTH - 1 - i);
    check(() -> usePlan(ids, target), i -> i);
    check(() -> Sort.along(Sort.Order.DESCENDING, ids, 0, target), i -> LENGTH - 1 - i);
    check(() -> Sort.arg(Sort.Order.ASCENDING, ids, 0, target), i -> i);
    check(() -> Sort.search(Sort.Side.RIGHT, ids, ids, target), i -> i + 1);
    check(GroupBy.of(ids, LENGTH).fold(Op.SUM, ids, target)::run, i -> i);
    check(() -> Rolling.along(Op.MAX, ids, 0, LENGTH / 2, target), i -> i);
    require(Reduce.max(in) == LENGTH - 1, "the library stopped working");
  }

  private void usePlan(View values, View target) {
    try (ScatterPlan plan = ScatterPlan.of(in, in, LENGTH, LENGTH)) {
      plan.reduce(Op.SUM, values, target);
    }
  }

  private void check(Runnable call, IntUnaryOperator result) {
    Arrays.fill(out, UNTOUCHED);
    IntUnaryOperator expected = result;
    try {
      call.run();
      right++;
    } catch (OutOfMemoryError e) {
      expected = i -> UNTOUCHED;
      refused++;
    }
    for (int i = 0; i < LENGTH; i++) {
      require(out[i] == expected.applyAsInt(i), "an output was wrong");
    }
  }
}
