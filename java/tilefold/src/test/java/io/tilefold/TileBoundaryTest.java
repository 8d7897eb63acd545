package io.tilefold;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.TileOrder;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Typed;
import io.tilefold.oracle.Values;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Sums and scans at the lengths where a vector or a tile fills, and at every alignment. */
@Tag("once")
class TileBoundaryTest {
  static final List<Type> TYPES = Type.NUMBERS;

  @ParameterizedTest
  @FieldSource("TYPES")
  void everyLengthUpToThreeTiles(Type type) {
    for (Values values : Values.values()) {
      Configurations.small(check(type, values, IntStream.rangeClosed(0, 390).toArray()));
    }
  }

  @ParameterizedTest
  @FieldSource("TYPES")
  void everyNumberOfTilesUpTo128(Type type) {
    int[] lengths = IntStream.rangeClosed(1, 128).map(tiles -> 128 * tiles - tiles % 3).toArray();
    Configurations.small(check(type, Values.ROUGH, lengths));
  }

  @ParameterizedTest
  @FieldSource("TYPES")
  void aroundTheLongestScanInJava(Type type) {
    for (Values values : Values.values()) {
      check(type, values, 897, 1023, 1024, 1025).run();
    }
  }

  @ParameterizedTest
  @FieldSource("TYPES")
  void around128Squared(Type type) {
    for (Values values : Values.values()) {
      Configurations.all(check(type, values, 16_383, 16_384, 16_385, 16_512, 16_513, 32_769));
    }
  }

  @ParameterizedTest
  @FieldSource("TYPES")
  void around128Cubed(Type type) {
    int cube = 1 << 21;
    Runnable check = check(type, Values.ROUGH, cube - 1, cube, cube + 1, cube + 16_513);
    // Only floating sums show their order.
    if (type.isFloating()) {
      Configurations.all(check);
    } else {
      Configurations.bySeed(type.width, check);
    }
  }

  @ParameterizedTest
  @FieldSource("TYPES")
  void everyAlignment(Type type) {
    int length = 2200;
    long[] values = Values.ROUGH.draw(new SplittableRandom(3), type, length + 64);
    Object array = Dense.flat(type, values).toArray();
    for (int start = 0; start < 64; start++) {
      int from = start;
      long sum = TileOrder.reduce(Op.SUM, type, Arrays.copyOfRange(values, from, from + length));
      Configurations.small(
          () ->
              assertEquals(
                  type.box(sum), Typed.call(Reduce.class, "sum", array, from, from + length)));
    }
  }

  /** Checks prefixes of one input, whose scan holds the right sum of each. */
  private static Runnable check(Type type, Values kind, int... lengths) {
    int longest = lengths[lengths.length - 1];
    long[] values = kind.draw(new SplittableRandom(longest), type, longest);
    long[] scan = TileOrder.scan(Op.SUM, Scan.Mode.INCLUSIVE, type, values);
    Object all = Dense.flat(type, values).toArray();
    Object allSums = Dense.flat(type, scan).toArray();
    return () -> {
      for (int n : lengths) {
        String where = kind + ", length " + n;
        Number sum = type.box(n == 0 ? 0 : scan[n - 1]);
        Object in = type.newArray(n);
        Object sums = type.newArray(n);
        Object out = type.newArray(n);
        System.arraycopy(all, 0, in, 0, n);
        System.arraycopy(allSums, 0, sums, 0, n);
        assertEquals(sum, Typed.call(Reduce.class, "sum", in), where);
        assertEquals(sum, Typed.call(Scan.class, "inclusive", in, out), where);
        assertTrue(Objects.deepEquals(sums, out), where);

        assertEquals(sum, Typed.call(Scan.class, "exclusive", in, in), where);
        if (n > 0) {
          System.arraycopy(allSums, 0, sums, 1, n - 1);
          System.arraycopy(type.newArray(1), 0, sums, 0, 1);
        }
        assertTrue(Objects.deepEquals(sums, in), where);
      }
    };
  }
}
