package io.tilefold.oracle;

import io.tilefold.Compact;
import io.tilefold.ExactSum;
import io.tilefold.Normalize;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Scan;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import io.tilefold.Stat;
import io.tilefold.Stats;
import io.tilefold.View;
import io.tilefold.oracle.Recipes.Recipe;
import io.tilefold.oracle.Trial.Argument;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** Trials of each call that takes views, with a random derived view for every input. */
public final class DerivedCalls {
  /** The calls. */
  public enum Call {
    COPY_TO,
    WHOLE,
    ALONG,
    ARG_ALONG,
    SEGMENTS,
    PARTIALS,
    EXACT_SUM,
    SCAN_ALONG,
    SCAN_SEGMENTS,
    SCATTER,
    PLAN,
    FILTER,
    DROP_INFINITE,
    REPEAT,
    INTERLEAVE,
    STATS_ALONG,
    STATS_SEGMENTS,
    SOFTMAX,
    NORM,
    TOP,
    SCATTER_ARG,
    GROUP
  }

  private final Trial trial;
  private final RandomGenerator random;
  private final Spec spec;
  private final int[] shape;
  private final int mostSteps;

  private DerivedCalls(Trial trial, Spec spec) {
    this.trial = trial;
    this.spec = spec;
    random = trial.random;
    shape = spec.lengths();
    // The oracle stores every step, which would make large trials slow.
    mostSteps = spec.size() > 100_000 ? 3 : Recipes.MOST_STEPS;
  }

  public static Trial trial(Call call, Spec spec) {
    DerivedCalls calls = new DerivedCalls(new Trial(call, spec), spec);
    switch (call) {
      case COPY_TO -> calls.copyTo();
      case WHOLE -> calls.whole();
      case ALONG -> calls.along();
      case ARG_ALONG -> calls.argAlong();
      case SEGMENTS -> calls.segments();
      case PARTIALS -> calls.partials();
      case EXACT_SUM -> calls.exactSum();
      case SCAN_ALONG -> calls.scanAlong();
      case SCAN_SEGMENTS -> calls.scanSegments();
      case SCATTER -> calls.scatter();
      case PLAN -> calls.plan();
      case FILTER -> calls.filter();
      case DROP_INFINITE -> calls.dropInfinite();
      case REPEAT -> calls.repeat();
      case INTERLEAVE -> calls.interleave();
      case STATS_ALONG -> calls.statsAlong();
      case STATS_SEGMENTS -> calls.statsSegments();
      case SOFTMAX -> calls.softmax();
      case NORM -> calls.norm();
      case TOP -> calls.top();
      case SCATTER_ARG -> calls.scatterArg();
      case GROUP -> calls.group();
    }
    return calls.trial;
  }

  private void copyTo() {
    Recipe in = input(spec.type(), shape, true);
    Supplier<View> out =
        trial.output(
            spec.type() == Type.BOOLEAN && random.nextBoolean()
                ? in.contents()
                : widened(Op.SUM, in));
    trial.runs(() -> in.view().get().copyTo(out.get()));
  }

  private void whole() {
    Op op = spec.op();
    Recipe in = input(spec.type(), shape, true);
    trial.returns(
        Reductions.whole(op, in.contents(), in.skipsNaN()),
        () -> Reduce.whole(op, in.view().get()));
  }

  private void along() {
    boolean anyAxes = random.nextInt(3) == 0;
    int[] axes =
        trial.note(
            IntStream.range(0, shape.length)
                .filter(axis -> anyAxes ? random.nextBoolean() : axis == spec.axis())
                .toArray());
    Recipe in = input(spec.type(), shape, true);
    Supplier<View> out =
        folded(
            spec.op(),
            in,
            Reductions.without(shape, axes, false),
            (op, x) -> Oracle.along(op, x, axes));
    trial.runs(() -> Reduce.along(spec.op(), in.view().get(), axes, out.get()));
  }

  private void argAlong() {
    Op op = spec.minOrMax();
    int axis = spec.axis();
    shape[axis] = Math.max(shape[axis], 1);
    Recipe in = input(spec.type(), shape, true);
    int[] kept = Reductions.without(shape, new int[] {axis}, false);
    Argument out = trial.output(Draw.indexType(random), kept);
    out.expect(in.contents().truly().argAlong(op, axis));
    trial.runs(() -> Reduce.argAlong(op, in.view().get(), axis, out.view()));
  }

