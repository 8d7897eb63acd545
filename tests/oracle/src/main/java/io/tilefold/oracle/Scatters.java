package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import io.tilefold.oracle.Trial.Argument;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Trials of {@link Scatter} and {@link ScatterPlan}. */
final class Scatters {
  private Scatters() {}

  static void edges(Trial trial, Spec spec) {
    Type ids = Draw.indexType(trial.random);
    int sources = nodes(trial, spec.size());
    int size = nodes(trial, spec.size());
    Argument values = trial.array(trial.draw(spec.floating(), sources));
    Argument pre = trial.array(index(trial, ids, spec.size(), sources));
    Argument post = trial.array(index(trial, ids, spec.size(), size));
    trial.returns(
        sum(Oracle.take(values.contents, pre.contents.values), post, size),
        () -> Typed.call(Scatter.class, "sum", values.array(), pre.array(), post.array(), size));
  }

  static void array(Trial trial, Spec spec) {
    int size = nodes(trial, spec.size());
    Argument values = trial.array(trial.draw(spec.number(), spec.size()));
    Argument index = trial.array(index(trial, Type.INT, spec.size(), size));
    trial.returns(
        sum(values.contents, index, size),
        () -> Typed.call(Scatter.class, "sum", values.array(), index.array(), size));
  }

  static void constant(Trial trial, Spec spec) {
    Type type = spec.floating();
    int size = nodes(trial, spec.size());
    long value = trial.draw(type, 1).values[0];
    Argument post = trial.array(index(trial, Draw.indexType(trial.random), spec.size(), size));
    trial.returns(
        sum(Dense.generate(type, spec.size(), i -> value), post, size),
        () -> Typed.call(Scatter.class, "sumConstant", type.box(value), post.array(), size));
  }

  static void count(Trial trial, Spec spec) {
    int size = nodes(trial, spec.size());
    Argument index = trial.array(index(trial, Draw.indexType(trial.random), spec.size(), size));
    trial.returns(
        sum(Dense.generate(Type.INT, spec.size(), i -> 1), index, size),
        () -> Typed.call(Scatter.class, "count", index.array(), size));
  }

  static void views(Trial trial, Spec spec) {
    boolean replace = replace(trial, spec);
    int edges = spec.lengths()[0];
    int slots = nodes(trial, edges);
    Argument values = trial.input(spec.type(), spec.lengths());
    Argument index = trial.input(index(trial, Draw.indexType(trial.random), edges, slots));
    Argument out = output(trial, spec.op(), replace, values.contents, index.contents, slots);
    String method = replace ? "reduce" : "into";
    trial.runs(
        () ->
            Typed.call(Scatter.class, method, spec.op(), values.view(), index.view(), out.view()));
  }

  static void arg(Trial trial, Spec spec) {
    Op op = trial.note(trial.random.nextBoolean() ? Op.MIN : Op.MAX);
    int edges = spec.lengths()[0];
    int slots = nodes(trial, edges);
    Argument values = trial.input(spec.type(), spec.lengths());
    Argument index = trial.input(index(trial, Draw.indexType(trial.random), edges, slots));
    Argument out = trial.output(Draw.indexType(trial.random), values.contents.shapeWithRows(slots));
    Dense numbers = values.contents.as(spec.type().outputs(op).get(0));
    long[] firsts = new long[out.contents.values.length];
    long[] extremes = Oracle.scatter(op, true, numbers, index.contents.values, firsts);
    Arrays.fill(firsts, -1);
    int rowSize = numbers.rowSize();
    for (int i = numbers.values.length - 1; i >= 0; i--) {
      int place = (int) index.contents.values[i / rowSize] * rowSize + i % rowSize;
      if (numbers.values[i] == extremes[place]) {
        firsts[place] = i / rowSize;
      }
    }
    out.expect(firsts);
    trial.runs(() -> Scatter.arg(op, values.view(), index.view(), out.view()));
  }

  static void group(Trial trial, Spec spec) {
    int slots = nodes(trial, spec.size());
    Argument index = trial.input(index(trial, Draw.indexType(trial.random), spec.size(), slots));
    long[] keys = index.contents.values;
    // The two outputs get different types, and so never share memory.
    Type orderType = Draw.indexType(trial.random);
    Argument order = trial.output(orderType, new int[] {keys.length});
    Argument offsets =
        trial.output(orderType == Type.INT ? Type.LONG : Type.INT, new int[] {slots + 1});
    Comparator<Integer> bySlot = Comparator.comparingLong(edge -> keys[edge]);
    order.expect(
        IntStream.range(0, keys.length).boxed().sorted(bySlot).mapToLong(edge -> edge).toArray());
    long[] starts = new long[slots + 1];
    Arrays.stream(keys).forEach(key -> starts[(int) key + 1]++);
    Arrays.parallelPrefix(starts, Long::sum);
    offsets.expect(starts);
    trial.runs(() -> Scatter.group(index.view(), order.view(), offsets.view()));
  }

