package io.tilefold.stress;

import static io.tilefold.stress.Crowd.require;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Scan;
import io.tilefold.ScatterPlan;
import io.tilefold.Sort;
import io.tilefold.View;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.LongAccumulator;

/**
 * One thread makes a call that takes long, while another makes garbage. Prints the longest time
 * that an allocation took and that of the longest call, in milliseconds.
 */
final class LongCalls {
  enum Work {
    /** Keeps a core as busy, to show what the collector itself takes. */
    PLAIN_JAVA,
    /** Of 1 GiB, in place. */
    SCAN,
    /** Builds a plan of 2^25 random edges, and uses it. */
    PLAN,
    /** Sums a direct buffer, broadcast to 2^33 elements, into an array. */
    BROADCAST,
    /** Multiplies two square matrices of 4,096 rows. */
    MAT_MUL,
    /** Of 2^25 random ints. */
    SORT
  }

  private final LongAccumulator longestStall = new LongAccumulator(Math::max, 0);
  private final LongAccumulator longestCall = new LongAccumulator(Math::max, 0);

  /** Keeps the JIT from removing the allocations. */
  volatile byte[] garbage;

  public static void main(String[] args) throws InterruptedException {
    LongCalls test = new LongCalls();
    Runnable call = prepare(Work.valueOf(args[0]));
    // Moves the arrays out of the young generation, and loads the library.
    System.gc();
    require(Reduce.sum(new int[1 << 10]) == 0, "the sum was wrong");
    new Crowd()
        .add(1, random -> time(call, test.longestCall))
        .add(1, random -> time(() -> test.garbage = new byte[64 << 10], test.longestStall))
        .runFor(Duration.ofSeconds(2), () -> test.longestCall.get() > 0);
    System.out.println(test.longestStall.get() + "/" + test.longestCall.get());
  }

  private static void time(Runnable step, LongAccumulator longest) {
    long start = System.nanoTime();
    step.run();
    longest.accumulate(Duration.ofNanos(System.nanoTime() - start).toMillis());
  }

  private static Runnable prepare(Work work) {
    return switch (work) {
      case PLAIN_JAVA -> plainScan(new float[1 << 28]);
      case SCAN -> scan(new float[1 << 28]);
      case PLAN -> plan(1 << 25, 1 << 22);
      case BROADCAST -> broadcast(1 << 21, 1 << 12);
      case MAT_MUL -> matMul(1 << 12);
      case SORT -> sort(1 << 25);
    };
  }

  private static Runnable plainScan(float[] zeros) {
    return () -> {
      for (int i = 1; i < zeros.length; i++) {
        zeros[i] += zeros[i - 1];
      }
    };
  }

  private static Runnable scan(float[] zeros) {
    return () -> require(Scan.inclusive(zeros, zeros) == 0, "the scan was wrong");
  }

  private static Runnable plan(int edges, int nodes) {
    int[] ends = new SplittableRandom(1).ints(edges, 0, nodes).toArray();
    View values = View.of(new float[nodes]);
    float[] out = new float[nodes];
    return () -> {
      try (ScatterPlan plan = ScatterPlan.of(ends, ends, nodes, nodes)) {
        plan.into(Op.PRODUCT, values, View.of(out));
      }
      require(Reduce.max(out) == 0, "the scatter was wrong");
    };
  }

  private static Runnable matMul(int side) {
    View ones = View.of(new float[side * side]).plus(1).reshape(side, side);
    float[] out = new float[side * side];
    return () -> {
      Reduce.matMul(ones, ones, View.of(out));
      require(Reduce.min(out) == side, "the product was wrong");
    };
  }

  private static Runnable sort(int length) {
    int[] values = new SplittableRandom(1).ints(length).toArray();
    int[] out = new int[length];
    return () -> {
      Sort.along(Sort.Order.ASCENDING, View.of(values), 0, View.of(out));
      require(out[0] == Reduce.min(values), "the sort was wrong");
    };
  }

  private static Runnable broadcast(int rows, int columns) {
    ByteBuffer row = ByteBuffer.allocateDirect(4 * columns).order(ByteOrder.nativeOrder());
    View matrix =
        View.of(row.putFloat(0, 1).asFloatBuffer())
            .strided(0, new int[] {rows, columns}, new int[] {0, 1});
    float[] out = new float[columns];
    return () -> {
      Reduce.along(Op.SUM, matrix, new int[] {0}, View.of(out));
      require(out[0] == rows, "the sum was wrong");
    };
  }
}