  private void segments() {
    Recipe in = input(spec.type(), shape, true);
    long[] bounds = Draw.offsets(random, shape[0]).values;
    Recipe offsets = integers(bounds);
    int[] result = in.dense().shapeWithRows(bounds.length - 1);
    Supplier<View> out = folded(spec.op(), in, result, (op, x) -> Oracle.segments(op, x, bounds));
    trial.runs(() -> Reduce.segments(spec.op(), in.view().get(), offsets.view().get(), out.get()));
  }

  private void partials() {
    int pack = trial.note(Draw.one(random, List.of(1, 3, 4)));
    int factor = trial.note(pack * Draw.upTo(random, Math.max(spec.size() / pack, 1)));
    int sums = spec.size() / factor;
    int[] form = random.nextBoolean() ? new int[] {sums * factor} : new int[] {sums, factor};
    Recipe in = input(spec.type(), form, true);
    Masked.Fold fold = (op, x) -> Oracle.along(op, x.reshape(factor / pack, sums, pack), 0, 2);
    Supplier<View> out = folded(Op.SUM, in, new int[] {sums}, fold);
    trial.runs(() -> Reduce.partials(in.view().get(), factor, pack, out.get()));
  }

  /** Single values are added in Java, apart from the kernel that adds a view. */
  private void exactSum() {
    Type type = spec.type();
    Recipe in = input(type, shape, true);
    ExactSum expected = new ExactSum();
    for (long i : Oracle.indices(in.contents().present().values)) {
      long value = in.dense().values[(int) i];
      expected = type.isFloating() ? expected.add(type.toDouble(value)) : expected.add(value);
    }
    trial.returns(describe(expected), () -> describe(new ExactSum().add(in.view().get())));
  }

  private static String describe(ExactSum sum) {
    try {
      return sum.doubleValue() + " " + sum.toBigDecimal().stripTrailingZeros();
    } catch (ArithmeticException notFinite) {
      return Double.toString(sum.doubleValue());
    }
  }

  private void scanAlong() {
    Op op = spec.opButMean();
    Scan.Mode mode = trial.note(Draw.one(random, Scan.Mode.values()));
    Recipe in = input(spec.type(), shape, true);
    Supplier<View> out = folded(op, in, shape, (o, x) -> Oracle.scan(o, mode, x, spec.axis()));
    trial.runs(() -> Scan.along(op, mode, in.view().get(), spec.axis(), out.get()));
  }

  private void scanSegments() {
    Op op = spec.opButMean();
    Scan.Mode mode = trial.note(Draw.one(random, Scan.Mode.values()));
    Recipe in = input(spec.type(), shape, true);
    long[] bounds = Draw.offsets(random, shape[0]).values;
    Recipe offsets = integers(bounds);
    Type type = trial.outputType(op, spec.type());
    long[] scanned =
        in.contents()
            .fold(
                op,
                type,
                in.skipsNaN(),
                (o, x) -> Oracle.scanSegments(o, mode, x, bounds, x.values));
    Dense result = new Dense(type, shape, scanned);
    Supplier<View> out = trial.output(rowsOf(result, bounds[0], bounds[bounds.length - 1]));
    trial.runs(() -> Scan.segments(op, mode, in.view().get(), offsets.view().get(), out.get()));
  }

  private void scatter() {
    boolean replace = Scatters.replace(trial, spec);
    int slots = Scatters.nodes(trial, shape[0]);
    Recipe values = input(spec.type(), shape, true);
    Recipe index = index(slots);
    Argument out = scattered(widened(spec.op(), values), replace, index.contents(), slots);
    String method = replace ? "reduce" : "into";
    trial.runs(
        () ->
            Typed.call(
                Scatter.class,
                method,
                spec.op(),
                values.view().get(),
                index.view().get(),
                out.view()));
  }

  private void plan() {
    boolean replace = Scatters.replace(trial, spec);
    int edges = shape[0];
    int sources = Scatters.nodes(trial, edges);
    int slots = Scatters.nodes(trial, edges);
    Dense pre = Scatters.index(trial, Type.INT, edges, sources);
    Dense post = Scatters.index(trial, Type.INT, edges, slots);
    shape[0] = sources;
    Recipe values = input(spec.type(), shape, true);
    Masked carried = widened(spec.op(), values).rows(Masked.of(pre));
    Argument out = scattered(carried, replace, Masked.of(post), slots);
    trial.runs(
        () -> {
          try (ScatterPlan plan =
              ScatterPlan.of((int[]) pre.toArray(), (int[]) post.toArray(), sources, slots)) {
            Typed.callOn(
                plan, replace ? "reduce" : "into", spec.op(), values.view().get(), out.view());
          }
        });
  }

