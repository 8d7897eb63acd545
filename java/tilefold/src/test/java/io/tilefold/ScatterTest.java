package io.tilefold;

import static io.tilefold.Fixtures.LONG;
import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Fixtures.mask;
import static io.tilefold.Fixtures.spot;
import static io.tilefold.Fixtures.spread;
import static io.tilefold.Fixtures.spreadInts;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.Edges;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Values;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ScatterTest {
  @Test
  void aValueForEachSource() {
    assertArrayEquals(
        floats(-3, -2, 0), Scatter.sum(floats(1, 2, -3), ints(0, 2, 2), ints(1, 1, 0), 3));
  }

  @Test
  void oneValueIsAddedOnceForEachEdge() {
    assertArrayEquals(doubles(4, 0, 2), Scatter.sumConstant(2.0, longs(0, 0, 2), 3));
    int[] post = new int[LONG];
    float serial = 0;
    double crowded = 0;
    for (int i = 0; i < LONG; i++) {
      if (i < 4096) {
        serial += 0.1f;
      } else {
        post[i] = 1;
        crowded += 0.1f;
      }
    }
    float[] expected = {serial, (float) crowded};
    Configurations.all(() -> assertArrayEquals(expected, Scatter.sumConstant(0.1f, post, 2)));
  }

  @Test
  void noEdgesAndNoSlots() {
    assertArrayEquals(ints(), Scatter.count(ints(), 0));
    assertArrayEquals(floats(0, 0), Scatter.sum(floats(), ints(), ints(), 2));
    try (ScatterPlan plan = ScatterPlan.of(ints(), ints(), 0, 2)) {
      float[] out = {7, 7};
      plan.reduce(Op.MEAN, View.of(floats()), View.of(out));
      assertArrayEquals(floats(7, 7), out);
    }
  }

  @Test
  void eventsAddTheRowsThatFired() {
    float[] one = new float[2];
    Scatter.events(mask(true, false), ints(0, 2, 3), ints(0, 1, 1), 2f, one);
    assertArrayEquals(floats(2, 2), one);
    double[] both = new double[2];
    Scatter.events(mask(true, true), ints(0, 2, 3), ints(0, 1, 1), doubles(1, 2, 3), both);
    assertArrayEquals(doubles(1, 5), both);
  }

  @Test
  void eventsCheckOnlyTheRowsThatFired() {
    Configurations.small(
        () -> {
          float[] out = {1, 1};
          Scatter.events(mask(true, false, false), ints(0, 1, 99, -5), ints(1, -7), 2f, out);
          assertArrayEquals(floats(1, 3), out);
        });
  }

  @Test
  void reduceStartsFromTheIdentityAndSkipsUnhitSlots() {
    View longValues = View.of(spread(-99, -8, -5, -9));
    View longIndex = View.of(spreadInts(0, 0, 0, 2));
    Configurations.all(
        () -> {
          float[] out = filled(3, 7f);
          Scatter.reduce(Op.MAX, View.of(floats(-8, -5, -9)), View.of(ints(0, 0, 2)), View.of(out));
          assertArrayEquals(floats(-5, 7, -9), out);
          Arrays.fill(out, 7);
          Scatter.reduce(Op.MAX, longValues, longIndex, View.of(out));
          assertArrayEquals(floats(-5, 7, -9), out);
        });
  }

  @Test
  void aFloatSumGoesOnWhereTheLoopStalls() {
    int n = 20_000_000;
    View ones = View.of(floats(1)).strided(0, ints(n), ints(0));
    View slot = View.of(ints(0)).strided(0, ints(n), ints(0));
    float[] narrow = new float[1];
    double[] wide = new double[1];
    Scatter.reduce(Op.MEAN, ones, slot, View.of(narrow));
    Scatter.reduce(Op.SUM, ones, slot, View.of(wide));
    assertArrayEquals(floats(1), narrow);
    assertArrayEquals(doubles(n), wide);
  }

  @Test
  void argNamesTheFirstOfEqualEdges() {
    View longValues = View.of(spread(0, 4, 9, 9));
    Configurations.all(
        () -> {
          int[] out = new int[2];
          Scatter.arg(Op.MAX, View.of(floats(4, 9, 9)), View.of(new int[3]), View.of(out));
          assertArrayEquals(ints(1, -1), out);
          Scatter.arg(Op.MAX, longValues, View.of(new byte[LONG]), View.of(out));
          assertArrayEquals(ints(spot(1, 3), -1), out);
        });
  }

  @Test
  void groupLeavesOutAbsentEdges() {
    View index =
        View.of(ints(2, 99, 0, 2, -1)).where(View.of(mask(true, false, true, true, false)));
    Configurations.small(
        () -> {
          int[] both = filled(9, 7);
          Scatter.group(index, View.of(both).range(0, 5), View.of(both).range(5, 9));
          assertArrayEquals(ints(2, 0, 3, 7, 7, 0, 1, 1, 3), both);
        });
  }

  @Test
  void badArgumentsOfGroupArgAndListsChangeNothing() {
    int[] order = filled(3, 7);
    int[] offsets = filled(3, 7);
    float[] out = {7};
    View index = View.of(ints(0, 1, 2));
    Class<IndexOutOfBoundsException> outside = IndexOutOfBoundsException.class;
    Class<IllegalArgumentException> illegal = IllegalArgumentException.class;
    assertRefused(
        outside, () -> Scatter.group(index, View.of(order), View.of(offsets)), "index[2] = 2");
    assertRefused(illegal, () -> Scatter.group(index, View.of(order), View.of(order)), "overlap");
    assertRefused(illegal, () -> Scatter.group(index, View.of(order), View.of(ints())), "offsets");
    assertRefused(
        outside,
        () -> Scatter.arg(Op.MIN, index, index, View.of(order).range(0, 2)),
        "index[2] = 2");
    assertRefused(illegal, () -> Scatter.arg(Op.SUM, index, index, View.of(order)), "SUM");
    assertRefused(
        outside, () -> Scatter.events(ints(0), 2, ints(0, 1), ints(0), 1f, out), "count = 2");
    assertRefused(
        outside, () -> Scatter.events(ints(0, 1), 2, ints(0, 1), ints(0), 1f, out), "rows[1] = 1");
    assertRefused(
        outside,
        () -> Scatter.events(ints(0, 1), 2, ints(0, 1, 2), ints(0, 1), 1f, out),
        "post[1] = 1");
    assertArrayEquals(filled(3, 7), order);
    assertArrayEquals(filled(3, 7), offsets);
    assertArrayEquals(floats(7), out);
  }

  @Test
  void theIndicesMayBeTheOutput() {
    for (int n : ints(3, LONG)) {
      int[] rotation = new int[n];
      Arrays.setAll(rotation, i -> (i + 1) % n);
      int[] expected = Arrays.stream(rotation).map(i -> i + 5).toArray();
      Configurations.all(
          () -> {
            int[] a = rotation.clone();
            Scatter.into(Op.SUM, View.of(filled(n, 5)), View.of(a), View.of(a));
            assertArrayEquals(expected, a);
          });
    }
  }

  @Tag("once")
  @ParameterizedTest
  @EnumSource
  void fewOutputsGetTheSerialLoopsBits(Edges spread) {
    checkGraph(spread, 540_000, 4000);
  }

  /** The output no longer fits the cache, which changes how threads share the work. */
  @Tag("once")
  @ParameterizedTest
  @EnumSource
  void manyOutputsGetTheSerialLoopsBits(Edges spread) {
    checkGraph(spread, 600_000, 1 << 20);
  }

  private static void checkGraph(Edges spread, int edges, int nodes) {
    SplittableRandom random = new SplittableRandom(nodes);
    int[] pre = random.ints(edges, 0, nodes).toArray();
    int[] post = (int[]) Dense.flat(Type.INT, spread.draw(random, edges, nodes)).toArray();
    long[] values = Values.ROUGH.draw(random, Type.FLOAT, nodes);
    assertSerialBits((float[]) Dense.flat(Type.FLOAT, values).toArray(), pre, post);
  }

  /** Holds every way to add {@code values[pre[i]]} at {@code post[i]} against the plain loop. */
  static void assertSerialBits(float[] values, int[] pre, int[] post) {
    int nodes = values.length;
    float[] carried = new float[pre.length];
    float[] weights = new float[pre.length];
    float[] products = new float[pre.length];
    for (int i = 0; i < pre.length; i++) {
      carried[i] = values[pre[i]];
      weights[i] = 1f / (i % 7 + 3);
      products[i] = carried[i] * weights[i];
    }
    float[] expected = serialSums(carried, post, nodes);
    float[] weighted = serialSums(products, post, nodes);
    long[] widePre = Arrays.stream(pre).asLongStream().toArray();
    long[] widePost = Arrays.stream(post).asLongStream().toArray();
    try (ScatterPlan plan = ScatterPlan.of(pre, post, nodes, nodes)) {
      Configurations.bySeed(
          Arrays.hashCode(post),
          () -> {
            assertArrayEquals(expected, Scatter.sum(values, pre, post, nodes));
            assertArrayEquals(expected, Scatter.sum(values, widePre, widePost, nodes));
            assertArrayEquals(expected, Scatter.sum(carried, post, nodes));
            float[] out = new float[nodes];
            Scatter.into(Op.SUM, View.of(carried), View.of(post), View.of(out));
            assertArrayEquals(expected, out);
            plan.reduce(Op.SUM, View.of(values), View.of(out));
            assertArrayEquals(expected, out);
            Arrays.fill(out, 0);
            Scatter.events(mask(true), ints(0, post.length), post, carried, out);
            assertArrayEquals(expected, out);
            try (ScatterPlan matrix = ScatterPlan.weighted(pre, post, weights, nodes, nodes)) {
              matrix.reduce(Op.SUM, View.of(values), View.of(out));
            }
            assertArrayEquals(weighted, out);
            assertGroups(post, nodes);
          });
    }
  }

  /** The plain loop, which for a slot with over 4,096 terms runs in double. */
  private static float[] serialSums(float[] terms, int[] post, int slots) {
    float[] sums = new float[slots];
    double[] wide = new double[slots];
    int[] hits = new int[slots];
    for (int i = 0; i < terms.length; i++) {
      int slot = post[i];
      wide[slot] += terms[i];
      sums[slot] = ++hits[slot] > 4096 ? (float) wide[slot] : sums[slot] + terms[i];
    }
    return sums;
  }

  /** An order that rises by slot and then by edge, and fills each slot's range, is the one. */
  private static void assertGroups(int[] index, int slots) {
    int[] order = new int[index.length];
    int[] offsets = new int[slots + 1];
    Scatter.group(View.of(index), View.of(order), View.of(offsets));
    assertArrayEquals(ints(0, index.length), ints(offsets[0], offsets[slots]));
    for (int slot = 0; slot < slots; slot++) {
      for (int i = offsets[slot]; i < offsets[slot + 1]; i++) {
        assertTrue(index[order[i]] == slot && (i == offsets[slot] || order[i - 1] < order[i]));
      }
    }
  }
}
