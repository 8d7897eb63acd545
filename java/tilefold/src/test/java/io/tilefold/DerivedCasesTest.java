package io.tilefold;

import static io.tilefold.Fixtures.INF;
import static io.tilefold.Fixtures.LONG;
import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Fixtures.mask;
import static io.tilefold.Fixtures.spot;
import static io.tilefold.Fixtures.spread;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.tilefold.oracle.Type;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Inputs on which other libraries' masks, bitmaps and dot products failed, and ONNX's cases. */
@Tag("once")
class DerivedCasesTest {
  @Test
  void aMaskedNanNeverShows() {
    boolean[] ends = new boolean[LONG];
    ends[spot(0, 4)] = true;
    ends[spot(3, 4)] = true;
    for (View present :
        List.of(
            View.of(floats(3, Float.NaN, INF, 8)).where(View.of(mask(true, false, false, true))),
            View.of(spread(Float.NaN, 3, Float.NaN, INF, 8)).where(View.of(ends)))) {
      Configurations.all(
          () -> {
            assertEquals(11f, Reduce.whole(Op.SUM, present));
            assertEquals(5.5f, Reduce.whole(Op.MEAN, present));
            assertEquals(8f, Reduce.whole(Op.MAX, present));
            assertEquals(24f, Reduce.whole(Op.PRODUCT, present));
            assertEquals(11, new ExactSum().add(present).longValueExact());
          });
    }
  }

  @Test
  void anAbsentElementNeverWinsEvenAgainstTheIdentity() {
    View lowest = View.of(floats(9, -INF, 9, 9)).reshape(2, 2);
    View present = lowest.where(View.of(mask(false, true, false, false)).reshape(2, 2));
    int[] positions = new int[2];
    Reduce.argAlong(Op.MAX, present, 1, View.of(positions));
    assertArrayEquals(ints(1, -1), positions);
    float[] means = new float[2];
    Reduce.along(Op.MEAN, present, ints(1), View.of(means));
    assertArrayEquals(floats(-INF, Float.NaN), means);
  }

  @Test
  void aBitmapStartsAtItsOffset() {
    int[] powers = new int[9];
    Arrays.setAll(powers, i -> 32 << i);
    for (int length : ints(powers.length, LONG)) {
      byte[] bits = Arrays.copyOf(new byte[] {(byte) 0xB5, (byte) 0xE6}, length / 8 + 2);
      bits[1] &= (byte) (length == LONG ? 0x3F : 0xFF);
      int[] values = filled(length, 1);
      System.arraycopy(powers, 0, values, 0, powers.length);
      View valid = View.ofBits(bits, 5, length);
      Configurations.all(
          () -> {
            assertEquals(9888, Reduce.whole(Op.SUM, View.of(values).where(valid)));
            assertEquals(5L, Reduce.whole(Op.SUM, valid));
          });
    }
  }

  @Test
  void aDotProductNeitherStallsNorWraps() {
    float[] ones = filled(20_000_000, 1f);
    assertEquals(2e7f, Reduce.dot(ones, ones));
    for (int length : ints(140_000, 40_000_000)) {
      byte[] lowest = new byte[length];
      Arrays.fill(lowest, Byte.MIN_VALUE);
      Configurations.small(() -> assertEquals(16_384L * length, Reduce.dot(lowest, lowest)));
    }
  }

  @Test
  void anIntegerTotalNeverWrapsUnasked() {
    long six = 6_000_000_000_000_000_000L;
    View terms = View.of(longs(six, six, -5_000_000_000_000_000_000L));
    assertEquals(7_000_000_000_000_000_000L, new ExactSum().add(terms).longValueExact());
    ExactSum tooLarge = new ExactSum().add(terms.where(terms.between(0, Long.MAX_VALUE)));
    assertThrows(ArithmeticException.class, tooLarge::longValueExact);
  }

  @Test
  void aValueWrapsOnlyInACastOrANarrowOutput() {
    View full = View.of(new byte[] {-1}).asUnsigned().strided(0, ints(200), ints(0));
    assertEquals(51_000L, Reduce.whole(Op.SUM, full));
    assertEquals(51_000, Reduce.whole(Op.SUM, full.as(int.class)));
    View hundred = View.of(new byte[] {100});
    assertEquals(200, Reduce.whole(Op.SUM, hundred.plus(hundred).as(int.class)));
    assertEquals((byte) -56, Reduce.whole(Op.SUM, hundred.plus(hundred).as(byte.class)));
    byte[] narrow = new byte[1];
    hundred.plus(hundred).copyTo(View.of(narrow));
    assertEquals(-56, narrow[0]);
    assertEquals(200, Reduce.whole(Op.SUM, hundred.as(int.class).plus(hundred)));
  }

  @Test
  void constantsAndBoundsAreRoundedOnceOrNotAtAll() {
    // By way of a double, this constant would meet a tie and round down.
    long aboveATie = (1L << 60) + (1L << 36) + 1;
    assertEquals(0x1.000002p60f, Reduce.whole(Op.SUM, View.of(floats(0)).plus(aboveATie)));
    assertEquals(1L, Reduce.whole(Op.SUM, View.of(floats(0.1f)).between(0.1, 0.1)));
    View large = View.of(longs(1L << 53, (1L << 53) + 1, Long.MAX_VALUE));
    assertEquals(1L, Reduce.whole(Op.SUM, large.between(0x1p53, 0x1p53)));
    assertEquals(0L, Reduce.whole(Op.SUM, large.between(0x1p63, 0x1p64)));
    assertEquals(0L, Reduce.whole(Op.SUM, large.between(Double.NaN, 0x1p64)));
    assertEquals(0L, Reduce.whole(Op.SUM, View.of(doubles(Double.NaN)).between(-INF, INF)));
  }

  @Test
  void aRecipeReadsItsMemoryAtEachCall() {
    int[] index = ints(0, 0);
    float[] table = floats(1, 2);
    View gathered = View.of(table).rows(View.of(index)).times(10);
    assertEquals(20f, Reduce.whole(Op.SUM, gathered));
    index[1] = 1;
    table[0] = 5;
    assertEquals(70f, Reduce.whole(Op.SUM, gathered));
  }

  @Test
  void onnxSumsOfSizesAndSquares() throws IOException {
    List<Map<String, String>> rows =
        PublicDataTest.table("onnx-fused.tsv").stream()
            .filter(row -> List.of("L1", "SUM_SQUARE").contains(row.get("op")))
            .toList();
    assertEquals(5, rows.size());
    for (Map<String, String> row : rows) {
      View x = View.of(parse(row.get("input"))).reshape(PublicDataTest.integers(row.get("shape")));
      int[] axes = PublicDataTest.integers(row.get("args").substring("axes=".length()));
      float[] expected = parse(row.get("expected"));
      Configurations.small(
          () -> {
            float[] out = filled(expected.length, -1f);
            Reduce.along(
                Op.SUM, row.get("op").equals("L1") ? x.abs() : x.times(x), axes, View.of(out));
            for (int i = 0; i < out.length; i++) {
              assertEquals(expected[i], out[i], 1e-6f * expected[i], row.get("name"));
            }
          });
    }
  }

  private static float[] parse(String list) {
    return (float[]) PublicDataTest.parse(Type.FLOAT, list).toArray();
  }
}