  private void filter() {
    Recipe in = input(spec.type(), shape, false);
    Recipe keep =
        input(random.nextInt(4) == 0 ? Type.BYTE : Type.BOOLEAN, new int[] {shape[0]}, true);
    Dense result =
        Oracle.take(
            in.dense().as(in.dense().type), Oracle.indices(keep.contents().orElse(0).values));
    Supplier<View> out = withRoom(result);
    trial.returns(
        (long) result.shape[0],
        () -> Compact.filter(in.view().get(), keep.view().get(), out.get()));
  }

  private void dropInfinite() {
    Arrays.setAll(shape, axis -> axis == 0 ? shape[0] : Math.max(shape[axis], 1));
    Recipe[] streams = streams(spec.floating());
    Dense result = Oracle.dropInfinite(Oracle.concatenate(contents(streams)));
    Supplier<View> out = trial.output(Masked.of(result));
    trial.returns((long) result.shape[0], () -> Compact.dropInfinite(views(streams), out.get()));
  }

  private void repeat() {
    Recipe in = input(spec.number(), shape, false);
    Recipe counts =
        random.nextInt(3) == 0
            ? input(Type.BOOLEAN, new int[] {shape[0]}, false)
            : integers(random.longs(shape[0], 0, 4).toArray());
    Dense result =
        Oracle.take(in.dense().as(in.dense().type), Oracle.repeated(counts.dense().values));
    Supplier<View> out = withRoom(result);
    trial.returns(
        (long) result.shape[0],
        () -> Compact.repeat(in.view().get(), counts.view().get(), out.get()));
  }

  private void interleave() {
    Recipe[] streams = streams(spec.number());
    Dense result = Oracle.interleave(contents(streams));
    Supplier<View> out = withRoom(result);
    trial.returns((long) result.shape[0], () -> Compact.interleave(views(streams), out.get()));
  }

  private void statsAlong() {
    Stat stat = trial.note(Draw.one(random, Stat.values()));
    int[] axes =
        trial.note(IntStream.range(0, shape.length).filter(a -> random.nextBoolean()).toArray());
    asOnACopy(
        input(spec.type(), shape, true),
        stat == Stat.COUNT ? Type.LONG : floatingOutput(),
        Reductions.without(shape, axes, false),
        (in, out) -> Stats.along(stat, in, axes, out));
  }

  private void statsSegments() {
    Stat stat = trial.note(Draw.one(random, Stat.values()));
    Recipe values = input(spec.type(), shape, true);
    View offsets = Typed.view(Draw.offsets(random, shape[0]).toArray());
    asOnACopy(
        values,
        stat == Stat.COUNT ? Type.INT : floatingOutput(),
        values.dense().shapeWithRows((int) offsets.size() - 1),
        (in, out) -> Stats.segments(stat, in, offsets, out));
  }

  private void softmax() {
    String method = trial.note(random.nextBoolean() ? "softmax" : "logSoftmax");
    asOnACopy(
        input(spec.type(), shape, true),
        floatingOutput(),
        shape,
        (in, out) -> Typed.call(Normalize.class, method, in, spec.axis(), out));
  }

  private void norm() {
    String method = trial.note(random.nextBoolean() ? "layerNorm" : "rmsNorm");
    asOnACopy(
        input(spec.type(), shape, false),
        floatingOutput(),
        shape,
        (in, out) -> Typed.call(Normalize.class, method, in, 1e-5, out));
  }

  private void top() {
    int[] best = shape.clone();
    best[spec.axis()] = Math.min(shape[spec.axis()], Draw.upTo(random, 60));
    asOnACopy(
        input(spec.type(), shape, true),
        Draw.indexType(random),
        best,
        (in, out) -> Reduce.top(spec.minOrMax(), in, spec.axis(), out));
  }

  private void scatterArg() {
    Op op = spec.minOrMax();
    int slots = Scatters.nodes(trial, shape[0]);
    Recipe values = input(spec.type(), shape, true);
    Recipe index = index(slots);
    Argument out = trial.output(Draw.indexType(random), values.dense().shapeWithRows(slots));
    out.expect(values.contents().truly().scatterArg(op, index.contents(), slots));
    trial.runs(() -> Scatter.arg(op, values.view().get(), index.view().get(), out.view()));
  }

