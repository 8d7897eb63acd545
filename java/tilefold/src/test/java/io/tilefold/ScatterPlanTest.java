package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.testing.ForkedJvm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class ScatterPlanTest {
  @Test
  void keepsItsOwnCopyOfTheEdgesAndServesAnyType() {
    int[] pre = {0, 2, 2};
    int[] post = {1, 1, 0};
    try (ScatterPlan plan = ScatterPlan.of(pre, post, 3, 3)) {
      Arrays.fill(pre, -1);
      Arrays.fill(post, -1);
      float[] sums = {10, 10, 10};
      plan.into(Op.SUM, View.of(floats(1, 2, -3)), View.of(sums));
      assertArrayEquals(floats(7, 8, 10), sums);
      int[] rows = {1, 2, 3, 4, 5, 0};
      View matrix = View.of(rows).reshape(3, 2);
      plan.reduce(Op.MAX, matrix, matrix);
      assertArrayEquals(ints(5, 0, 5, 2, 5, 0), rows);
    }
  }

  @Test
  void weightsAreCopiedAndMustWidenToTheOutput() {
    float[] weights = {0.1f, 3};
    try (ScatterPlan plan = ScatterPlan.weighted(ints(0, 0), ints(1, 0), weights, 1, 2);
        ScatterPlan wide = ScatterPlan.weighted(ints(0), ints(0), doubles(1), 1, 1)) {
      Arrays.fill(weights, 0);
      double[] out = new double[2];
      View seven = View.of(ints(7));
      plan.into(Op.SUM, seven, View.of(out));
      assertArrayEquals(doubles(21, 7.0 * 0.1f), out);
      Class<IllegalArgumentException> illegal = IllegalArgumentException.class;
      assertRefused(illegal, () -> plan.into(Op.SUM, seven, View.of(new int[2])), "float weights");
      View one = View.of(floats(1));
      assertRefused(illegal, () -> wide.into(Op.SUM, one, one), "double weights");
      assertRefused(
          illegal, () -> ScatterPlan.weighted(ints(0), ints(0), weights, 1, 1), "weights has 2");
    }
  }

  /** The values would take 32 MiB, which is more than a plan stages. */
  @Test
  void computesLargeDerivedValuesForEachEdge() {
    int rows = 1 << 11;
    int width = 1 << 12;
    SplittableRandom random = new SplittableRandom(1);
    int[] pre = random.ints(2 * rows, 0, rows).toArray();
    int[] post = random.ints(2 * rows, 0, 11).toArray();
    float[] numbers = new float[width];
    for (int i = 0; i < width; i++) {
      numbers[i] = random.nextFloat() - 0.5f;
    }
    float[] expected = new float[11 * width];
    for (int edge = 0; edge < pre.length; edge++) {
      for (int i = 0; i < width; i++) {
        expected[post[edge] * width + i] += numbers[pre[edge]] * numbers[i] * numbers[edge];
      }
    }
    float[] out = new float[expected.length];
    View products = View.of(numbers).range(0, rows).reshape(rows, 1).times(View.of(numbers));
    try (ScatterPlan plan = ScatterPlan.weighted(pre, post, numbers, rows, 11)) {
      plan.into(Op.SUM, products, View.of(out).reshape(11, width));
    }
    assertArrayEquals(expected, out);
  }

  @Test
  void isRefusedOnceClosed() {
    ScatterPlan plan = ScatterPlan.of(ints(0), ints(0), 1, 1);
    plan.close();
    plan.close();
    float[] out = {7};
    View one = View.of(floats(1));
    assertRefused(
        IllegalStateException.class, () -> plan.into(Op.SUM, one, View.of(out)), "closed");
    assertRefused(
        IllegalStateException.class, () -> plan.reduce(Op.SUM, one, View.of(out)), "closed");
    assertEquals(7, out[0]);
  }

  @Test
  void callsThatRaceWithCloseAreRightOrRefused() throws InterruptedException {
    SplittableRandom random = new SplittableRandom(1);
    int[] post = random.ints(100_000, 0, 1000).toArray();
    int[] expected = new int[1000];
    Arrays.stream(post).forEach(slot -> expected[slot]++);
    ExecutorService threads = Executors.newFixedThreadPool(4);
    try {
      for (int round = 0; round < 20; round++) {
        ScatterPlan plan = ScatterPlan.of(new int[post.length], post, 1, expected.length);
        Semaphore finishedCalls = new Semaphore(0);
        List<Future<?>> callers = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
          callers.add(threads.submit(() -> callUntilRefused(plan, expected, finishedCalls)));
        }
        finishedCalls.tryAcquire(round, 10, TimeUnit.SECONDS);
        plan.close();
        for (Future<?> caller : callers) {
          Throwable end = assertThrows(ExecutionException.class, caller::get).getCause();
          assertInstanceOf(IllegalStateException.class, end);
        }
      }
    } finally {
      threads.shutdown();
    }
  }

  private static void callUntilRefused(ScatterPlan plan, int[] expected, Semaphore finishedCalls) {
    while (true) {
      int[] out = new int[expected.length];
      plan.into(Op.SUM, View.of(ints(1)), View.of(out));
      assertArrayEquals(expected, out);
      finishedCalls.release();
    }
  }

  @Test
  @Tag("once")
  @EnabledOnOs(OS.LINUX)
  void forgottenPlansAreCollected() throws IOException, InterruptedException {
    String growth = ForkedJvm.run(ForkedJvm.CURRENT_JDK, List.of("-Xmx64m"), ScatterPlanTest.class);
    assertTrue(Long.parseLong(growth.strip()) < 200 << 20, growth);
  }

  /** Makes 800 MB of plans without closing any, and prints by how much that raises the peak. */
  public static void main(String[] args) throws IOException {
    int[] edges = new int[500_000];
    long before = ScratchMemoryTest.peak();
    for (int i = 0; i < 200; i++) {
      ScatterPlan.of(edges, edges, edges.length, edges.length);
    }
    System.out.println(ScratchMemoryTest.peak() - before);
  }
}
