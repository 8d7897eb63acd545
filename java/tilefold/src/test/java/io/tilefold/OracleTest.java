package io.tilefold;

import static io.tilefold.Fixtures.filled;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.TileOrder;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Values;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the oracle itself to the definitions, since the other tests trust it. */
@Tag("once")
class OracleTest {
  @Test
  void sumStartsANewTileAfter128Values() {
    float[] a = filled(130, 1f);
    a[0] = 0x1p24f; // Absorbs the 127 ones of its own tile, but not the next tile's total.
    long sum = TileOrder.reduce(Op.SUM, Type.FLOAT, Dense.of(a).values);
    assertEquals(0x1p24f + 2, Type.FLOAT.box(sum));
  }

  @ParameterizedTest
  @CsvSource({"SUM, ROUGH", "SUM, ZEROS", "PRODUCT, FACTORS", "MAX, SPECIAL"})
  void scanIsTheReductionOfEachPrefix(Op op, Values kind) {
    long[] values = kind.draw(new SplittableRandom(1), Type.FLOAT, (1 << 21) + 20_000);
    long[] scan = TileOrder.scan(op, Scan.Mode.INCLUSIVE, Type.FLOAT, values);
    for (int n : new int[] {1, 2, 128, 129, 300, 16_384, 16_385, 16_513, 40_000, values.length}) {
      assertEquals(TileOrder.reduce(op, Type.FLOAT, Arrays.copyOf(values, n)), scan[n - 1]);
    }
  }
}
