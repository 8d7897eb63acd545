package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.View;
import io.tilefold.oracle.Recipes.Recipe;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Draws the views of a trial of an {@link Algorithm}. */
record Operands(Trial trial, Spec spec) {
  RandomGenerator random() {
    return trial.random;
  }

  Recipe input(Type type, int[] shape, boolean mayBeAbsent) {
    int mostSteps = Dense.size(shape) > 20_000 ? 1 : 3;
    int steps = random().nextBoolean() ? 0 : Draw.upTo(random(), mostSteps);
    Recipes recipes = new Recipes(trial, mayBeAbsent);
    Recipe in = recipes.draw(type, shape.clone(), steps);
    if (mayBeAbsent && random().nextInt(4) == 0) {
      Dense mask = Draw.mask(random(), Type.BOOLEAN, Dense.size(shape));
      in = Recipes.where(in, recipes.holding(mask.reshape(shape)));
    }
    return trial.note(in);
  }

  /** Returns a view of the spec's type and shape, in which elements may be absent. */
  Recipe input() {
    return input(spec.type(), spec.lengths(), true);
  }

  Recipe holding(Dense contents) {
    return trial.note(new Recipes(trial, false).holding(contents));
  }

  Recipe offsets(int rows) {
    return trial.note(new Recipes(trial, false).integers(Draw.offsets(random(), rows).values));
  }

  /** Returns this type, or sometimes any that widens to it. */
  Type narrower(Type type) {
    return random().nextInt(3) > 0
        ? type
        : Draw.one(random(), Stream.of(Type.values()).filter(t -> t.widensTo(type)).toList());
  }

  /** A float is left out for derived integers that have outgrown their type. */
  Type outputType(Op op, Masked in) {
    Type type = trial.outputType(op, in.type());
    return type == Type.FLOAT && !fits(in) ? Type.DOUBLE : type;
  }

  Supplier<View> output(Type type, int[] shape, long[] expected) {
    return trial.output(Masked.of(new Dense(type, shape, expected)));
  }

  /** Returns a view of new arrays with the same true values. */
  static View copy(Masked in) {
    Dense values = (fits(in) ? in : in.truly()).orElse(0);
    View all = Typed.view(values.toArray()).reshape(in.shape());
    return Arrays.stream(in.present().values).allMatch(has -> has != 0)
        ? all
        : all.where(Typed.view(in.present().toArray()).reshape(in.shape()));
  }

  private static boolean fits(Masked in) {
    Type type = in.type();
    return type.isFloating()
        || Arrays.stream(in.orElse(0).values).allMatch(value -> type.fromLong(value) == value);
  }
}
