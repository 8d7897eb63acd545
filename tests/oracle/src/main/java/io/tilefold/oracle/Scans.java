package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.Scan;
import io.tilefold.Scan.Mode;
import io.tilefold.oracle.Trial.Argument;

/** Trials of {@link Scan}. */
final class Scans {
  private Scans() {}

  static void array(Trial trial, Spec spec) {
    Mode mode = trial.note(trial.random.nextBoolean() ? Mode.INCLUSIVE : Mode.EXCLUSIVE);
    String method = mode == Mode.INCLUSIVE ? "inclusive" : "exclusive";
    Argument in = trial.array(trial.draw(spec.number(), spec.size()));
    Argument out = trial.outputArray(spec.number(), spec.size());
    out.expect(TileOrder.scan(Op.SUM, mode, spec.number(), in.contents.values));
    trial.returns(
        Reductions.reduce(Op.SUM, in.contents),
        () -> Typed.call(Scan.class, method, in.array(), out.array()));
  }

  static void along(Trial trial, Spec spec) {
    Op op = spec.opButMean();
    Mode mode = trial.note(Draw.one(trial.random, Mode.values()));
    int axis = trial.note(trial.spell(spec.axis(), spec.shape().size()));
    Argument in = trial.input(spec.type(), spec.lengths());
    Type type = trial.outputType(op, spec.type());
    Argument out = trial.output(type, spec.lengths());
    out.expect(
        Masked.of(in.contents)
            .fold(op, type, false, (o, x) -> Oracle.scan(o, mode, x, spec.axis())));
    trial.runs(() -> Scan.along(op, mode, in.view(), axis, out.view()));
  }

  static void segments(Trial trial, Spec spec) {
    Op op = spec.opButMean();
    Mode mode = trial.note(Draw.one(trial.random, Mode.values()));
    Argument in = trial.input(spec.type(), spec.lengths());
    Argument offsets = trial.input(Draw.offsets(trial.random, in.contents.shape[0]));
    Type type = trial.outputType(op, spec.type());
    Argument out = trial.output(type, spec.lengths());
    long[] bounds = offsets.contents.values;
    long[] scanned =
        Masked.of(in.contents)
            .fold(op, type, false, (o, x) -> Oracle.scanSegments(o, mode, x, bounds, x.values));
    long[] expected = out.contents.values.clone();
    int from = (int) bounds[0] * in.contents.rowSize();
    System.arraycopy(
        scanned,
        from,
        expected,
        from,
        (int) bounds[bounds.length - 1] * in.contents.rowSize() - from);
    out.expect(expected);
    trial.runs(() -> Scan.segments(op, mode, in.view(), offsets.view(), out.view()));
  }
}
