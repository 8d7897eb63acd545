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
import io.tilefold.Stat;
import io.tilefold.Stats;
import io.tilefold.View;
import io.tilefold.oracle.Draw;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/**
 * Threads rewrite indices, offsets, counts, masks and values, and close plans, while others call.
 * Only documented exceptions come out, and nothing beside an output is written.
 */
final class Races {
  private static final int ROWS = 200_000;
  private static final int SEGMENTS = 1000;
  private static final int MARGIN = 256;
  private static final float UNTOUCHED = -7;
  private static final List<Integer> BAD =
      List.of(-1, ROWS + 1, Integer.MAX_VALUE, Integer.MIN_VALUE);

  private final float[] values = new float[ROWS];
  private final int[] index = new SplittableRandom(1).ints(ROWS, 0, ROWS / 2).toArray();
  private final int[] offsets = new int[SEGMENTS + 1];
  private final int[] counts = new int[ROWS];
  private final boolean[] keep = new boolean[ROWS];
  private final boolean[] fired = new boolean[SEGMENTS];
  private final AtomicReference<ScatterPlan> plan = new AtomicReference<>(newPlan());
  private final LongAdder returned = new LongAdder();
  private final LongAdder refused = new LongAdder();

  /** Each gets an output of {@link #ROWS} floats. Half of that is on the edge of too short. */
  private final List<Consumer<View>> calls =
      List.of(
          out ->
              Reduce.segments(
                  Op.SUM, View.of(values), View.of(offsets), out.range(ROWS - SEGMENTS, ROWS)),
          out -> Scan.segments(Op.SUM, Scan.Mode.EXCLUSIVE, View.of(values), View.of(offsets), out),
          out -> Scatter.into(Op.SUM, View.of(values), View.of(index), upperHalf(out)),
          out -> Scatter.reduce(Op.MEAN, View.of(values), View.of(index), upperHalf(out)),
          out ->
              Scatter.into(
                  Op.MAX,
                  View.of(values).reshape(ROWS / 2, 2),
                  View.of(index).range(0, ROWS / 2),
                  out),
          out -> plan.get().into(Op.SUM, View.of(values), out),
          out -> Compact.filter(View.of(values), View.of(keep), upperHalf(out)),
          out -> Compact.dropInfinite(new View[] {View.of(values)}, upperHalf(out)),
          out -> Compact.repeat(View.of(values), View.of(counts), upperHalf(out)),
          out -> Compact.indices(keep, new int[ROWS / 2]),
          out -> Scatter.sum(values, index, index, ROWS / 2),
          out -> Scatter.count(index, ROWS / 2),
          out -> Scatter.events(fired, offsets, index, values, new float[ROWS / 2]),
          out ->
              GroupBy.of(View.of(index), ROWS / 2)
                  .fold(Stat.VARIANCE, chosen(), upperHalf(out))
                  .run(),
          out -> Sort.along(Sort.Order.DESCENDING, chosen(), 0, out),
          out ->
              Stats.quantiles(
                  new double[] {0.5}, chosen(), View.of(offsets), out.range(ROWS - SEGMENTS, ROWS)),
          out -> Stats.histogram(View.of(index), View.of(offsets), View.of(new int[SEGMENTS])),
          out -> Reduce.top(Op.MAX, chosen(), View.of(offsets), View.of(new int[3 * SEGMENTS])),
          out -> Rolling.along(Op.MEAN, chosen().rows(View.of(index)), 0, 9, out),
          out -> useOnce(ScatterPlan.of(index, index, ROWS, ROWS), out),
          out -> require(Reduce.argMax(values) < ROWS && Reduce.argMin(values) >= 0, "no index"));

  private Races() {
    Arrays.setAll(offsets, s -> s * (ROWS / SEGMENTS));
    for (int row = 0; row < ROWS; row++) {
      choose(row, row % 2 == 0);
    }
  }

  public static void main(String[] args) throws InterruptedException {
    Races test = new Races();
    new Crowd()
        .add(3, test::call)
        .add(1, test::rewrite)
        .add(1, random -> test.plan.getAndSet(newPlan()).close())
        .runFor(
            Crowd.seconds(args[0]), () -> test.returned.sum() >= 500 && test.refused.sum() >= 50);
    System.out.printf(
        "%,d calls returned, %,d refused cleanly%n", test.returned.sum(), test.refused.sum());
  }

  private void call(RandomGenerator random) {
    int length = ROWS + 2 * MARGIN;
    FloatBuffer memory =
        random.nextInt(8) == 0
            ? ByteBuffer.allocateDirect(length * Float.BYTES)
                .order(ByteOrder.nativeOrder())
                .asFloatBuffer()
            : FloatBuffer.allocate(length);
    for (int i = 0; i < MARGIN; i++) {
      memory.put(i, UNTOUCHED).put(length - 1 - i, UNTOUCHED);
    }
    try {
      Draw.one(random, calls).accept(View.of(memory).range(MARGIN, MARGIN + ROWS));
      returned.increment();
    } catch (IndexOutOfBoundsException | IllegalArgumentException | IllegalStateException e) {
      refused.increment();
    }
    for (int i = 0; i < MARGIN; i++) {
      require(
          memory.get(i) == UNTOUCHED && memory.get(length - 1 - i) == UNTOUCHED, "a stray write");
    }
  }

  /** Spoils something for a moment, so that a call may check one value and then meet another. */
  private void rewrite(RandomGenerator random) {
    int[] array = Draw.one(random, List.of(index, offsets, counts));
    int at = random.nextInt(array.length);
    int good = array[at];
    array[at] = Draw.one(random, BAD);
    int from = random.nextInt(ROWS - 500);
    boolean chosen = random.nextBoolean();
    pause(random);
    array[at] = good;

    for (int row = from; row < from + 500; row++) {
      choose(row, chosen);
    }
    fired[from % SEGMENTS] = chosen;
    pause(random);
    for (int row = from; row < from + 500; row++) {
      choose(row, row % 2 == 0);
    }
  }

  private View chosen() {
    return View.of(values).where(View.of(keep));
  }

  private void choose(int row, boolean chosen) {
    keep[row] = chosen;
    counts[row] = chosen ? 1 : 0;
    values[row] = chosen ? (float) row : Float.POSITIVE_INFINITY;
  }

  /** The fence keeps the JIT from dropping a store that is about to be undone. */
  private static void pause(RandomGenerator random) {
    for (int i = random.nextInt(100); i >= 0; i--) {
      VarHandle.fullFence();
    }
  }

  private void useOnce(ScatterPlan once, View out) {
    try (once) {
      once.into(Op.SUM, View.of(values), out);
    }
  }

  private static View upperHalf(View out) {
    return out.range(ROWS / 2, ROWS);
  }

  private static ScatterPlan newPlan() {
    int[] edges = new SplittableRandom(2).ints(ROWS / 2, 0, ROWS).toArray();
    return ScatterPlan.of(edges, edges, ROWS, ROWS);
  }
}
