package io.tilefold.stress;

import static io.tilefold.stress.Crowd.require;

import io.tilefold.ExactSum;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.ScatterPlan;
import io.tilefold.View;
import io.tilefold.oracle.Algorithm;
import io.tilefold.oracle.Draw;
import io.tilefold.oracle.Operation;
import io.tilefold.oracle.Spec;
import io.tilefold.oracle.Trial;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.random.RandomGenerator;

/** 64 threads mix every operation, and every result has the oracle's bits. */
final class MixedCalls {
  private static final int NODES = 5000;
  private static final int REPEATS = 5;

  private final AtomicInteger turn = new AtomicInteger();
  private final LongAdder calls = new LongAdder();
  private final int[] pre = new SplittableRandom(1).ints(200_000, 0, NODES).toArray();
  private final int[] post = new SplittableRandom(2).ints(pre.length, 0, NODES).toArray();
  private final ScatterPlan sharedPlan = ScatterPlan.of(pre, post, NODES, NODES);

  public static void main(String[] args) throws InterruptedException {
    MixedCalls test = new MixedCalls();
    new Crowd().add(64, test::step).runFor(Crowd.seconds(args[0]), () -> test.calls.sum() >= 2000);
    System.out.printf("%,d calls on 64 threads, all right%n", test.calls.sum());
  }

  private void step(RandomGenerator random) {
    Operation[] operations = Operation.values();
    Algorithm[] algorithms = Algorithm.values();
    int trials = operations.length + algorithms.length;
    int next = turn.getAndIncrement() % (trials + 2);
    int size = random.nextInt(8) == 0 ? random.nextInt(70_000, 150_000) : Draw.upTo(random, 5000);
    Runnable call;
    if (next < trials) {
      int columns = random.nextBoolean() ? 1 : Draw.upTo(random, size);
      int[] shape = size > 5000 ? new int[] {size / columns, columns} : Draw.shape(random, size);
      Spec spec = Spec.random(random, shape);
      Trial trial =
          next < operations.length
              ? operations[next].trial(spec)
              : algorithms[next - operations.length].trial(spec);
      call = trial::verify;
    } else {
      call = next == trials ? sharedPlan(random) : exactSum(random, size);
    }
    for (int i = 0; i < REPEATS; i++) {
      call.run();
      calls.increment();
    }
  }

  private Runnable sharedPlan(RandomGenerator random) {
    double[] values = random.doubles(NODES).toArray();
    double[] expected = new double[NODES];
    for (int i = 0; i < pre.length; i++) {
      expected[post[i]] += values[pre[i]];
    }
    return () -> {
      double[] out = new double[NODES];
      sharedPlan.into(Op.SUM, View.of(values), View.of(out));
      require(Arrays.equals(expected, out), "the shared plan gave other bits");
    };
  }

  /** Each value is an integer that a double holds, and a long holds their true sum. */
  private static Runnable exactSum(RandomGenerator random, int size) {
    long[] integers = random.longs(size, 0, 1L << 45).toArray();
    double[] values = Arrays.stream(integers).asDoubleStream().toArray();
    double expected = (double) Arrays.stream(integers).sum();
    return () -> {
      require(Reduce.exactSum(values) == expected, "exactSum was wrong");
      require(new ExactSum().add(View.of(values)).doubleValue() == expected, "ExactSum was wrong");
    };
  }
}
