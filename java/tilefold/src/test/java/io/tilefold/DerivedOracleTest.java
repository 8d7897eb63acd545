package io.tilefold;

import io.tilefold.oracle.DerivedCalls;
import io.tilefold.oracle.DerivedCalls.Call;
import io.tilefold.oracle.Draw;
import io.tilefold.oracle.Spec;
import io.tilefold.oracle.Type;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A random derived view gives in every call the bits of an oracle that builds it first. The
 * environment's {@code TILEFOLD_TEST_SEED} picks other views.
 */
class DerivedOracleTest {
  private static final long SEED =
      Long.parseLong(System.getenv().getOrDefault("TILEFOLD_TEST_SEED", "1"));

  /** Each has over 2 MiB of doubles, which with their steps are work for several threads. */
  private static final List<List<Integer>> LARGE =
      List.of(
          List.of(270_001),
          List.of(90_001, 3),
          List.of(2063, 131),
          List.of(17, 16_500),
          List.of(5, 7717, 7));

  @ParameterizedTest
  @EnumSource
  void smallViews(Call call) {
    SplittableRandom random = random(call);
    for (int i = 0; i < 80; i++) {
      Spec spec = Spec.random(random, Draw.shape(random, i % 10 == 0 ? 20_000 : 1500));
      Configurations.bySeed(spec.seed(), DerivedCalls.trial(call, spec)::verify);
    }
  }

  /** The first is a floating sum, where a wrong order shows. */
  @Tag("once")
  @ParameterizedTest
  @EnumSource
  void viewsForSeveralThreads(Call call) {
    SplittableRandom random = random(call);
    for (Type type : List.of(Type.DOUBLE, Draw.one(random, List.of(Type.LONG, Type.FLOAT)))) {
      Op op = type == Type.DOUBLE ? Op.SUM : Draw.one(random, Op.values());
      List<Integer> shape = Draw.one(random, LARGE);
      Spec spec = new Spec(op, type, shape, random.nextInt(shape.size()), random.nextLong());
      Configurations.bySeed(spec.seed(), DerivedCalls.trial(call, spec)::verify);
    }
  }

  private static SplittableRandom random(Call call) {
    return new SplittableRandom(SEED * 1_000_003 + call.name().hashCode());
  }
}
