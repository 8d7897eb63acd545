package io.tilefold;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.junit.jupiter.api.Test;

/** A segment too large for any buffer. The tests are compiled for JDK 17, hence the reflection. */
class MemorySegmentTest {
  private static final long FLOATS = (1L << 29) + 1000;

  @Test
  void sumsASegmentOfMoreThan2GiB() throws Exception {
    assumeTrue(Runtime.version().feature() >= 22, "MemorySegment needs JDK 22 or later");
    Class<?> arenas = Class.forName("java.lang.foreign.Arena");
    try (AutoCloseable arena = (AutoCloseable) arenas.getMethod("ofConfined").invoke(null)) {
      Object segment = arenas.getMethod("allocate", long.class).invoke(arena, FLOATS * Float.BYTES);
      element(segment, 0).putFloat(0, 1);
      element(segment, 1L << 29).putFloat(0, 8);
      element(segment, FLOATS - 1).putFloat(0, 2);

      long address = (long) segments().getMethod("address").invoke(segment);
      View all = View.ofAddress(address, FLOATS, float.class, segment);
      Configurations.inEachAccessMode(() -> assertEquals(11f, Reduce.whole(Op.SUM, all)));
      View ends = all.rows(View.of(new long[] {FLOATS - 1, 1L << 29}));
      assertEquals(16f, Reduce.whole(Op.PRODUCT, ends));
      ends.plus(1).copyTo(all.range(FLOATS - 2, FLOATS));
      assertEquals(9f, element(segment, FLOATS - 1).getFloat(0));
    }
  }

  private static Class<?> segments() throws ClassNotFoundException {
    return Class.forName("java.lang.foreign.MemorySegment");
  }

  private static ByteBuffer element(Object segment, long index)
      throws ReflectiveOperationException {
    Object slice =
        segments()
            .getMethod("asSlice", long.class, long.class)
            .invoke(segment, index * Float.BYTES, (long) Float.BYTES);
    ByteBuffer bytes = (ByteBuffer) segments().getMethod("asByteBuffer").invoke(slice);
    return bytes.order(ByteOrder.nativeOrder());
  }
}
