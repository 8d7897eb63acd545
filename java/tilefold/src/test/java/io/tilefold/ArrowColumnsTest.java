package io.tilefold;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.Float2Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.UInt1Vector;
import org.apache.arrow.vector.UInt4Vector;
import org.apache.arrow.vector.util.TransferPair;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Arrow's own vectors, read where they lie, give what Arrow's accessors give. */
@Tag("once")
class ArrowColumnsTest {
  private static final int ROWS = 100_003;

  private final BufferAllocator allocator = new RootAllocator();
  private final List<BaseFixedWidthVector> vectors = new ArrayList<>();
  private final SplittableRandom random = new SplittableRandom(19);

  @AfterEach
  void close() {
    vectors.forEach(BaseFixedWidthVector::close);
    allocator.close();
  }

  @Test
  void nullableDoublesWholeAndSliced() {
    Float8Vector column = new Float8Vector("x", allocator);
    fill(column, i -> column.set(i, random.nextInt(1000) / 8.0));
    assertSums(data(column, double.class), column, column::get);

    int from = 1003;
    int length = 50_000;
    TransferPair pair = column.getTransferPair(allocator);
    pair.splitAndTransfer(from, length);
    Float8Vector slice = (Float8Vector) pair.getTo();
    vectors.add(slice);
    assertSums(data(slice, double.class), slice, slice::get);

    // Arrow shifts a slice's bitmap into new memory. A bit offset needs no such copy.
    View valid = View.ofBits(column.getValidityBuffer().nioBuffer(0, ROWS / 8 + 1), from, length);
    View values = data(column, double.class).range(from, from + length);
    assertEquals(sum(slice, slice::get), Reduce.whole(Op.SUM, values.where(valid)));
  }

  @Test
  void unsignedIntegers() {
    UInt1Vector bytes = new UInt1Vector("bytes", allocator);
    fill(bytes, i -> bytes.set(i, random.nextInt(256)));
    assertSums(data(bytes, byte.class).asUnsigned(), bytes, i -> (double) bytes.getValueAsLong(i));
    UInt4Vector ints = new UInt4Vector("ints", allocator);
    fill(ints, i -> ints.set(i, random.nextInt()));
    assertSums(data(ints, int.class).asUnsigned(), ints, i -> (double) ints.getValueAsLong(i));
  }

  @Test
  void halvesInAndOut() {
    Float2Vector halves = new Float2Vector("halves", allocator);
    fill(halves, i -> halves.setWithPossibleTruncate(i, random.nextFloat(-100, 100)));
    View view = data(halves, short.class).asFloat16();
    assertSums(view, halves, halves::getValueAsFloat);

    double before = sum(halves, halves::getValueAsFloat);
    view.times(2).where(validity(halves)).copyTo(view);
    assertEquals(2 * before, sum(halves, halves::getValueAsFloat));
  }

  @Test
  void aNullableBooleanColumnFilters() {
    BitVector flags = new BitVector("flags", allocator);
    fill(flags, i -> flags.set(i, random.nextInt(2)));
    View bits = View.ofBits(flags.getDataBuffer().nioBuffer(0, ROWS / 8 + 1), 0, ROWS);
    assertSums(bits, flags, flags::get);
  }

  /** A null keeps the value that was set before it, so a bitmap that is ignored shows. */
  private void fill(BaseFixedWidthVector vector, IntConsumer set) {
    vectors.add(vector);
    vector.allocateNew(ROWS);
    for (int i = 0; i < ROWS; i++) {
      set.accept(i);
      if (random.nextInt(4) == 0) {
        vector.setNull(i);
      }
    }
    vector.setValueCount(ROWS);
  }

  /** This is the manual's example. */
  @Test
  void aSliceIsComputedOnAndComesOutWithItsValidity() {
    Float8Vector prices = new Float8Vector("prices", allocator);
    fill(prices, i -> prices.set(i, random.nextDouble(-1, 9)));
    Float8Vector logs = new Float8Vector("logs", allocator);
    vectors.add(logs);
    int from = 1003;
    int rows = 50_001;
    logs.allocateNew(rows);
    logs.setValueCount(rows);

    View result =
        data(prices, double.class).where(validity(prices)).range(from, from + rows).log().skipNaN();
    result.copyTo(data(logs, double.class));
    result.present().copyTo(validity(logs));

    for (int i = 0; i < rows; i++) {
      assertEquals(prices.isNull(from + i) || prices.get(from + i) < 0, logs.isNull(i));
      if (!logs.isNull(i)) {
        assertEquals(Math.log(prices.get(from + i)), logs.get(i), 2 * Math.ulp(logs.get(i)));
      }
    }
  }

  private static View data(BaseFixedWidthVector vector, Class<?> type) {
    return View.ofAddress(vector.getDataBufferAddress(), vector.getValueCount(), type, vector);
  }

  private static View validity(BaseFixedWidthVector vector) {
    int rows = vector.getValueCount();
    return View.ofBits(vector.getValidityBuffer().nioBuffer(0, (rows + 7) / 8), 0, rows);
  }

  /** All values here add exactly in double, so the order makes no difference. */
  private static double sum(BaseFixedWidthVector vector, IntToDoubleFunction get) {
    return IntStream.range(0, vector.getValueCount())
        .filter(i -> !vector.isNull(i))
        .mapToDouble(get)
        .sum();
  }

  private static void assertSums(
      View values, BaseFixedWidthVector vector, IntToDoubleFunction get) {
    View present = values.as(double.class).where(validity(vector));
    double sum = sum(vector, get);
    long count = vector.getValueCount() - (long) vector.getNullCount();
    Configurations.all(
        () -> {
          assertEquals(sum, Reduce.whole(Op.SUM, present));
          assertEquals(sum / (double) count, Reduce.whole(Op.MEAN, present));
          assertEquals(count, Reduce.whole(Op.SUM, validity(vector)));
        });
  }
}