  static void plan(Trial trial, Spec spec) {
    boolean replace = replace(trial, spec);
    boolean weighted = trial.random.nextInt(3) == 0;
    Type ids = weighted ? Type.INT : Draw.indexType(trial.random);
    int[] shape = spec.lengths();
    int edges = shape[0];
    boolean valuePerEdge = trial.random.nextInt(4) == 0;
    int sources = valuePerEdge ? edges : nodes(trial, edges);
    int slots = nodes(trial, edges);
    Dense pre =
        valuePerEdge ? Dense.generate(ids, edges, i -> i) : index(trial, ids, edges, sources);
    Dense post = index(trial, ids, edges, slots);
    shape[0] = sources;
    Argument values = trial.input(spec.type(), shape);
    Dense carried = Oracle.take(values.contents, pre.values);
    Type product = trial.outputType(Op.MEAN, spec.type());
    Dense weights = trial.draw(trial.random.nextBoolean() ? Type.FLOAT : product, edges);
    Argument out =
        weighted
            ? output(
                trial,
                spec.op(),
                replace,
                weigh(carried.as(product), weights.as(product)),
                product,
                post,
                slots)
            : output(trial, spec.op(), replace, carried, post, slots);
    String factory = trial.note(weighted ? "weighted" : "of");
    Object[] graph =
        weighted
            ? new Object[] {pre.toArray(), post.toArray(), weights.toArray(), sources, slots}
            : new Object[] {pre.toArray(), post.toArray(), sources, slots};
    trial.runs(
        () -> {
          try (ScatterPlan plan = (ScatterPlan) Typed.call(ScatterPlan.class, factory, graph)) {
            if (replace) {
              plan.reduce(spec.op(), values.view(), out.view());
            } else {
              plan.into(spec.op(), values.view(), out.view());
            }
          }
        });
  }

  static void events(Trial trial, Spec spec) {
    Type type = spec.floating();
    int size = nodes(trial, spec.size());
    long[] bounds = Draw.offsets(trial.random, spec.size()).values;
    Argument fired = trial.array(Draw.mask(trial.random, Type.BOOLEAN, bounds.length - 1));
    Argument offsets = trial.array(Dense.flat(Type.INT, bounds));
    Argument post = trial.array(index(trial, Type.INT, spec.size(), size));
    boolean constant = trial.random.nextBoolean();
    long weight = trial.draw(type, 1).values[0];
    Argument weights =
        trial.array(
            constant
                ? Dense.generate(type, spec.size(), i -> weight)
                : trial.draw(type, spec.size()));
    boolean listed = bounds.length > 1 && trial.random.nextBoolean();
    // A list may repeat rows, and only its start counts.
    int count = listed ? trial.random.nextInt(8) : 0;
    int[] list =
        listed ? trial.random.ints(count + 2L, 0, bounds.length - 1).toArray() : new int[0];
    IntStream rows =
        listed
            ? Arrays.stream(list, 0, count)
            : IntStream.range(0, bounds.length - 1).filter(row -> fired.contents.values[row] != 0);
    long[] live =
        rows.boxed().flatMapToLong(row -> LongStream.range(bounds[row], bounds[row + 1])).toArray();
    long[] targets = Oracle.take(post.contents, live).values;
    Argument out = trial.outputArray(type, size);
    out.expect(
        Oracle.scatter(
            Op.SUM, false, Oracle.take(weights.contents, live), targets, out.contents.values));
    trial.runs(
        () -> {
          Object each = constant ? type.box(weight) : weights.array();
          if (listed) {
            Typed.call(
                Scatter.class,
                "events",
                list,
                count,
                offsets.array(),
                post.array(),
                each,
                out.array());
          } else {
            Typed.call(
                Scatter.class,
                "events",
                fired.array(),
                offsets.array(),
                post.array(),
                each,
                out.array());
          }
        });
  }

  private static Dense weigh(Dense rows, Dense weights) {
    long[] products = new long[rows.values.length];
    int rowSize = rows.rowSize();
    Arrays.setAll(
        products, i -> rows.type.combine(Op.PRODUCT, rows.values[i], weights.values[i / rowSize]));
    return new Dense(rows.type, rows.shape, products);
  }

  static boolean replace(Trial trial, Spec spec) {
    boolean replace = spec.op() == Op.MEAN || trial.random.nextBoolean();
    trial.note(replace ? "reduce" : "into");
    if (replace) {
      trial.needsHost();
    }
    return replace;
  }

  /** Returns a few nodes, or as many as there are edges, or anything up to twice that. */
  static int nodes(Trial trial, int edges) {
    return trial.random.nextInt(4) == 0
        ? Math.max(edges, 1)
        : Draw.upTo(trial.random, 2 * edges + 3);
  }

  static Dense index(Trial trial, Type type, int edges, int slots) {
    Edges spread = trial.note(Draw.one(trial.random, Edges.values()));
    return Dense.flat(type, spread.draw(trial.random, edges, slots));
  }

  private static Argument output(
      Trial trial, Op op, boolean replace, Dense values, Dense index, int slots) {
    return output(trial, op, replace, values, trial.outputType(op, values.type), index, slots);
  }

  private static Argument output(
      Trial trial, Op op, boolean replace, Dense values, Type type, Dense index, int slots) {
    Argument out = trial.output(type, values.shapeWithRows(slots));
    out.expect(Oracle.scatter(op, replace, values.as(type), index.values, out.contents.values));
    return out;
  }

  private static Object sum(Dense values, Argument index, int size) {
    long[] sums = Oracle.scatter(Op.SUM, false, values, index.contents.values, new long[size]);
    return Dense.flat(values.type, sums).toArray();
  }
}