  /** The two outputs must not overlap, so they are arrays of their own. */
  private void group() {
    int slots = Scatters.nodes(trial, shape[0]);
    Recipe index = index(slots);
    long[] keys = index.contents().orElse(slots).values;
    Argument order = trial.array(trial.draw(Draw.indexType(random), keys.length));
    Argument offsets = trial.array(trial.draw(Draw.indexType(random), slots + 1));
    List<Integer> sorted =
        IntStream.range(0, keys.length)
            .filter(index.contents()::has)
            .boxed()
            .sorted(Comparator.comparingLong(edge -> keys[edge]))
            .toList();
    long[] edges = order.contents.values.clone();
    long[] starts = new long[slots + 1];
    for (int i = 0; i < sorted.size(); i++) {
      edges[i] = sorted.get(i);
      starts[(int) keys[sorted.get(i)] + 1]++;
    }
    Arrays.parallelPrefix(starts, Long::sum);
    order.expect(edges);
    offsets.expect(starts);
    trial.runs(() -> Scatter.group(index.view().get(), order.view(), offsets.view()));
  }

  private Recipe index(int slots) {
    long[] targets = Scatters.index(trial, Type.INT, shape[0], slots).values;
    return trial.note(new Recipes(trial, true).index(targets));
  }

  private Type floatingOutput() {
    return trial.outputType(Op.MEAN, spec.type());
  }

  /** Expects what the call gives on the oracle's copy. Its own tests hold that to its formula. */
  private void asOnACopy(Recipe in, Type type, int[] resultShape, BiConsumer<View, View> call) {
    Dense present = in.contents().present();
    Masked values = type == Type.FLOAT ? in.contents().as(type) : in.contents().truly();
    View copy = Typed.view(values.orElse(0).toArray()).reshape(present.shape);
    boolean isWhole = Arrays.stream(present.values).allMatch(has -> has != 0);
    Object result = type.newArray(Dense.size(resultShape));
    call.accept(
        isWhole ? copy : copy.where(Typed.view(present.toArray()).reshape(present.shape)),
        Typed.view(result).reshape(resultShape));
    Argument out = trial.shapedOutput(type, resultShape);
    out.expect(Dense.of(result).values);
    trial.runs(() -> call.accept(in.view().get(), out.view()));
  }

  /** Draws one without a step now and then, since an encoding alone takes other paths. */
  private Recipe input(Type type, int[] lengths, boolean mayBeAbsent) {
    int steps = random.nextInt(8) == 0 ? 0 : Draw.upTo(random, mostSteps);
    return trial.note(new Recipes(trial, mayBeAbsent).draw(type, lengths.clone(), steps));
  }

  private Recipe integers(long[] values) {
    return trial.note(new Recipes(trial, false).integers(values));
  }

  private Recipe[] streams(Type type) {
    Recipe[] streams = new Recipe[random.nextInt(1, 4)];
    shape[0] = (shape[0] + streams.length - 1) / streams.length;
    Arrays.setAll(streams, i -> input(type, shape, false));
    return streams;
  }

  private static Dense[] contents(Recipe[] streams) {
    return Arrays.stream(streams)
        .map(stream -> stream.dense().as(stream.dense().type))
        .toArray(Dense[]::new);
  }

  private static View[] views(Recipe[] streams) {
    return Arrays.stream(streams).map(stream -> stream.view().get()).toArray(View[]::new);
  }

  private Masked widened(Op op, Recipe in) {
    return in.contents().as(trial.outputType(op, in.contents().type()));
  }

  private Supplier<View> folded(Op op, Recipe in, int[] resultShape, Masked.Fold fold) {
    Type type = trial.outputType(op, in.contents().type());
    return trial.output(
        Masked.of(new Dense(type, resultShape, in.contents().fold(op, type, in.skipsNaN(), fold))));
  }

  private Argument scattered(Masked values, boolean replace, Masked index, int slots) {
    Argument out = trial.output(values.type(), values.values().shapeWithRows(slots));
    out.expect(values.scatter(spec.op(), replace, index, out.contents.values));
    return out;
  }

  /** Returns an output for these rows, and for a few more that must stay untouched. */
  private Supplier<View> withRoom(Dense result) {
    int[] longer = result.shapeWithRows(result.shape[0] + random.nextInt(3));
    Dense all = new Dense(result.type, longer, Arrays.copyOf(result.values, Dense.size(longer)));
    return trial.output(rowsOf(all, 0, result.shape[0]));
  }

  private static Masked rowsOf(Dense all, long from, long to) {
    int width = all.rowSize();
    Dense written =
        Dense.generate(
            Type.BOOLEAN, all.values.length, i -> i / width >= from && i / width < to ? 1 : 0);
    return new Masked(all, written.reshape(all.shape));
  }
}
