package io.tilefold;

import static io.tilefold.Fixtures.INF;
import static io.tilefold.Fixtures.LONG;
import static io.tilefold.Fixtures.doubles;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.mask;
import static io.tilefold.Fixtures.spot;
import static io.tilefold.Fixtures.spread;
import static io.tilefold.Fixtures.spreadInts;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.TileOrder;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Values;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ReduceTest {
  @Test
  void aLoneValueIsUntouched() {
    assertEquals(-0f, Reduce.sum(floats(-0f)));
    assertEquals(0f, Reduce.sum(floats(-0f, -0f)));
    assertEquals(-0.0, Reduce.sum(doubles(1, -0.0, 1), 1, 2));
    assertEquals(0.0, Reduce.sum(doubles(1, -0.0, 1), 1, 1));
  }

  @Test
  void charsWrapAndBooleansCount() {
    char[] chars = new char[LONG];
    Arrays.fill(chars, (char) 0xfffd);
    Configurations.all(() -> assertEquals((char) (0xfffdL * LONG), Reduce.sum(chars)));
    assertEquals((char) 0x8001, Reduce.sum(new char[] {0x8000, 1}));
    assertEquals(2, Reduce.sum(mask(true, false, true)));
  }

  @Test
  void aWideSumDoesNotWrap() {
    int[] a = {1_500_000_000, 1_500_000_000, 7};
    assertEquals(3_000_000_007L, Reduce.wideSum(a));
    assertEquals((int) 3_000_000_007L, Reduce.sum(a));
    int[] longer = spreadInts(0, a);
    byte[] bytes = new byte[LONG];
    short[] shorts = new short[LONG];
    Arrays.fill(bytes, Byte.MIN_VALUE);
    Arrays.fill(shorts, Short.MIN_VALUE);
    Configurations.all(
        () -> {
          assertEquals(3_000_000_007L, Reduce.wideSum(longer));
          assertEquals(-128L * LONG, Reduce.wideSum(bytes));
          assertEquals(-32_768L * LONG, Reduce.wideSum(shorts));
        });
  }

  @Test
  void arraysOfBoxesGiveThePrimitiveResult() {
    for (Type type : Type.NUMBERS) {
      for (int length : ints(0, 1, 20_000)) {
        long[] values = Values.ROUGH.draw(new SplittableRandom(1), type, length);
        Number[] boxes = (Number[]) Array.newInstance(type.box(0).getClass(), length);
        Arrays.setAll(boxes, i -> type.box(values[i]));
        assertEquals(type.box(TileOrder.reduce(Op.SUM, type, values)), Reduce.sum(boxes));
      }
    }
  }

  @Test
  void otherNumbersAreSummedAsDoubles() {
    double[] values = new SplittableRandom(1).doubles(20_000).toArray();
    BigDecimal[] decimals =
        Arrays.stream(values).mapToObj(BigDecimal::valueOf).toArray(BigDecimal[]::new);
    long sum = TileOrder.reduce(Op.SUM, Type.DOUBLE, Dense.of(values).values);
    assertEquals(Type.DOUBLE.box(sum), Reduce.sum(decimals));
    assertEquals(3.5, Reduce.sum(new Number[] {1, 2L, 0.5f}));
    assertEquals(3.0, Reduce.sum(new Number[] {1, 2}));
    assertEquals(-0.0, Reduce.sum(new Number[] {-0.0, -0f}));
    assertEquals(0.0, Reduce.sum(new Number[] {-0.0, 0}));
    assertEquals(0.0, Reduce.sum(new BigDecimal[0]));
    assertSame(BigDecimal.TEN, Reduce.sum(new BigDecimal[] {BigDecimal.TEN}));
  }

  @Test
  void wholeBoxesItsResult() {
    assertEquals((byte) 127, Reduce.whole(Op.SUM, View.of(new byte[] {100, 27})));
    assertEquals(200L, Reduce.whole(Op.SUM, View.of(new byte[] {100, 100})));
    assertEquals(100.0, Reduce.whole(Op.MEAN, View.of(new byte[] {100, 100})));
    assertEquals(1.5f, Reduce.whole(Op.MEAN, View.of(floats(1, 2))));
    assertEquals(1L, Reduce.whole(Op.SUM, View.of(mask(true, false))));
    assertEquals(0.5, Reduce.whole(Op.MEAN, View.of(mask(true, false))));
  }

  @Test
  void anEmptyGroupGivesTheIdentity() {
    List<Float> identities = List.of(0f, 1f, INF, -INF, Float.NaN);
    for (Op op : Op.values()) {
      float identity = identities.get(Op.tag(op));
      assertEquals(identity, Reduce.whole(op, View.of(floats())));
      for (int groups : ints(3, LONG)) {
        float[] out = filled(groups, 99f);
        Reduce.along(op, View.of(floats()).reshape(groups, 0), ints(1), View.of(out));
        assertArrayEquals(filled(groups, identity), out);
        Arrays.fill(out, 99);
        Reduce.segments(op, View.of(floats(5)), View.of(new int[groups + 1]), View.of(out));
        assertArrayEquals(filled(groups, identity), out);
      }
    }
    assertEquals(Short.MAX_VALUE, Reduce.whole(Op.MIN, View.of(new short[0])));
    assertEquals(Long.MIN_VALUE, Reduce.whole(Op.MAX, View.of(new long[0])));
  }

  @Test
  void anotherAxisMayBeEmpty() {
    float[] around = {99, 99};
    View in = View.of(floats()).reshape(0, 5);
    Reduce.along(Op.MAX, in, ints(1), View.of(around).range(1, 1));
    Reduce.argAlong(Op.MAX, in, 1, View.of(ints()));
    assertArrayEquals(floats(99, 99), around);
  }

  @Test
  @Tag("once")
  void aFloatTotalDoesNotStallAt2To24() {
    int rows = 16_777_222;
    View ones = View.of(filled(2 * rows, 1f)).reshape(rows, 2);
    float[] out = new float[2];
    Reduce.along(Op.SUM, ones, ints(0), View.of(out));
    assertArrayEquals(floats(16_777_222f, 16_777_222f), out);
  }

  @Test
  void aNanWinsFromAnyPosition() {
    Configurations.small(() -> checkNans(67, 1));
    Configurations.all(() -> checkNans(LONG, (LONG - 1) / 6));
  }

  private static void checkNans(int length, int step) {
    float[] singles = new float[length];
    double[] wide = new double[length];
    for (int i = 0; i < length; i++) {
      singles[i] = (float) i;
      wide[i] = i;
    }
    for (int at = 0; at < length; at += step) {
      singles[at] = Float.NaN;
      wide[at] = Double.longBitsToDouble(-1); // A NaN with its sign bit set.
      assertArrayEquals(
          filled(3, Float.NaN),
          floats(Reduce.min(singles), Reduce.max(singles), Reduce.sum(singles)));
      assertArrayEquals(
          doubles(Double.NaN, Double.NaN), doubles(Reduce.min(wide), Reduce.max(wide)));
      assertArrayEquals(
          filled(4, at),
          ints(
              Reduce.argMin(singles),
              Reduce.argMax(singles),
              Reduce.argMin(wide),
              Reduce.argMax(wide)));
      singles[at] = (float) at;
      wide[at] = at;
    }
  }

  @Test
  void theFirstNanWinsWhateverItsPayload() {
    float[] a = spread(1, 1, Float.intBitsToFloat(0x7fc00001), Float.intBitsToFloat(-1), Float.NaN);
    Configurations.all(
        () -> assertArrayEquals(filled(2, spot(1, 4)), ints(Reduce.argMin(a), Reduce.argMax(a))));
  }

  @Test
  void negativeZeroIsBelowPositiveZeroInEitherOrder() {
    for (float[] zeros : List.of(floats(0f, -0f), floats(-0f, 0f))) {
      int positive = Float.compare(zeros[0], 0f) == 0 ? 0 : 1;
      float[] amongLess = spread(-1, zeros);
      float[] amongMore = spread(1, zeros);
      Configurations.all(
          () -> {
            assertArrayEquals(floats(0f, 0f), floats(Reduce.max(zeros), Reduce.max(amongLess)));
            assertArrayEquals(floats(-0f, -0f), floats(Reduce.min(zeros), Reduce.min(amongMore)));
            assertEquals(positive, Reduce.argMax(zeros));
            assertEquals(spot(positive, 2), Reduce.argMax(amongLess));
            assertEquals(spot(1 - positive, 2), Reduce.argMin(amongMore));
          });
    }
  }

  @Test
  void tiesGoToTheFirstPosition() {
    int[] ties = {4, 9, 2, 9, 9};
    int[] longer = spreadInts(0, ties);
    float[] floating = spread(0, 4, 9, 2, 9, 9);
    Configurations.all(
        () -> {
          assertEquals(1, Reduce.argMax(ties));
          assertEquals(spot(1, 5), Reduce.argMax(longer));
          assertEquals(spot(1, 5), Reduce.argMax(floating));
          assertEquals(1, Reduce.argMin(floating));
        });
  }

  @Test
  void partialsFollowThePack() {
    assertArrayEquals(ints(16, 20), partials(1));
    assertArrayEquals(ints(14, 22), partials(2));
    assertArrayEquals(ints(10, 26), partials(4));
  }

  private static int[] partials(int pack) {
    int[] out = new int[2];
    Reduce.partials(View.of(ints(1, 2, 3, 4, 5, 6, 7, 8)), 4, pack, View.of(out));
    return out;
  }

  @Test
  void arithmeticHappensInTheOutputsType() {
    View hundreds = View.of(new byte[] {100, 100, 100, 100});
    int[] wide = {99};
    byte[] narrow = {99};
    Reduce.along(Op.SUM, hundreds, ints(0), View.of(wide));
    Reduce.along(Op.SUM, hundreds, ints(0), View.of(narrow));
    assertEquals(400, wide[0]);
    assertEquals(-112, narrow[0]);
  }
}
