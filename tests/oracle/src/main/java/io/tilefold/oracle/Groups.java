package io.tilefold.oracle;

import io.tilefold.GroupBy;
import io.tilefold.View;
import io.tilefold.oracle.Recipes.Recipe;
import io.tilefold.oracle.Trial.Argument;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** Trials of {@link GroupBy}. */
final class Groups {
  /** A result of null stands for a total that doesn't fit its output. */
  @SuppressWarnings("ArrayRecordComponent") // Folds are never compared.
  private record Fold(Aggregate aggregate, Recipe values, Type type, long[] result) {}

  private final Operands operands;
  private final Trial trial;
  private final RandomGenerator random;
  private final int rows;
  private final int groups;
  private final Recipe keys;

  private Groups(Operands operands) {
    this.operands = operands;
    trial = operands.trial();
    random = trial.random;
    rows = operands.spec().size();
    groups = Math.max(operands.spec().shape().get(0), 1);
    if (groups == 2 && random.nextBoolean()) {
      keys = operands.input(Type.BOOLEAN, new int[] {rows}, true);
    } else {
      Edges spread = trial.note(Draw.one(random, Edges.values()));
      keys = trial.note(new Recipes(trial, true).index(spread.draw(random, rows, groups)));
    }
  }

  static void folds(Operands operands) {
    new Groups(operands).prepare();
  }

  private void prepare() {
    List<Fold> folds = new ArrayList<>();
    Recipe values = operands.input(operands.spec().type(), new int[] {rows}, true);
    folds.add(fold(Aggregate.of(operands.spec().op()), values));
    for (int more = random.nextInt(rows > 20_000 ? 3 : 7); more > 0; more--) {
      if (random.nextBoolean()) {
        values = operands.input(Draw.one(random, Type.values()), new int[] {rows}, true);
      }
      folds.add(fold(Draw.one(random, Aggregate.values()), values));
    }

    // Only the first output may lie in an input, so that no two of them meet.
    boolean fits = folds.stream().allMatch(fold -> fold.result != null);
    List<Supplier<View>> outputs = new ArrayList<>();
    int[] shape = {groups};
    for (Fold fold : folds) {
      if (fits && outputs.isEmpty()) {
        outputs.add(operands.output(fold.type, shape, fold.result));
        continue;
      }
      Argument out = trial.separateOutput(fold.type, shape);
      out.expect(fits ? fold.result : out.contents.values);
      outputs.add(out::view);
    }
    trial.returns(
        fits ? "done" : "overflow",
        () -> {
          GroupBy all = GroupBy.of(keys.view().get(), groups);
          for (int i = 0; i < folds.size(); i++) {
            Fold fold = folds.get(i);
            all = with(all, fold.aggregate, fold.values.view().get(), outputs.get(i).get());
          }
          try {
            all.run();
            return "done";
          } catch (ArithmeticException e) {
            return "overflow";
          }
        });
  }

  private Fold fold(Aggregate aggregate, Recipe values) {
    Masked in = values.contents();
    Type type = aggregate.outputType(operands, in);
    long[] result = result(aggregate, in, type);
    if (result == null && random.nextInt(8) > 0) {
      type = in.type() == Type.LONG ? Type.DOUBLE : Type.LONG;
      result = result(aggregate, in, type);
    }
    trial.note(aggregate + " into " + type);
    return new Fold(aggregate, values, type, result);
  }

  private long[] result(Aggregate aggregate, Masked in, Type type) {
    int[] live =
        IntStream.range(0, rows).filter(i -> keys.contents().has(i) && in.has(i)).toArray();
    long[] key = keys.dense().values;
    long[] out = new long[groups];
    if (aggregate.isExtreme()) {
      long[] values = in.values().as(type).values;
      Arrays.fill(out, aggregate.ofNothing(in.type(), type));
      Arrays.stream(live).forEach(i -> out[(int) key[i]] = values[i]);
      for (int i : live) {
        out[(int) key[i]] = type.combine(aggregate.op(), out[(int) key[i]], values[i]);
      }
      return out;
    }
    Tally[] tallies = new Tally[groups];
    Arrays.setAll(tallies, g -> new Tally(in.type(), aggregate));
    Arrays.stream(live).forEach(i -> tallies[(int) key[i]].add(in.values().values[i], 1));
    if (aggregate.isSpread()) {
      long[] found = shuffled(aggregate, in, type, live);
      for (int g = 0; g < groups; g++) {
        tallies[g].requireNear(type.toDouble(found[g]), type, g);
      }
      return found;
    }
    for (int g = 0; g < groups; g++) {
      if (type.isFloating()) {
        out[g] = type.fromDouble(tallies[g].rounded(type));
      } else if (tallies[g].whole().bitLength() < Byte.SIZE * type.width) {
        out[g] = tallies[g].whole().longValue();
      } else {
        return null;
      }
    }
    return out;
  }

  /** A variance's bits are open, but must be those of this fold alone, on rows in another order. */
  private long[] shuffled(Aggregate aggregate, Masked in, Type type, int[] live) {
    int[] order = Arrays.stream(Draw.permutation(random, live.length)).map(i -> live[i]).toArray();
    int[] shape = {order.length};
    GroupBy byKey = GroupBy.of(Operands.copy(keys.contents().picked(shape, order)), groups);
    Object out = type.newArray(groups);
    with(byKey, aggregate, Operands.copy(in.picked(shape, order)), Typed.view(out)).run();
    return Dense.of(out).values;
  }

  private static GroupBy with(GroupBy folds, Aggregate aggregate, View values, View out) {
    return (GroupBy) Typed.callOn(folds, "fold", aggregate.argument(), values, out);
  }
}
