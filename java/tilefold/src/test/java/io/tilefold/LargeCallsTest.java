package io.tilefold;

import static io.tilefold.oracle.Operation.ALONG;
import static io.tilefold.oracle.Operation.ARG_ALONG;
import static io.tilefold.oracle.Operation.SCAN_ALONG;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.tilefold.oracle.Draw;
import io.tilefold.oracle.Operation;
import io.tilefold.oracle.Spec;
import io.tilefold.oracle.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Inputs large enough for threads, in each layout that has a loop of its own. */
class LargeCallsTest {
  /** In each shape, -1 stands for the length that brings the input to {@link #BYTES}. */
  private static final List<List<Integer>> SHAPES =
      List.of(
          List.of(-1),
          List.of(-1, 2),
          List.of(-1, 3),
          List.of(-1, 10),
          List.of(-1, 131),
          List.of(-1, 2050),
          List.of(-1, 16_500),
          List.of(3, -1),
          List.of(5, -1, 7),
          List.of(-1, 33, 40));

  /** A smaller call uses threads only if they happen to be awake. */
  private static final int BYTES = 3_200_000;

  private static final Set<Operation> WITH_AXIS = Set.of(ALONG, ARG_ALONG, SCAN_ALONG);
  private static final Set<Operation> WITH_ROWS =
      Set.of(
          Operation.WHOLE,
          Operation.SEGMENTS,
          Operation.SCAN_SEGMENTS,
          Operation.SCATTER,
          Operation.PLAN,
          Operation.FILTER,
          Operation.DROP_INFINITE,
          Operation.REPEAT,
          Operation.INTERLEAVE);

  /** Narrow types take the oracle longest, since they need the most elements. */
  private static final List<Type> TYPES =
      List.of(
          Type.BOOLEAN,
          Type.BYTE,
          Type.SHORT,
          Type.INT,
          Type.INT,
          Type.LONG,
          Type.LONG,
          Type.LONG,
          Type.FLOAT,
          Type.FLOAT,
          Type.DOUBLE,
          Type.DOUBLE);

  /** A floating sum is where a wrong order shows. */
  @ParameterizedTest
  @EnumSource
  void everyOperation(Operation operation) {
    Spec spec = new Spec(Op.SUM, Type.FLOAT, sized(List.of(-1, 3), Type.FLOAT), 0, 1);
    Configurations.bySeed(operation.ordinal(), operation.trial(spec)::verify);
  }

  @Tag("once")
  @ParameterizedTest
  @MethodSource
  void everyLayout(Operation operation, Spec spec) {
    Configurations.bySeed(spec.seed(), operation.trial(spec)::verify);
  }

  /** Half are floating sums. The environment's {@code TILEFOLD_TEST_SEED} picks other cases. */
  static List<Arguments> everyLayout() {
    long seed = Long.parseLong(System.getenv().getOrDefault("TILEFOLD_TEST_SEED", "1"));
    SplittableRandom random = new SplittableRandom(seed);
    List<Arguments> calls = new ArrayList<>();
    for (Operation operation : Operation.values()) {
      boolean shaped = WITH_AXIS.contains(operation) || WITH_ROWS.contains(operation);
      for (List<Integer> shape : shaped ? SHAPES : SHAPES.subList(0, 2)) {
        for (int axis = 0; axis < (WITH_AXIS.contains(operation) ? shape.size() : 1); axis++) {
          boolean floatingSum = random.nextBoolean();
          Op op = floatingSum ? Op.SUM : Draw.one(random, Op.values());
          Type type = Draw.one(random, floatingSum ? List.of(Type.FLOAT, Type.DOUBLE) : TYPES);
          calls.add(
              arguments(
                  operation, new Spec(op, type, sized(shape, type), axis, random.nextLong())));
        }
      }
    }
    return calls;
  }

  private static List<Integer> sized(List<Integer> shape, Type type) {
    int rest = -shape.stream().reduce(1, Math::multiplyExact);
    return shape.stream().map(n -> n > 0 ? n : BYTES / type.width / rest + 1).toList();
  }
}
