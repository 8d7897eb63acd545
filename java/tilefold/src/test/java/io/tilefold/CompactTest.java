package io.tilefold;

import static io.tilefold.Fixtures.INF;
import static io.tilefold.Fixtures.LONG;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.spread;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactTest {
  @Test
  void dropInfiniteKeepsNanAndPads() {
    float[] out = new float[4];
    assertEquals(2, Compact.dropInfinite(floats(INF, 5, -INF, Float.NaN), out));
    assertArrayEquals(floats(5, Float.NaN, INF, INF), out);

    float[] expected = filled(LONG, INF);
    System.arraycopy(out, 0, expected, 0, 2);
    Configurations.all(
        () -> {
          float[] a = spread(-INF, INF, 5, -INF, Float.NaN);
          assertEquals(2, Compact.dropInfinite(a, a));
          assertArrayEquals(expected, a);
        });
  }

  /** Copied arrays this long pass through windows, unless the output is shorter than the input. */
  @ParameterizedTest
  @ValueSource(ints = {LONG + 20_000, LONG, LONG - LONG / 3})
  void longArraysFillAnyOutputThatHasRoom(int room) {
    float[] values = new float[LONG];
    boolean[] keep = new boolean[LONG];
    float[] filtered = filled(room, -1f);
    float[] padded = filled(room, INF);
    int count = 0;
    for (int i = 0; i < LONG; i++) {
      keep[i] = i % 3 != 2;
      values[i] = keep[i] ? i : -INF;
      if (keep[i]) {
        filtered[count] = i;
        padded[count++] = i;
      }
    }
    int kept = count;
    Configurations.inEachAccessMode(
        () -> {
          float[] out = filled(room, -1f);
          assertEquals(kept, Compact.filter(values, keep, out));
          assertArrayEquals(filtered, out);
          assertEquals(kept, Compact.dropInfinite(values, out));
          assertArrayEquals(padded, out);

          float[] tooShort = new float[kept - 1];
          assertThrows(
              IndexOutOfBoundsException.class, () -> Compact.filter(values, keep, tooShort));
          assertThrows(
              IndexOutOfBoundsException.class, () -> Compact.dropInfinite(values, tooShort));
          assertArrayEquals(new float[kept - 1], tooShort);

          float[] inPlace = values.clone();
          assertEquals(kept, Compact.filter(inPlace, keep, inPlace));
          assertArrayEquals(Arrays.copyOf(filtered, kept), Arrays.copyOf(inPlace, kept));
          assertTrue(Arrays.equals(values, kept, LONG, inPlace, kept, LONG));
        });
  }

  @Test
  void emptyInputsOfTheWrongTypeAreRefusedBesideLongOutputs() {
    View ints = View.of(new int[0]);
    View floats = View.of(new float[0]);
    View noFlags = View.of(new boolean[0]);
    Configurations.inEachAccessMode(
        () -> {
          float[] out = new float[LONG];
          View to = View.of(out);
          assertThrows(IllegalArgumentException.class, () -> Compact.filter(ints, noFlags, to));
          assertThrows(IllegalArgumentException.class, () -> Compact.filter(floats, ints, to));
          assertThrows(
              IllegalArgumentException.class, () -> Compact.dropInfinite(new View[] {ints}, to));
          assertArrayEquals(new float[LONG], out);
        });
  }

  @Test
  void dropInfiniteTakesOneStreamAfterAnother() {
    float[] out = new float[4];
    View[] streams = {View.of(floats(INF, 1)), View.of(floats(2, 3))};
    assertEquals(3, Compact.dropInfinite(streams, View.of(out)));
    assertArrayEquals(floats(1, 2, 3, INF), out);
  }

  @Test
  void onlyARowsFirstComponentDropsIt() {
    float[] out = new float[5];
    View[] streams = {View.of(floats(INF, 1, 2, -INF)).reshape(2, 2)};
    assertEquals(1, Compact.dropInfinite(streams, View.of(out)));
    assertArrayEquals(floats(2, -INF, INF, INF, INF), out);
  }

  @Test
  void interleaveTakesTurns() {
    int[] out = filled(5, 99);
    View[] streams = {View.of(ints(1, 2)), View.of(ints(3, 4))};
    assertEquals(4, Compact.interleave(streams, View.of(out)));
    assertArrayEquals(ints(1, 3, 2, 4, 99), out);
  }

  @Test
  void interleaveTakesAnyNumberOfStreams() {
    int[] data = IntStream.range(0, 3000).toArray();
    View[] streams = new View[1000];
    Arrays.setAll(streams, s -> View.of(ints(s, 1000 + s, 2000 + s)));
    Configurations.small(
        () -> {
          int[] out = new int[data.length];
          assertEquals(data.length, Compact.interleave(streams, View.of(out)));
          assertArrayEquals(data, out);
        });
  }

  @Test
  void oneArrayAsInputCountsAndOutput() {
    Configurations.small(
        () -> {
          int[] a = {2, 0, 1};
          assertEquals(3, Compact.repeat(View.of(a), View.of(a), View.of(a)));
          assertArrayEquals(ints(2, 2, 1), a);
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {17, LONG})
  void noStoreRunsPastTheResult(int n) {
    View in = View.of(IntStream.rangeClosed(1, n).toArray());
    boolean[] keep = new boolean[n];
    keep[0] = true;
    keep[n / 2] = true;
    keep[n - 1] = true;
    Configurations.all(
        () -> {
          int[] around = filled(40, 99);
          int[] expected = filled(40, 99);
          assertThrows(
              IndexOutOfBoundsException.class,
              () -> Compact.filter(in, View.of(keep), View.of(around).range(5, 7)));
          assertArrayEquals(expected, around);

          System.arraycopy(ints(1, n / 2 + 1, n), 0, expected, 5, 3);
          assertEquals(3, Compact.filter(in, View.of(keep), View.of(around).range(5, 8)));
          assertArrayEquals(expected, around);
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {256, LONG})
  void anyByteButZeroIsTrue(int n) {
    int[] in = IntStream.range(0, n).toArray();
    byte[] keep = new byte[n];
    IntStream.of(in).forEach(i -> keep[i] = (byte) i);
    int[] expected = IntStream.of(in).filter(i -> i % 256 != 0).toArray();
    Configurations.all(
        () -> {
          int[] out = new int[expected.length];
          assertEquals(out.length, Compact.filter(View.of(in), View.of(keep), View.of(out)));
          assertArrayEquals(expected, out);
        });
  }
}
