package io.tilefold;

import static io.tilefold.Fixtures.LONG;
import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Fixtures.mask;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What derived views and encodings refuse. A refused call changes nothing. */
class DerivedErrorsTest {
  private static final Class<IllegalArgumentException> ILLEGAL = IllegalArgumentException.class;
  private static final Class<IndexOutOfBoundsException> OUTSIDE = IndexOutOfBoundsException.class;

  private final View x = View.of(floats(1, 2, 3, 4));
  private final View whole = View.of(ints(0, 1, 2, 3));
  private final View keep = View.of(mask(true, true, true, true));
  private final View shorts = View.of(new short[4]);
  private final View bytes = View.of(new byte[4]);

  /** Each reads all of a float view of one axis, and may write all of an output as long. */
  private static List<BiConsumer<View, View>> calls(int length) {
    View all = View.of(IntStream.range(0, length).toArray());
    View everyRow = View.of(mask(true)).strided(0, ints(length), ints(0));
    View offsets = View.of(IntStream.rangeClosed(0, length).toArray());
    return List.of(
        View::copyTo,
        (in, out) -> Reduce.whole(Op.MAX, in),
        (in, out) -> new ExactSum().add(in),
        (in, out) -> Reduce.along(Op.SUM, in, ints(), out),
        (in, out) -> Reduce.segments(Op.MEAN, in, offsets, out),
        (in, out) -> Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, in, 0, out),
        (in, out) -> Scan.segments(Op.SUM, Scan.Mode.EXCLUSIVE, in, offsets, out),
        (in, out) -> Scatter.into(Op.SUM, in, all, out),
        (in, out) -> Scatter.reduce(Op.MEAN, in, all, out),
        (in, out) -> Compact.filter(in, everyRow, out),
        (in, out) -> Compact.repeat(in, everyRow, out),
        (in, out) -> Compact.dropInfinite(new View[] {in}, out),
        (in, out) -> Compact.interleave(new View[] {in}, out));
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 5000, LONG})
  void aBadLastIndexUnderRowsLeavesTheOutputAlone(int length) {
    float[] before = filled(length, -7f);
    float[] out = before.clone();
    List<BiConsumer<View, View>> calls = calls(length);
    for (long bad : longs(4, -1, 1L << 32)) {
      long[] index = new long[length];
      index[length - 1] = bad;
      View gathered = x.rows(View.of(index)).plus(1);
      for (BiConsumer<View, View> call : calls) {
        Configurations.inEachAccessMode(
            () -> {
              assertRefused(OUTSIDE, () -> call.accept(gathered, View.of(out)), "= " + bad, "0..3");
              assertArrayEquals(before, out);
            });
      }
    }
  }

  @Test
  void aPresentIndexIsCheckedEvenWhereItsRowIsNotUsed() {
    View index = View.of(ints(0, 4));
    View first = View.of(mask(true, false));
    View gathered = x.rows(index);
    View out = View.of(new float[1]);
    assertAll(
        Stream.<Executable>of(
                () -> Reduce.whole(Op.SUM, gathered.where(first)),
                () -> Reduce.segments(Op.SUM, gathered, View.of(ints(0, 1)), out),
                () -> Compact.filter(gathered, first, out),
                () -> Scatter.into(Op.SUM, x.range(0, 2).where(first), index, out))
            .map(call -> () -> assertRefused(OUTSIDE, call)));
    assertEquals(1f, Reduce.whole(Op.SUM, x.rows(index.where(first))));
  }

  @Test
  void anIndexOfEmptyRowsIsChecked() {
    View gathered = View.of(new float[0]).reshape(4, 0).rows(View.of(ints(0, 4)));
    assertRefused(OUTSIDE, () -> Reduce.whole(Op.SUM, gathered));
  }

  @Test
  void aGatherFromNothingIsRefused() {
    View nothing = View.of(new float[0]);
    View index = View.of(ints(0));
    assertRefused(OUTSIDE, () -> Reduce.whole(Op.SUM, nothing.rows(index)));
    assertEquals(0f, Reduce.whole(Op.SUM, nothing.rows(index.where(View.of(mask(false))))));
  }

  @Test
  void shapesThatDoNotFitAreRefusedWhenTheViewIsMade() {
    View three = x.range(0, 3);
    assertRefused(ILLEGAL, () -> x.plus(three), "[4]", "[3]");
    assertRefused(ILLEGAL, () -> three.where(keep), "[4]", "[3]");
    View column = x.strided(0, longs(1L << 20, 1), longs(0, 0));
    allIllegal(
        () -> column.times(column.transpose()),
        () -> x.rows(whole.reshape(2, 2)),
        () -> x.range(0, 1).reshape(ints()).rows(whole),
        () -> x.reshape(-1, -1),
        () -> x.reshape(3, -1),
        () -> x.reshape(-2, -2),
        () -> x.range(0, 0).reshape(0, -1),
        () -> x.reshape(2, 2).permute(0, -2),
        () -> x.reshape(2, 2).permute(0),
        () -> x.reshape(2, 2).permute(0, 2),
        () -> x.reshape(2, 2).transpose().reshape(4),
        () -> x.copyTo(View.of(new float[5])),
        () -> Reduce.dot(floats(1), floats(1, 2)),
        () -> Reduce.dot(new byte[2], new byte[1]));
  }

  @Test
  void typesThatDoNotMeetNameAs() {
    assertRefused(ILLEGAL, () -> x.plus(whole), "as(");
    assertRefused(ILLEGAL, () -> View.of(longs(1)).times(x), "as(");
    assertRefused(ILLEGAL, () -> whole.min(x), "as(");
    for (String function : List.of("sqrt", "exp", "log", "tanh", "sigmoid", "erf", "gelu")) {
      assertRefused(ILLEGAL, () -> FunctionsTest.on(whole, function), function, "as(");
    }
    assertEquals(byte.class, keep.times(keep).elementType());
    assertEquals((short) 6, Reduce.whole(Op.SUM, whole.as(short.class)));
    assertEquals(6f, Reduce.whole(Op.SUM, whole.as(float.class)));
    assertEquals(10L, Reduce.whole(Op.SUM, x.as(long.class)));
    allIllegal(
        () -> whole.dividedBy(whole),
        () -> whole.dividedBy(2),
        () -> whole.dividedBy(2.0),
        () -> whole.not(),
        () -> keep.and(bytes),
        () -> x.or(keep),
        () -> x.as(String.class),
        () -> bytes.as(boolean.class),
        () -> x.where(whole),
        () -> x.rows(x),
        () -> x.asFloat16(),
        () -> bytes.asBfloat16(),
        () -> shorts.asFloat16().asUnsigned(),
        () -> View.of(longs(1)).asUnsigned(),
        () -> keep.asUnsigned(),
        () -> whole.copyTo(x));
  }

  @Test
  void aConstantOfAnIntegerViewIsAWholeNumberThatLongHolds() {
    assertEquals(128L, Reduce.whole(Op.MAX, bytes.plus(128)));
    assertEquals(-129L, Reduce.whole(Op.MIN, keep.times(-129)));
    assertEquals(32_768L, Reduce.whole(Op.MAX, bytes.asUnsigned().plus(32_768)));
    assertEquals(Integer.MIN_VALUE, Reduce.whole(Op.MIN, whole.minus(1L << 31)));
    allIllegal(
        () -> whole.times(0.5),
        () -> whole.plus(Double.NaN),
        () -> whole.plus(Double.POSITIVE_INFINITY),
        () -> View.of(longs(1)).plus(0x1p63));
    assertEquals(Long.MIN_VALUE, Reduce.whole(Op.SUM, View.of(longs(0)).plus(-0x1p63)));
    assertEquals((byte) -128, Reduce.whole(Op.MIN, keep.times(-128.0)));
  }

  @Test
  void stridesAndEncodingsAreForStoredViews() {
    for (View derived : List.of(shorts.plus(1), shorts.rows(whole), shorts.where(keep))) {
      assertArrayEquals(longs(1), derived.range(0, 1).shape());
      assertArrayEquals(longs(1, 4), derived.reshape(4, 1).transpose().shape());
      assertArrayEquals(longs(4), derived.permute(0).rows(whole).shape());
      Stream.<Executable>of(
              () -> derived.strided(0, ints(1), ints(1)),
              derived::asFloat16,
              derived::asBfloat16,
              derived::asUnsigned)
          .forEach(call -> assertRefused(ILLEGAL, call, "before the steps", "copyTo"));
    }
  }

  @Test
  void recipesAndUnsignedViewsAreNoOutputsAndMasksTakeOnlyMasks() {
    View halves = shorts.asFloat16();
    allIllegal(
        () -> x.copyTo(x.abs()),
        () -> x.copyTo(x.rows(whole)),
        () -> Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, x, 0, x.where(keep)),
        () -> bytes.copyTo(bytes.asUnsigned()),
        () -> bytes.copyTo(View.ofBits(new byte[1], 0, 4)),
        () -> bytes.copyTo(keep),
        () -> Scatter.into(Op.SUM, x, whole, halves),
        () -> Scatter.reduce(Op.MAX, x, whole, halves),
        () -> {
          try (ScatterPlan plan = ScatterPlan.of(ints(0), ints(0), 4, 4)) {
            plan.into(Op.SUM, x, halves);
          }
        });
  }

  /** No element is absent here, so it is the recipe that is refused. */
  @Test
  void absenceIsRefusedWhereItHasNoMeaning() {
    float[] out = new float[4];
    View to = View.of(out);
    View offsets = View.of(ints(0, 1, 2, 3, 4)).where(View.of(mask(true)));
    for (View in : List.of(x.where(keep), x.skipNaN().plus(1), x.rows(whole.where(keep)))) {
      allIllegal(
          () -> Compact.filter(in, keep, to),
          () -> Compact.repeat(in, keep, to),
          () -> Compact.dropInfinite(new View[] {in}, to),
          () -> Compact.interleave(new View[] {in}, to));
    }
    allIllegal(
        () -> Compact.repeat(x, keep.where(keep), to),
        () -> Reduce.segments(Op.SUM, x, offsets, to),
        () -> Scan.segments(Op.SUM, Scan.Mode.INCLUSIVE, x, offsets, to));
    assertArrayEquals(new float[4], out);
  }

  @Test
  void bitsAndAddressesAreCheckedAsFarAsTheyCanBe() {
    for (long[] span : List.of(longs(9, 8), longs(-1, 1), longs(Long.MAX_VALUE, 2))) {
      assertRefused(OUTSIDE, () -> View.ofBits(new byte[2], span[0], span[1]));
      assertRefused(
          OUTSIDE, () -> View.ofBits(ByteBuffer.allocate(3).position(1), span[0], span[1]));
    }
    assertThrows(RuntimeException.class, () -> View.ofBits(new byte[2], 0, -1));
    assertRefused(NullPointerException.class, () -> View.ofAddress(8, 0, int.class, null), "owner");
    allIllegal(
        () -> View.ofAddress(0, 1, int.class, this),
        () -> View.ofAddress(8, -1, int.class, this),
        () -> View.ofAddress(8, Long.MAX_VALUE, int.class, this),
        () -> View.ofAddress(8, 0, String.class, this));
  }

  @Test
  void sixteenStoredViewsAreTheLimit() {
    View sum = x;
    for (int doubling = 0; doubling < 4; doubling++) {
      sum = sum.plus(sum);
    }
    View sixteen = sum;
    Configurations.small(() -> assertEquals(160f, Reduce.whole(Op.SUM, sixteen)));
    assertRefused(ILLEGAL, () -> sixteen.plus(sixteen), "16");
    assertRefused(ILLEGAL, () -> sixteen.where(keep), "16");
  }

  @Test
  void sixtyFourStepsAreTheLimit() {
    View sum = x;
    for (int step = 0; step < 64; step++) {
      sum = sum.plus(1);
    }
    View longest = sum;
    Configurations.small(() -> assertEquals(266f, Reduce.whole(Op.SUM, longest)));
    assertRefused(ILLEGAL, longest::abs, "64");
  }

  @Test
  void aRecipeThatLeansRightNeedsAllItsOperandsAtOnce() {
    View sum = x;
    for (int views = 1; views < 16; views++) {
      sum = x.as(double.class).times(2).abs().plus(sum);
    }
    View deepest = sum;
    Configurations.small(() -> assertEquals(310.0, Reduce.whole(Op.SUM, deepest)));
  }

  @Test
  void anIndexThatChangesUnderACallGivesAResultOrAnError() throws InterruptedException {
    int length = 150_000;
    int[] index = new int[length];
    View gathered = x.rows(View.of(index)).plus(1);
    AtomicBoolean done = new AtomicBoolean();
    Thread spoiler = new Thread(() -> spoil(index, done));
    spoiler.start();
    try {
      for (BiConsumer<View, View> call : calls(length)) {
        Configurations.all(
            () -> {
              float[] out = filled(length + 2, -7f);
              try {
                call.accept(gathered, View.of(out).range(1, length + 1));
              } catch (IndexOutOfBoundsException e) {
                assertTrue(e.getMessage().contains("0..3"), e.getMessage());
              }
              assertArrayEquals(floats(-7, -7), floats(out[0], out[length + 1]));
            });
      }
    } finally {
      done.set(true);
      spoiler.join();
    }
    assertEquals(2f * length, Reduce.whole(Op.SUM, gathered));
  }

  /** Spoils few places, so that a call often checks a good value and then meets a bad one. */
  private static void spoil(int[] index, AtomicBoolean done) {
    SplittableRandom random = new SplittableRandom(1);
    while (!done.get()) {
      int at = random.nextInt(index.length);
      for (int value : ints(random.nextInt(), 0)) {
        index[at] = value;
        for (int pause = 0; pause < 10; pause++) {
          VarHandle.fullFence();
        }
      }
    }
  }

  private static void allIllegal(Executable... calls) {
    assertAll(
        IntStream.range(0, calls.length)
            .mapToObj(i -> () -> assertThrows(ILLEGAL, calls[i], "call " + i)));
  }
}
