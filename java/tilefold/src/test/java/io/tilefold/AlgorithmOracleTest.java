package io.tilefold;

import static org.junit.jupiter.api.Assertions.assertAll;

import io.tilefold.oracle.Algorithm;
import io.tilefold.oracle.Draw;
import io.tilefold.oracle.Spec;
import io.tilefold.oracle.Type;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Products of matrices, folds by key, ordering and windows give the oracle's bits, for random
 * types, layouts and steps. The environment's {@code TILEFOLD_TEST_SEED} picks other cases.
 */
class AlgorithmOracleTest {
  private static final long SEED =
      Long.parseLong(System.getenv().getOrDefault("TILEFOLD_TEST_SEED", "1"));

  @ParameterizedTest
  @EnumSource
  void smallViews(Algorithm algorithm) {
    verify(algorithm, small(algorithm, 0, 40));
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource
  void moreSmallViews(Algorithm algorithm) {
    verify(algorithm, small(algorithm, 40, 600));
  }

  /** Each shape has a loop or a division among threads of its own. */
  @Tag("once")
  @ParameterizedTest
  @CsvSource({
    "MAT_MUL, FLOAT, 0, 101 300 139",
    "MAT_MUL, DOUBLE, 0, 7 16600 19",
    "MAT_MUL, FLOAT, 0, 1 700 1031",
    "MAT_MUL, FLOAT, 0, 1031 700 1",
    "MAT_MUL, BYTE, 0, 37 515 70",
    "MAT_MUL, FLOAT, 0, 3001 4 5 6",
    "SQUARED_EUCLIDEAN, FLOAT, 0, 33 260 203",
    "SQUARED_EUCLIDEAN, BYTE, 0, 1 385 1500",
    "HAMMING, BYTE, 0, 9 101 1500",
    "GROUP_BY, DOUBLE, 0, 6 40000",
    "GROUP_BY, FLOAT, 0, 70000 2",
    "SORT, FLOAT, 0, 200003",
    "SORT, LONG, 0, 1500 70",
    "ARG_SORT, DOUBLE, 0, 140003",
    "ARG_SORT, INT, 1, 9000 13",
    "SEARCH, DOUBLE, 0, 140003",
    "QUANTILES, DOUBLE, 0, 200003",
    "QUANTILES, FLOAT, 0, 3000 37",
    "SEGMENT_QUANTILES, FLOAT, 0, 100003",
    "HISTOGRAM, FLOAT, 0, 270001",
    "SEGMENT_TOP, FLOAT, 0, 140003",
    "ROLLING_FOLD, DOUBLE, 0, 200003",
    "ROLLING_FOLD, FLOAT, 0, 1500 70",
    "ROLLING_STAT, DOUBLE, 0, 100003",
    "LINEAR, FLOAT, 1, 1031 203",
    "LINEAR, DOUBLE, 0, 203 1031"
  })
  void largeViews(Algorithm algorithm, Type type, int axis, String shape) {
    long seed = random(algorithm, shape.hashCode()).nextLong();
    verify(algorithm, Stream.of(new Spec(Op.SUM, type, lengths(shape), axis, seed)));
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource
  void moreLargeViews(Algorithm algorithm) {
    String shapes =
        switch (algorithm) {
          case MAT_MUL, SQUARED_EUCLIDEAN, HAMMING ->
              "130 257 150, 13 33000 17, 1 2200000 1, 2 40000 3, 1 900 1100, 3 900 1100, 1100 900"
                  + " 1, 1100 900 3, 700 1 800, 600 3 700, 9 1 129 600, 40 3 17 130 9, 20000 3 3 3";
          case GROUP_BY -> "1 400000, 2 200000, 100 4000, 4000 100, 50000 8, 400000";
          default -> "400003, 130001 3, 3 130001, 20001 17, 2063 131, 17 16500, 5 7717 7";
        };
    SplittableRandom random = random(algorithm, -1);
    verify(
        algorithm,
        Stream.of(shapes.split(", "))
            .map(shape -> lengths(shape).stream().mapToInt(n -> n).toArray())
            .flatMap(shape -> Stream.of(Spec.random(random, shape), Spec.random(random, shape))));
  }

  private static Stream<Spec> small(Algorithm algorithm, int from, int to) {
    SplittableRandom random = random(algorithm, from);
    return IntStream.range(from, to)
        .mapToObj(i -> Spec.random(random, Draw.shape(random, i % 10 == 0 ? 20_000 : 1500)));
  }

  private static void verify(Algorithm algorithm, Stream<Spec> specs) {
    assertAll(
        specs.map(spec -> () -> Configurations.bySeed(spec.seed(), algorithm.trial(spec)::verify)));
  }

  private static List<Integer> lengths(String shape) {
    return Arrays.stream(shape.split(" ")).map(Integer::valueOf).toList();
  }

  private static SplittableRandom random(Algorithm algorithm, int stream) {
    return new SplittableRandom((SEED * 1_000_003 + algorithm.name().hashCode()) * 31 + stream);
  }
}
