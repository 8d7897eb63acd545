package io.tilefold.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.View;
import io.tilefold.bench.CliffSearch.Drawn;
import java.io.IOException;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import neureka.Tensor;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** A ratio means something only where both sides compute the same. */
class BaselinesTest {
  @TestFactory
  Stream<DynamicTest> everyContenderRunsAndGivesOurResult() {
    return Catalog.cases().stream().map(work -> dynamicTest(work.name(), () -> check(work, false)));
  }

  @Test
  @Tag("peers")
  void nd4jAndPythonGiveOurResult() throws IOException {
    try (Python python = new Python(System.getenv().getOrDefault("PYTHON", "python3"))) {
      for (Case<?> work : Catalog.cases()) {
        check(work, true);
        for (Contender peer : work.contenders()) {
          if (peer.python() != null) {
            double[] ours = resultOf(work.contenders().get(0));
            // A filter's result ends where our output's zeros begin.
            double[] theirs = Arrays.copyOf(python.result(peer, sizeOf(peer)), ours.length);
            assertClose(ours, theirs, peer.id());
          }
        }
      }
    }
  }

  @Test
  void loopsOfRandomTrialsGiveOurResult() {
    for (long seed = 0; seed < 300; seed++) {
      Drawn drawn = CliffSearch.draw(seed, 256);
      Object loop = CliffSearch.draw(seed, 256).trial().compileLoop().get();
      assertClose(doublesOf(drawn.trial().ours()), doublesOf(loop), drawn.work());
    }
  }

  private static void check(Case<?> work, boolean nd4j) {
    Contender ours = work.contenders().get(0);
    assertEquals(Contender.TILEFOLD, ours.title());
    for (Contender other : work.contenders().subList(1, work.contenders().size())) {
      if (other.python() != null || other.title().equals("ND4J") != nd4j) {
        continue;
      }
      if (other.role().givesTheResult()) {
        assertClose(resultOf(ours), resultOf(other), other.id());
      } else {
        Object unused = other.prepare().apply(sizeOf(other)).get();
      }
    }
  }

  /** The code is the same at every size. */
  private static int sizeOf(Contender contender) {
    return Math.min(contender.size(), 1 << 12);
  }

  private static double[] resultOf(Contender contender) {
    double[] result = doublesOf(contender.prepare().apply(sizeOf(contender)).get());
    assertTrue(Arrays.stream(result).anyMatch(value -> value != 0), contender.id());
    return result;
  }

  /** The baselines add in other orders. */
  private static void assertClose(double[] ours, double[] theirs, String what) {
    assertEquals(ours.length, theirs.length, what);
    // A normalised value near zero has the error of its neighbours.
    double least = Math.min(Arrays.stream(ours).filter(Double::isFinite).max().orElse(0), 1) / 10;
    for (int i = 0; i < ours.length; i++) {
      double tolerance = Double.isFinite(ours[i]) ? 1e-4 * Math.max(Math.abs(ours[i]), least) : 0;
      assertEquals(ours[i], theirs[i], tolerance, what);
    }
  }

  private static double[] doublesOf(Object result) {
    if (result instanceof Number number) {
      return new double[] {number.doubleValue()};
    } else if (result instanceof Tensor<?> tensor) {
      return tensor.items().stream().mapToDouble(item -> (Float) item).toArray();
    } else if (result instanceof View view) {
      double[] values = new double[(int) view.size()];
      Reduce.along(Op.SUM, view, new int[0], View.of(values));
      return values;
    }
    return IntStream.range(0, Array.getLength(result))
        .mapToDouble(i -> Array.getDouble(result, i))
        .toArray();
  }
}
