package io.tilefold;

import static io.tilefold.Fixtures.assertSameBits;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.oracle.Half;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Halves are read exactly, and written with one rounding to nearest even. */
@Tag("once")
class HalvesTest {
  @Test
  void theOracleKnowsTheFormats() {
    assertEquals(1f, Half.FLOAT16.toFloat((short) 0x3c00));
    assertEquals(65504f, Half.FLOAT16.toFloat((short) 0x7bff));
    assertEquals(-0x1p-24f, Half.FLOAT16.toFloat((short) 0x8001));
    for (int bits = 0; bits < 1 << 16; bits++) {
      assertEquals(Float.intBitsToFloat(bits << 16), Half.BFLOAT16.toFloat((short) bits));
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyValueReadsBackExactly(Half half) {
    short[] all = new short[1 << 16];
    float[] expected = new float[all.length];
    for (int i = 0; i < all.length; i++) {
      all[i] = (short) i;
      expected[i] = half.toFloat(all[i]);
    }
    Configurations.small(
        () -> {
          float[] read = new float[all.length];
          half.on(View.of(all)).copyTo(View.of(read));
          assertSameBits(expected, read);
          short[] written = write(half, read);
          for (int i = 0; i < all.length; i++) {
            assertEquals(expected[i], half.toFloat(written[i]));
          }
        });
  }

  /** The last tie lies between the largest value and the infinity. */
  @ParameterizedTest
  @EnumSource
  void everyTieGoesToEvenAndItsNeighboursToTheNearer(Half half) {
    float[] values = new float[6 * half.infinity()];
    short[] expected = new short[values.length];
    for (int below = 0, i = 0; below < half.infinity(); below++) {
      float tie = (float) ((half.unbounded(below) + half.unbounded(below + 1)) / 2);
      float[] near = floats(Math.nextDown(tie), tie, Math.nextUp(tie));
      int[] rounded = ints(below, below + below % 2, below + 1);
      for (int k = 0; k < 6; k++, i++) {
        values[i] = k < 3 ? near[k] : -near[k - 3];
        expected[i] = (short) (rounded[k % 3] + (k < 3 ? 0 : 0x8000));
        assertEquals(expected[i], half.round(values[i]), "the oracle");
      }
    }
    Configurations.small(() -> assertArrayEquals(expected, write(half, values)));
  }

  @ParameterizedTest
  @EnumSource
  void anyFloatRoundsAsTheOracleDoes(Half half) {
    int[] bits = new SplittableRandom(16).ints(10_007).toArray();
    // Rounding must not turn a NaN whose payload is all in the low bits into an infinity.
    int[] edges = ints(0x7f80_0001, 0xffff_ffff, 0x7f7f_ffff, 0xff80_0000, 0x8000_0000, 1);
    System.arraycopy(edges, 0, bits, 0, edges.length);
    System.arraycopy(edges, 0, bits, bits.length - edges.length, edges.length);
    float[] values = new float[bits.length];
    for (int i = 0; i < bits.length; i++) {
      values[i] = Float.intBitsToFloat(bits[i]);
    }
    Configurations.small(
        () -> {
          short[] written = write(half, values);
          for (int i = 0; i < values.length; i++) {
            assertEquals(half.toFloat(half.round(values[i])), half.toFloat(written[i]));
          }
        });
  }

  /** Added as halves, ones would stall at 2,048. */
  @Test
  void halvesAreAddedAsFloats() {
    short[] ones = new short[3000];
    Arrays.fill(ones, Half.FLOAT16.round(1));
    Configurations.small(
        () -> {
          short[] sums = ones.clone();
          View inPlace = View.of(sums).asFloat16();
          Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, inPlace, 0, inPlace);
          assertEquals(3000f, Half.FLOAT16.toFloat(sums[2999]));
          for (int i = 0; i < sums.length; i++) {
            assertTrue(sums[i] == Half.FLOAT16.round(i + 1f), "at " + i);
          }
        });
  }

  private static short[] write(Half half, float[] values) {
    short[] out = new short[values.length];
    View.of(values).copyTo(half.on(View.of(out)));
    return out;
  }
}
