package io.tilefold;

import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.Oracle;
import io.tilefold.oracle.Storage;
import io.tilefold.oracle.Storage.Format;
import io.tilefold.oracle.Storage.Kind;
import io.tilefold.oracle.TileOrder;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Values;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BufferTest {
  @ParameterizedTest
  @EnumSource
  void everyTypeOrderAndAlignment(Kind kind) {
    for (Type type : Type.NUMBERS) {
      long[] values = Values.ROUGH.draw(new SplittableRandom(1), type, 5000);
      long[] scan = TileOrder.scan(Op.SUM, Scan.Mode.INCLUSIVE, type, values);
      Number sum = Oracle.whole(Op.SUM, Dense.flat(type, values));
      for (ByteOrder order : List.of(BIG_ENDIAN, LITTLE_ENDIAN)) {
        for (int shift = 0; shift < 8; shift++) {
          View in = new Storage(new Format(kind, order, shift, true), type, values).view();
          Storage out = new Storage(new Format(kind, order, 7 - shift, false), type, values);
          assertEquals(sum, Reduce.whole(Op.SUM, in));
          Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, in, 0, out.view());
          assertArrayEquals(scan, out.values());
        }
      }
    }
  }

  @Test
  void coversPositionToLimitAsTheyWere() {
    for (IntBuffer buffer :
        List.of(
            IntBuffer.allocate(9).position(3).slice(),
            ByteBuffer.allocate(24).asIntBuffer(),
            ByteBuffer.allocateDirect(24).asIntBuffer())) {
      buffer.put(ints(1, 2, 4, 8, 16, 32)).position(1).limit(4);
      View view = View.of(buffer);
      assertEquals(14, Reduce.whole(Op.SUM, view));
      assertEquals(List.of(1, 4), List.of(buffer.position(), buffer.limit()));

      buffer.put(1, 100).limit(0);
      Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, view, 0, view);
      assertEquals(IntBuffer.wrap(ints(1, 100, 104, 112, 16, 32)), buffer.clear());
    }
  }

  @Test
  void rawBytesIgnoreTheBuffersOwnOrder() {
    ByteBuffer bytes = ByteBuffer.wrap(new byte[] {9, 0, 1}).position(1).order(LITTLE_ENDIAN);
    assertEquals((short) 1, Reduce.whole(Op.SUM, View.of(bytes, short.class, BIG_ENDIAN)));
    assertEquals((short) 256, Reduce.whole(Op.SUM, View.of(bytes, short.class, LITTLE_ENDIAN)));
  }

  @Test
  void emptyBuffersNeedNoAddress() {
    for (ByteBuffer empty : List.of(ByteBuffer.allocateDirect(0), ByteBuffer.allocate(0))) {
      View view = View.of(empty.asFloatBuffer());
      assertEquals(0f, Reduce.whole(Op.SUM, view));
      assertEquals(0, Compact.dropInfinite(new View[] {view}, view));
      assertEquals(
          0f, Reduce.whole(Op.SUM, View.of(empty.asReadOnlyBuffer(), float.class, BIG_ENDIAN)));
    }
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "a mapped file can't be deleted")
  void mappedFiles(@TempDir Path folder) throws IOException {
    try (FileChannel file = FileChannel.open(folder.resolve("floats"), CREATE, READ, WRITE)) {
      FloatBuffer writable = file.map(MapMode.READ_WRITE, 1, 12).asFloatBuffer();
      Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, View.of(floats(3, 1, 4)), 0, View.of(writable));
      View readOnly = View.of(file.map(MapMode.READ_ONLY, 1, 12), float.class, BIG_ENDIAN);
      assertEquals(15f, Reduce.whole(Op.SUM, readOnly));
      assertThrows(
          ReadOnlyBufferException.class,
          () -> Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, readOnly, 0, readOnly));
      assertEquals((byte) 0, Reduce.whole(Op.SUM, View.of(file.map(MapMode.READ_ONLY, 0, 0))));
    }
  }

  @Test
  void aBufferThatHidesItsArrayIsUsedWhereItLies() {
    byte[] array = new byte[40];
    IntBuffer whole = ByteBuffer.wrap(array, 3, 36).slice().position(4).asIntBuffer();
    View out = View.of(whole.position(1)).strided(5, ints(3), ints(-2));
    View.of(IntBuffer.wrap(ints(9, 9, 1, 2, 3), 1, 4).slice().position(1).asReadOnlyBuffer())
        .copyTo(out);
    assertEquals(IntBuffer.wrap(ints(0, 0, 3, 0, 2, 0, 1, 0)), whole.clear());
  }

  @Test
  void anOutputMayOverlapAnInputOfAnotherType() {
    int n = Fixtures.LONG;
    int[] expected = new int[n];
    Arrays.setAll(expected, i -> i + 1);
    for (ByteBuffer bytes : List.of(ByteBuffer.allocate(4 * n), ByteBuffer.allocateDirect(4 * n))) {
      Configurations.all(
          () -> {
            for (int i = 0; i < n; i++) {
              bytes.put(n + i, (byte) 1);
            }
            View out = View.of(bytes, int.class, LITTLE_ENDIAN);
            Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, View.of(bytes.slice(n, n)), 0, out);
            assertEquals(IntBuffer.wrap(expected), bytes.order(LITTLE_ENDIAN).asIntBuffer());
          });
    }
  }

  @Test
  @EnabledForJreRange(minVersion = 22)
  void aClosedArenaThrowsAsInJava() throws Exception {
    Class<?> arenas = Class.forName("java.lang.foreign.Arena");
    AutoCloseable arena = (AutoCloseable) arenas.getMethod("ofShared").invoke(null);
    Object segment = arenas.getMethod("allocate", long.class).invoke(arena, 16L);
    ByteBuffer bytes =
        (ByteBuffer)
            Class.forName("java.lang.foreign.MemorySegment")
                .getMethod("asByteBuffer")
                .invoke(segment);
    View raw = View.of(bytes.putInt(4, 7), int.class, BIG_ENDIAN);
    View typed = View.of(bytes.asIntBuffer());
    assertEquals(7, Reduce.whole(Op.SUM, raw));

    arena.close();
    assertThrows(IllegalStateException.class, () -> Reduce.whole(Op.SUM, raw));
    assertThrows(IllegalStateException.class, () -> Reduce.whole(Op.SUM, typed));
    assertThrows(
        IllegalStateException.class,
        () -> Reduce.along(Op.SUM, View.of(new int[4]), ints(), typed));
  }
}
