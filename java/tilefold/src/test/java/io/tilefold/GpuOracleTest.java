package io.tilefold;

import io.tilefold.oracle.DerivedCalls;
import io.tilefold.oracle.DerivedCalls.Call;
import io.tilefold.oracle.Draw;
import io.tilefold.oracle.Operation;
import io.tilefold.oracle.Spec;
import io.tilefold.oracle.Trial;
import java.util.SplittableRandom;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The trials of the CPU's property tests, with every view on the device. Nearly each one compiles
 * kernels, so PoCL gets few. The environment's {@code TILEFOLD_TEST_SEED} picks others.
 */
@Tag("once")
class GpuOracleTest extends OnGpu {
  private static final long SEED =
      Long.parseLong(System.getenv().getOrDefault("TILEFOLD_TEST_SEED", "1"));

  @ParameterizedTest
  @EnumSource(names = {"WHOLE", "ALONG", "ARG_ALONG", "SEGMENTS", "SCAN_ALONG", "PLAN"})
  void storedViews(Operation operation) {
    verify(operation.name(), operation::trial);
  }

  @ParameterizedTest
  @EnumSource(names = {"COPY_TO", "WHOLE", "ALONG", "ARG_ALONG", "SEGMENTS", "SCAN_ALONG", "PLAN"})
  void derivedViews(Call call) {
    verify("derived " + call, spec -> DerivedCalls.trial(call, spec));
  }

  private static void verify(String name, Function<Spec, Trial> draw) {
    SplittableRandom random = new SplittableRandom(SEED * 1_000_003 + name.hashCode());
    for (int left = isPocl() ? 1 : 12; left > 0; ) {
      Trial trial = draw.apply(Spec.random(random, Draw.shape(random, 40_000)));
      if (trial.runsOnGpu()) {
        trial.verifyOn(gpu);
        left--;
      }
    }
  }
}
