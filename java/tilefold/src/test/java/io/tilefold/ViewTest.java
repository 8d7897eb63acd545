package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tilefold.oracle.Type;
import io.tilefold.oracle.Typed;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ViewTest {
  private static final Class<IllegalArgumentException> ILLEGAL = IllegalArgumentException.class;
  private static final Class<IndexOutOfBoundsException> OUTSIDE = IndexOutOfBoundsException.class;

  private final View six = View.of(ints(0, 1, 2, 3, 4, 5));
  private final View transposed = six.strided(0, ints(3, 2), ints(1, 3));

  @ParameterizedTest
  @EnumSource
  void describesAnArray(Type type) {
    View view = Typed.view(type.newArray(7));
    assertEquals(type.primitive, view.elementType());
    assertEquals(7, view.size());
    assertArrayEquals(longs(7), view.shape());
  }

  @Test
  void layoutsCompose() {
    assertArrayEquals(ints(3, 4, 5), read(six.reshape(2, 3).range(1, 2)));
    assertArrayEquals(ints(1, 4, 2, 5), read(transposed.range(1L, 3L)));
    assertArrayEquals(
        ints(5, 3), read(six.range(2, 6).reshape(2, 2).strided(3, ints(2), ints(-2))));
    assertArrayEquals(ints(3, 2), read(six.strided(5, ints(6), ints(-1)).range(2, 4)));
    assertArrayEquals(ints(4, 4, 4), read(six.strided(4, ints(3), ints(0))));
    assertEquals("int view with shape [3, 2] and strides [1, 3]", transposed.toString());
  }

  @Test
  void noAxesMakeAScalar() {
    View scalar = six.range(4, 5).reshape();
    assertEquals(1, scalar.size());
    assertArrayEquals(ints(4), read(scalar));
    assertEquals(4, Reduce.whole(Op.SUM, scalar));
    assertRefused(ILLEGAL, () -> scalar.range(0, 1), "no axes");
  }

  @Test
  void emptyViewsFitAnywhere() {
    assertEquals(0, Reduce.whole(Op.SUM, six.range(6, 6)));
    assertEquals(0, Reduce.whole(Op.SUM, six.strided(5, ints(6), ints(-1)).range(6, 6)));
    assertEquals(1, Reduce.whole(Op.PRODUCT, View.of(ints()).strided(-1, ints(0), ints(-1))));
    assertArrayEquals(longs(5, 0), transposed.range(1, 1).reshape(5, 0).shape());
  }

  @Test
  void isImmutableButSeesNewContents() {
    int[] data = {1, 2};
    long[] shape = {2};
    long[] strides = {1};
    View view = View.of(data).reshape(shape).strided(0, shape, strides);
    shape[0] = 99;
    strides[0] = 99;
    view.shape()[0] = 99;
    data[1] = 7;
    assertArrayEquals(ints(1, 7), read(view));
  }

  @Test
  void aReshapeNeverCopies() {
    assertRefused(ILLEGAL, () -> transposed.reshape(6), "needs a copy", "copyTo");
    assertRefused(ILLEGAL, () -> transposed.strided(0, ints(1), ints(1)), "contiguous");
    View padded = six.strided(0L, longs(1, 6, 1), longs(Long.MAX_VALUE, 1, Long.MIN_VALUE));
    assertArrayEquals(ints(0, 1, 2, 3, 4, 5), read(padded.reshape(3, 2)));
  }

  @Test
  void refusesWhatLeavesTheView() {
    assertRefused(OUTSIDE, () -> six.range(-1, 2), "from = -1 is outside 0..6");
    assertRefused(OUTSIDE, () -> six.range(3, 2), "to = 2 is outside 3..6");
    assertRefused(OUTSIDE, () -> transposed.range(0, 4), "to = 4 is outside 0..3");
    assertRefused(OUTSIDE, () -> six.strided(6, ints(1), ints(1)), "offset = 6 is outside 0..5");
    assertRefused(OUTSIDE, () -> six.strided(0, ints(2, 3), ints(4, 1)), "strides[1] = 1");
    assertRefused(OUTSIDE, () -> six.range(2, 4).strided(0, ints(2), ints(-1)), "strides[0] = -1");
    assertRefused(OUTSIDE, () -> six.range(2, 2).strided(0, ints(), ints()), "empty");
  }

  @Test
  void refusesShapesThatDoNotFit() {
    assertRefused(ILLEGAL, () -> six.reshape(2, 2), "[2, 2]", "6");
    assertRefused(ILLEGAL, () -> six.reshape(-2, -3), "shape[0] = -2");
    assertRefused(ILLEGAL, () -> six.strided(0, ints(2), ints(1, 1)), "strides");
    assertRefused(
        ILLEGAL, () -> View.of(ByteBuffer.allocate(6), int.class, ByteOrder.BIG_ENDIAN), "6", "4");
  }

  @ParameterizedTest
  @ValueSource(classes = {Float.class, char.class, boolean.class, float[].class})
  void refusesOtherElementTypes(Class<?> type) {
    assertRefused(
        ILLEGAL, () -> View.of(ByteBuffer.allocate(8), type, ByteOrder.BIG_ENDIAN), "elementType");
  }

  @Test
  void keepsItsLimits() {
    assertArrayEquals(ints(2), read(six.range(2, 3).reshape(filled(32, 1))));
    assertRefused(ILLEGAL, () -> six.range(2, 3).reshape(filled(33, 1)), "33", "32");
    assertEquals(1L << 35, six.strided(0, longs(1L << 20, 1 << 15), longs(0, 0)).size());
    assertRefused(ILLEGAL, () -> six.strided(0, longs((1L << 35) + 1), longs(0)), "2^35");
  }

  @ParameterizedTest
  @ValueSource(longs = {Long.MAX_VALUE, Long.MAX_VALUE / 2 + 1, Long.MIN_VALUE, 1L << 36})
  void refusesNumbersThatWouldOverflow(long huge) {
    assertRefused(ILLEGAL, () -> six.reshape(huge, huge), "shape[0]");
    assertRefused(ILLEGAL, () -> six.strided(0, longs(0, huge), longs(0, 0)), "shape[1]");
    assertRefused(OUTSIDE, () -> six.strided(0, longs(5), longs(huge)), "strides[0]");
    assertRefused(OUTSIDE, () -> six.strided(0, longs(2, 2), longs(huge, -huge)), "strides[0]");
    assertRefused(OUTSIDE, () -> six.strided(huge, longs(1), longs(1)), "offset");
    assertRefused(OUTSIDE, () -> six.range(huge, huge), "from");
  }

  @Property(seed = "1", edgeCases = EdgeCasesMode.NONE)
  boolean acceptsExactlyTheStridesThatStayInside(
      @ForAll @LongRange(min = -1, max = 6) long offset,
      @ForAll @LongRange(min = 1, max = 4) long rows,
      @ForAll @LongRange(min = 1, max = 4) long columns,
      @ForAll @LongRange(min = -4, max = 4) long rowStride,
      @ForAll @LongRange(min = -4, max = 4) long columnStride) {
    boolean inside = true;
    for (long i = 0; i < rows * columns; i++) {
      long position = offset + i / columns * rowStride + i % columns * columnStride;
      inside &= position >= 0 && position < 6;
    }
    try {
      six.strided(offset, longs(rows, columns), longs(rowStride, columnStride));
      return inside;
    } catch (IndexOutOfBoundsException e) {
      return !inside;
    }
  }

  @Test
  void oneLengthOfAShapeMayBeInferred() {
    assertArrayEquals(longs(2, 3, 1), six.reshape(2, -1, 1).shape());
    assertArrayEquals(longs(0, 4), six.range(0, 0).reshape(-1, 4).shape());
    assertRefused(ILLEGAL, () -> six.reshape(-1, -1), "[-1, -1]", "more than one");
    assertRefused(ILLEGAL, () -> six.reshape(-1, 4), "[-1, 4]", "6 elements");
    assertRefused(ILLEGAL, () -> six.range(0, 0).reshape(-1, 0), "[-1, 0]");
  }

  @Test
  void axesArePermuted() {
    View cube = six.reshape(1, 2, 3);
    assertArrayEquals(longs(3, 1, 2), cube.permute(-1, 0, 1).shape());
    assertArrayEquals(ints(0, 3, 1, 4, 2, 5), read(cube.permute(-1, 0, 1)));
    assertArrayEquals(longs(3, 2, 1), cube.transpose().shape());
    assertArrayEquals(read(six), read(transposed.transpose().reshape(6)));
    assertRefused(ILLEGAL, () -> cube.permute(0, 1), "2 elements", "3 axes");
    assertRefused(ILLEGAL, () -> cube.permute(0, 1, 3), "axes[2] = 3 is outside -3..2");
    assertRefused(ILLEGAL, () -> cube.permute(0, 2, -1), "axes[2] = -1", "twice");
  }

  @Test
  void encodingsNeedTheirOwnStorage() {
    View shorts = View.of(new short[] {-1, 0x3c00});
    assertArrayEquals(ints(0xffff, 0x3c00), read(shorts.asUnsigned()));
    assertEquals(1f, Reduce.whole(Op.SUM, shorts.range(1, 2).asFloat16()));
    assertEquals(0x1p-7f, Reduce.whole(Op.SUM, shorts.asBfloat16().range(1, 2)));
    assertRefused(ILLEGAL, six::asFloat16, "short", "holds int");
    assertRefused(ILLEGAL, View.of(new byte[1]).asUnsigned()::asBfloat16, "unsigned byte");
    for (View view :
        List.of(
            View.of(longs()),
            View.of(new float[0]),
            View.of(new boolean[0]),
            shorts.asUnsigned(),
            shorts.asFloat16())) {
      assertRefused(ILLEGAL, view::asUnsigned, "byte, short or int");
    }
  }

  @Test
  void bitsCountFromABuffersPosition() {
    for (ByteBuffer bits : List.of(ByteBuffer.allocate(3), ByteBuffer.allocateDirect(3))) {
      bits.put(1, (byte) 0xB5).put(2, (byte) 0xE6).position(1);
      assertArrayEquals(ints(1, 0, 1, 0, 1, 1, 0, 0, 1), read(View.ofBits(bits, 5, 9)));
      assertArrayEquals(
          ints(1, 1, 0), read(View.ofBits(bits.asReadOnlyBuffer(), 5, 9).range(4, 7)));
      assertRefused(OUTSIDE, () -> View.ofBits(bits, 5, 12), "length = 12 is outside 0..11");
      assertRefused(OUTSIDE, () -> View.ofBits(bits, -1, 1), "offset = -1 is outside 0..16");
      assertRefused(OUTSIDE, () -> View.ofBits(bits, 1, Long.MAX_VALUE), "length");
      assertRefused(ILLEGAL, () -> View.ofBits(bits, 0, -1), "length = -1");
    }
  }

  @Test
  void anAddressIsCheckedAsFarAsItCanBe() {
    assertEquals(0, Reduce.whole(Op.SUM, View.ofAddress(0, 0, int.class, this)));
    assertRefused(ILLEGAL, () -> View.ofAddress(0, 1, int.class, this), "address = 0");
    assertRefused(ILLEGAL, () -> View.ofAddress(8, -1, int.class, this), "length = -1");
    assertRefused(ILLEGAL, () -> View.ofAddress(8, (1L << 35) + 1, int.class, this), "2^35");
  }

  private static int[] read(View view) {
    int[] values = new int[(int) view.size()];
    Reduce.along(Op.SUM, view, ints(), View.of(values));
    return values;
  }
}
