package io.tilefold;

import static io.tilefold.Fixtures.LONG;
import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Fixtures.mask;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.BitSet;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Masks and bitmaps as outputs. */
class MaskOutputsTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 7, 64, 131, 20_000, 3 * LONG})
  void aBitmapKeepsItsOtherBits(int length) {
    Random random = new Random(length);
    int[] values = random.ints(length, 0, 4).toArray();
    View in = View.of(values);
    byte[] before = new byte[length / 4 + 20];
    random.nextBytes(before);
    for (int step : ints(1, 2, -1)) {
      int offset = random.nextInt(70);
      int first = step < 0 ? length - 1 : 0;
      boolean isMasked = length < LONG && random.nextBoolean();
      BitSet right = BitSet.valueOf(before);
      for (int i = 0; i < length; i++) {
        if (!isMasked || values[i] != 3) {
          right.set(offset + first + i * step, values[i] > 1);
        }
      }
      View flags = isMasked ? in.greaterThan(1).where(in.notEqualTo(3)) : in.greaterThan(1);
      Configurations.inEachAccessMode(
          () -> {
            byte[] bits = before.clone();
            flags.copyTo(
                View.ofBits(bits, offset, 2L * length).strided(first, ints(length), ints(step)));
            assertEquals(right, BitSet.valueOf(bits));
          });
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {5, 1000, 3 * LONG})
  void bitmapsAreFilteredAndNegatedInPlace(int length) {
    byte[] before = new byte[length / 8 + 2];
    new Random(length).nextBytes(before);
    BitSet given = BitSet.valueOf(before);
    BitSet right = BitSet.valueOf(before);
    boolean[] keep = new boolean[length];
    for (int i = 0; i < length; i += 3) {
      keep[i] = true;
      right.set(3 + i / 3, given.get(3 + i));
    }
    given.flip(3, 3 + length);
    Configurations.inEachAccessMode(
        () -> {
          byte[] bits = before.clone();
          View view = View.ofBits(bits, 3, length);
          assertEquals((length + 2) / 3, Compact.filter(view, View.of(keep), view));
          assertEquals(right, BitSet.valueOf(bits));
          System.arraycopy(before, 0, bits, 0, bits.length);
          view.not().copyTo(view);
          assertEquals(given, BitSet.valueOf(bits));
        });
  }

  @Test
  void anyTrueByteBecomesTrue() {
    boolean[] out = new boolean[3];
    View.of(ints(1, 2, 3)).where(View.of(new byte[] {5, 0, -128})).present().copyTo(View.of(out));
    assertArrayEquals(mask(true, false, true), out);
  }

  @Test
  void indicesTakeAnAbsentElementAsFalse() {
    View in = View.of(doubles(5, Double.NaN, -1, 2));
    long[] out = {9, 9, 9};
    assertEquals(2, Compact.indices(in.skipNaN().notEqualTo(-1), View.of(out)));
    assertArrayEquals(longs(0, 3, 9), out);
    assertRefused(
        IllegalArgumentException.class,
        () -> Compact.indices(in.atLeast(0).reshape(2, 2), View.of(out)),
        "one axis");
  }
}
