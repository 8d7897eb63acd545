package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.oracle.Trial.Argument;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Trials of {@link Reduce}. */
final class Reductions {
  private Reductions() {}

  static void sum(Trial trial, Spec spec) {
    Argument a = trial.array(trial.draw(spec.type(), spec.size()));
    Type result = spec.type() == Type.BOOLEAN ? Type.INT : spec.type();
    trial.returns(
        reduce(Op.SUM, a.contents.as(result)), () -> Typed.call(Reduce.class, "sum", a.array()));
  }

  static void sumRange(Trial trial, Spec spec) {
    int from = trial.note(trial.random.nextInt(70));
    int to = from + spec.size();
    Argument a = trial.array(trial.draw(spec.number(), to + trial.random.nextInt(70)));
    trial.returns(
        reduce(Op.SUM, a.contents.rows(from, to)),
        () -> Typed.call(Reduce.class, "sum", a.array(), from, to));
  }

  static void wideSum(Trial trial, Spec spec) {
    Type type = spec.number().width == Long.BYTES ? Type.FLOAT : spec.number();
    Argument a = trial.array(trial.draw(type, spec.size()));
    trial.returns(
        reduce(Op.SUM, a.contents.as(type.isFloating() ? Type.DOUBLE : Type.LONG)),
        () -> Typed.call(Reduce.class, "wideSum", a.array()));
  }

  static void extreme(Trial trial, Spec spec) {
    Op op = spec.minOrMax();
    Argument a = trial.array(trial.draw(spec.number(), Math.max(spec.size(), 1)));
    trial.returns(
        reduce(op, a.contents),
        () -> Typed.call(Reduce.class, op == Op.MIN ? "min" : "max", a.array()));
  }

  static void arg(Trial trial, Spec spec) {
    Op op = spec.minOrMax();
    Argument a = trial.array(trial.draw(spec.number(), Math.max(spec.size(), 1)));
    trial.returns(
        (int) Oracle.argAlong(op, a.contents, 0)[0],
        () -> Typed.call(Reduce.class, op == Op.MIN ? "argMin" : "argMax", a.array()));
  }

  static void whole(Trial trial, Spec spec) {
    Op op = spec.op();
    Argument in = trial.input(spec.type(), spec.lengths());
    trial.returns(whole(op, Masked.of(in.contents), false), () -> Reduce.whole(op, in.view()));
  }

  /** Integers are folded in long, and come in their own box if they fit it. */
  static Number whole(Op op, Masked in, boolean skipsNaN) {
    Type own = in.type();
    Type type = own.isFloating() ? own : op == Op.MEAN ? Type.DOUBLE : Type.LONG;
    long result =
        in.fold(op, type, skipsNaN, (o, x) -> new long[] {TileOrder.reduce(o, x.type, x.values)})[
            0];
    if (type != Type.LONG || own == Type.BOOLEAN) {
      return type.box(result);
    }
    boolean isEmpty = Oracle.indices(in.present().values).length == 0;
    return isEmpty
        ? own.box(own.identity(op))
        : (own.fromLong(result) == result ? own : type).box(result);
  }

  static void along(Trial trial, Spec spec) {
    int[] shape = spec.lengths();
    boolean anyAxes = trial.random.nextInt(shape.length > 2 ? 2 : 8) == 0;
    int[] axes =
        Arrays.stream(Draw.permutation(trial.random, shape.length))
            .filter(axis -> anyAxes ? trial.random.nextBoolean() : axis == spec.axis())
            .toArray();
    int[] spelled =
        trial.note(Arrays.stream(axes).map(a -> trial.spell(a, shape.length)).toArray());
    Argument in = trial.input(spec.type(), shape);
    Type type = trial.outputType(spec.op(), spec.type());
    Argument out = trial.output(type, without(shape, axes, trial.random.nextBoolean()));
    out.expect(
        Masked.of(in.contents).fold(spec.op(), type, false, (op, x) -> Oracle.along(op, x, axes)));
    trial.runs(() -> Reduce.along(spec.op(), in.view(), spelled, out.view()));
  }

  static void argAlong(Trial trial, Spec spec) {
    int[] shape = spec.lengths();
    shape[spec.axis()] = Math.max(shape[spec.axis()], 1);
    int axis = trial.note(trial.spell(spec.axis(), shape.length));
    Argument in = trial.input(spec.type(), shape);
    int[] kept = without(shape, new int[] {spec.axis()}, trial.random.nextBoolean());
    Argument out = trial.output(Draw.indexType(trial.random), kept);
    out.expect(Oracle.argAlong(spec.minOrMax(), in.contents, spec.axis()));
    trial.runs(() -> Reduce.argAlong(spec.minOrMax(), in.view(), axis, out.view()));
  }

  static void segments(Trial trial, Spec spec) {
    Argument in = trial.input(spec.type(), spec.lengths());
    Argument offsets = trial.input(Draw.offsets(trial.random, in.contents.shape[0]));
    long[] bounds = offsets.contents.values;
    Type type = trial.outputType(spec.op(), spec.type());
    Argument out = trial.output(type, in.contents.shapeWithRows(bounds.length - 1));
    out.expect(
        Masked.of(in.contents)
            .fold(spec.op(), type, false, (op, x) -> Oracle.segments(op, x, bounds)));
    trial.runs(() -> Reduce.segments(spec.op(), in.view(), offsets.view(), out.view()));
  }

  static void partials(Trial trial, Spec spec) {
    int pack = trial.note(Draw.one(trial.random, List.of(1, 2, 3, 4, 8, 16)));
    int factor = trial.note(pack * Draw.upTo(trial.random, Math.max(spec.size() / pack, 1)));
    int sums = spec.size() / factor;
    int[] shape = trial.random.nextBoolean() ? new int[] {sums * factor} : new int[] {sums, factor};
    Argument in = trial.input(spec.type(), shape);
    Type type = trial.outputType(Op.SUM, spec.type());
    Argument out = trial.output(type, new int[] {sums});
    out.expect(Oracle.along(Op.SUM, in.contents.as(type).reshape(factor / pack, sums, pack), 0, 2));
    trial.runs(() -> Reduce.partials(in.view(), factor, pack, out.view()));
  }

  static Number reduce(Op op, Dense in) {
    return in.type.box(TileOrder.reduce(op, in.type, in.values));
  }

  static int[] without(int[] shape, int[] axes, boolean keepAsOne) {
    int[] marked = shape.clone();
    Arrays.stream(axes).forEach(axis -> marked[axis] = keepAsOne ? 1 : -1);
    return IntStream.of(marked).filter(length -> length >= 0).toArray();
  }
}
