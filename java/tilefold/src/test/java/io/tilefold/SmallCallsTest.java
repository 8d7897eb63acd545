package io.tilefold;

import io.tilefold.oracle.Operation;
import io.tilefold.oracle.Spec;
import io.tilefold.oracle.Type;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;

/** Every method gives the oracle's bits, for any shape, strides, memory, type and operation. */
class SmallCallsTest {
  @Property(tries = 6000, seed = "128", edgeCases = EdgeCasesMode.NONE)
  void matchesTheOracle(@ForAll Operation operation, @ForAll("specs") Spec spec) {
    Configurations.bySeed(spec.seed(), operation.trial(spec)::verify);
  }

  @Provide
  Arbitrary<Spec> specs() {
    Arbitrary<Integer> length =
        Arbitraries.frequencyOf(
            Tuple.of(4, Arbitraries.integers().between(0, 5)),
            Tuple.of(3, Arbitraries.integers().between(6, 70)),
            Tuple.of(2, Arbitraries.integers().between(120, 1200)));
    Arbitrary<List<Integer>> shapes =
        length.list().ofMinSize(1).ofMaxSize(4).map(SmallCallsTest::bounded);
    return Combinators.combine(
            Arbitraries.of(Op.class),
            Arbitraries.of(Type.class),
            shapes,
            Arbitraries.integers().between(0, 59),
            Arbitraries.longs())
        .as((op, type, shape, axis, seed) -> new Spec(op, type, shape, axis % shape.size(), seed));
  }

  /** Shortens later axes to keep the whole small. */
  private static List<Integer> bounded(List<Integer> lengths) {
    List<Integer> shape = new ArrayList<>();
    int room = 5000;
    for (int length : lengths) {
      shape.add(Math.min(length, room));
      room = Math.max(room / Math.max(length, 1), 1);
    }
    return shape;
  }
}
