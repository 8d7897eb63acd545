package io.tilefold.stress;

import static io.tilefold.stress.Crowd.require;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import io.tilefold.View;
import io.tilefold.oracle.Algorithm;
import io.tilefold.oracle.Operation;
import io.tilefold.oracle.Spec;
import io.tilefold.oracle.Trial;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Native memory and the number of threads stay flat over a million calls and many plans. */
final class Leaks {
  /** A heap that is resident from the start, and a JIT that needs little memory of its own. */
  static final List<String> JVM_OPTIONS =
      List.of(
          "-Xms128m",
          "-Xmx128m",
          "-XX:+AlwaysPreTouch",
          "-XX:+UseSerialGC",
          "-XX:TieredStopAtLevel=1",
          "-XX:-UseDynamicNumberOfCompilerThreads",
          "-Dtilefold.threads=4");

  private static final int CALLS = 1_000_000;
  private static final int PLANS = 10_000;

  /** Less than the smallest allocation on every fourth call, or a tenth of the plans. */
  private static final long ALLOWED_GROWTH = 8 << 20;

  private final List<Trial> trials = new ArrayList<>();
  private final int[] edges = new SplittableRandom(1).ints(2000, 0, 500).toArray();

  /** Enough to wake the workers, so that they have started before the threads are counted. */
  private final int[] large = new int[1 << 20];

  private Leaks() {
    SplittableRandom random = new SplittableRandom(1);
    for (Operation operation : Operation.values()) {
      for (int i = 0; i < 10; i++) {
        trials.add(operation.trial(Spec.random(random, i == 0 ? 700 : 9, 3)));
      }
    }
    for (Algorithm algorithm : Algorithm.values()) {
      for (int i = 0; i < 5; i++) {
        trials.add(algorithm.trial(Spec.random(random, i == 0 ? 700 : 9, 3)));
      }
    }
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    Leaks test = new Leaks();
    test.work(CALLS / 10, PLANS / 10);
    long bytes = ThisProcess.residentBytes();
    long threads = ThisProcess.threads();
    test.work(CALLS, PLANS);
    long grownBytes = ThisProcess.residentBytes() - bytes;
    long grownThreads = ThisProcess.threads() - threads;
    System.out.printf(
        "%+,d KiB and %+d threads after %,d calls and %,d plans%n",
        grownBytes / 1024, grownThreads, CALLS, PLANS);
    require(grownBytes < ALLOWED_GROWTH && grownThreads <= 0, "something leaks");
  }

  private void work(int calls, int plans) throws InterruptedException {
    for (int i = 0; i < calls; i++) {
      trials.get(i % trials.size()).verify();
      if (i % 10 == 0) {
        refusedCall();
      }
      if (i % 1000 == 0) {
        require(Reduce.sum(large) == 0, "the threaded sum was wrong");
      }
    }
    for (int i = 0; i < plans; i++) {
      ScatterPlan plan = ScatterPlan.of(edges, edges, 500, 500);
      plan.into(Op.SUM, View.of(new float[500]), View.of(new float[500]));
      if (i % 2 == 0) {
        plan.close();
      } else if (i % 200 == 1) {
        System.gc(); // The other half are forgotten, and left to the cleaner.
        Thread.sleep(5);
      }
    }
  }

  private void refusedCall() {
    try {
      Scatter.count(edges, 1);
    } catch (IndexOutOfBoundsException expected) {
      return;
    }
    throw new AssertionError("a bad index was accepted");
  }
}
