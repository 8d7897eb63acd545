package io.tilefold.bench;

import io.tilefold.Op;
import io.tilefold.bench.Placed.Memory;
import io.tilefold.bench.Placed.Order;
import io.tilefold.bench.Placed.Place;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Times calls of random types, shapes and layouts beside their Java loops, all in this JVM. */
public final class CliffSearch {
  /** Long enough for the JIT to compile a new loop, and to run it many times afterwards. */
  private static final long NANOS_PER_SIDE = 100_000_000;

  /** The times of one call, for the trial that this seed draws. */
  public record Finding(long seed, String work, double ours, double loop) {}

  record Drawn(String work, Trial trial) {}

  private final SplittableRandom random;

  private CliffSearch(long seed) {
    random = new SplittableRandom(seed);
  }

  public static Finding time(long seed) {
    Drawn drawn = draw(seed, 1 << 16);
    Trial trial = drawn.trial();
    return new Finding(seed, drawn.work(), fastest(trial::ours), fastest(trial.compileLoop()));
  }

  /** Draws a trial of one to sixteen times {@code least} elements. */
  static Drawn draw(long seed, int least) {
    CliffSearch search = new CliffSearch(seed);
    int size = least * search.upTo(16);
    return seed % 4 == 0 ? search.drawComposite(size) : search.draw(size);
  }

  private Drawn draw(int size) {
    String kind = oneOf(List.of("along", "along", "scan", "segments", "filter", "scatter", "plan"));
    Class<?> type = oneOf(Placed.TYPES);
    boolean widens = !kind.equals("filter") && random.nextInt(8) == 0;
    Place in = place(type);
    Place out = place(widens ? double.class : type);
    boolean scatters = kind.equals("scatter") || kind.equals("plan");
    boolean averages = scatters && Placed.isFloating(out.type());
    Op op = oneOf(List.of(Op.SUM, Op.SUM, Op.MIN, Op.MAX, averages ? Op.MEAN : Op.SUM));
    int[] shape = shape(size, kind.equals("along") || kind.equals("scan") ? 3 : 2);
    Trial trial = new Trial(op, in, out, shape);
    String detail =
        switch (kind) {
          case "along" -> {
            int mask = random.nextInt(1, 8);
            int[] axes = IntStream.range(0, 3).filter(axis -> (mask >> axis & 1) == 1).toArray();
            trial.along(axes);
            yield op + " along " + Arrays.toString(axes);
          }
          case "scan" -> {
            int axis = random.nextInt(3);
            trial.scan(axis);
            yield op + " scan along " + axis;
          }
          case "segments" -> {
            int length = upTo(256);
            trial.segments(length);
            yield op + " of segments of " + length;
          }
          case "filter" -> {
            int percent = oneOf(List.of(1, 50, 99));
            trial.filter(percent);
            yield "filter, " + percent + "% kept";
          }
          default -> {
            int slots = upTo(4 * shape[0]);
            boolean replaces = op == Op.MEAN || random.nextBoolean();
            trial.scatter(slots, replaces, kind.equals("plan"));
            yield op + " " + kind + (replaces ? " reduce, " : " into, ") + slots + " slots";
          }
        };
    return new Drawn(detail + ", " + Arrays.toString(shape) + ", " + in + " to " + out, trial);
  }

  /** Draws one of the operations that are more than a fold or a move. */
  private Drawn drawComposite(int size) {
    String kind = oneOf(List.of("matMul", "sort", "GroupBy", "rolling sum", "linear"));
    boolean runs = kind.equals("rolling sum") || kind.equals("linear");
    Class<?> type = oneOf(Placed.TYPES);
    boolean keepsType = kind.equals("sort") || (kind.equals("matMul") && Placed.width(type) > 2);
    Place in = place(type);
    Place out = place(keepsType ? type : double.class);
    int[] shape = shape(size, runs ? 3 : 2);
    if (kind.equals("GroupBy")) {
      shape = new int[] {size / 4, upTo(8)};
    }
    Trial trial = new Trial(Op.SUM, in, out, shape);
    int axis = random.nextInt(shape.length);
    int count = upTo(kind.equals("matMul") ? 64 : shape[kind.equals("GroupBy") ? 0 : axis]);
    switch (kind) {
      case "matMul" -> trial.product(count);
      case "sort" -> trial.sort(axis);
      case "GroupBy" -> trial.groupBy(count);
      case "linear" -> trial.linear(axis);
      default -> trial.rolling(axis, count);
    }
    String detail =
        switch (kind) {
          case "matMul", "GroupBy" -> " into " + count;
          case "rolling sum" -> " of " + count + " along " + axis;
          default -> " along " + axis;
        };
    return new Drawn(
        kind + detail + ", " + Arrays.toString(shape) + ", " + in + " to " + out, trial);
  }

  /** One long axis, and others of which most are short. Rows come first. */
  private int[] shape(int size, int rank) {
    int[] shape = new int[rank];
    int longAxis = rank == 2 ? 0 : random.nextInt(rank);
    int rest = size;
    for (int axis = 0; axis < rank; axis++) {
      if (axis != longAxis) {
        shape[axis] = upTo(Math.min(rest, oneOf(List.of(1, 8, 8, 512))));
        rest /= shape[axis];
      }
    }
    shape[longAxis] = rest;
    return shape;
  }

  /** The usual memory and order get half of the draws each. */
  private Place place(Class<?> type) {
    return new Place(
        type,
        random.nextBoolean() ? Memory.ARRAY : oneOf(List.of(Memory.values())),
        random.nextBoolean() ? Order.ROW_MAJOR : oneOf(List.of(Order.values())));
  }

  /** Each order of magnitude is as likely. */
  private int upTo(int most) {
    return (int) Math.exp(random.nextDouble(Math.log(most + 1.0)));
  }

  private <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static double fastest(Supplier<Object> call) {
    long fastest = Long.MAX_VALUE;
    long end = System.nanoTime() + NANOS_PER_SIDE;
    for (int calls = 0; calls < 5 || System.nanoTime() - end < 0; calls++) {
      long start = System.nanoTime();
      Object unused = call.get();
      fastest = Math.min(fastest, System.nanoTime() - start);
    }
    return (double) fastest;
  }
}
