package io.tilefold.bridge;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import org.jspecify.annotations.Nullable;

/** The memory beneath a stored view. Immutable. */
final class Storage {
  // The kinds below these are arrays, each with the tag of its element type.
  static final int CHAR_ARRAY = 7;
  static final int NATIVE = 8;
  static final int DEVICE = 9;

  /** A buffer that only the native library can find the memory of: see {@link #located}. */
  private static final int BUFFER = -1;

  final int kind;

  /** An array, or else whatever keeps the memory alive. */
  final Object base;

  /** Where the memory starts: a byte of the array, or an address. */
  final long start;

  final boolean isReadOnly;

  /** The direct buffer that this came from, which must be {@linkplain #touch touched}. */
  final @Nullable Buffer direct;

  // Threads may race to set it, since it is immutable.
  private @Nullable Storage located;

  private Storage(int kind, Object base, long start, boolean isReadOnly, @Nullable Buffer direct) {
    this.kind = kind;
    this.base = base;
    this.start = start;
    this.isReadOnly = isReadOnly;
    this.direct = direct;
  }

  static Storage ofArray(Object array) {
    return new Storage(kindOf(array), array, 0, false, null);
  }

  static Storage ofAddress(long address, Object owner) {
    return new Storage(NATIVE, owner, address, false, null);
  }

  static Storage ofDevice(DeviceArray array) {
    return new Storage(DEVICE, array, array.address, false, null);
  }

  /** Returns where this is: null stands for the host. */
  @Nullable Device device() {
    return kind == DEVICE ? ((DeviceArray) base).device : null;
  }

  /** Covers all of {@code slice}, and keeps it, so the caller must not share it. */
  static Storage ofBuffer(Buffer slice) {
    if (slice.hasArray()) {
      long start = (long) slice.arrayOffset() * typeOf(slice).width;
      return new Storage(kindOf(slice.array()), slice.array(), start, false, null);
    }
    // An empty direct buffer may have no address.
    return new Storage(slice.capacity() == 0 ? NATIVE : BUFFER, slice, 0, slice.isReadOnly(), null);
  }

  /** Returns this memory as an array or an address. Making a view must not need the library. */
  Storage located() {
    if (kind != BUFFER) {
      return this;
    }
    Storage known = located;
    if (known == null) {
      known = locate((Buffer) base);
      located = known;
    }
    return known;
  }

  private Storage locate(Buffer buffer) {
    Library.require();
    if (buffer.isDirect()) {
      return new Storage(NATIVE, buffer, Native.address(buffer), isReadOnly, buffer);
    }
    ElementType type = typeOf(buffer);
    long[] first = new long[1];
    Object array = Native.hiddenArray(buffer, type.tag(), first);
    // The JDK doesn't promise what those fields mean, and a wrong place would corrupt the heap.
    long room = (long) Array.getLength(array) * (array instanceof byte[] ? 1 : type.width);
    if (first[0] < 0 || first[0] > room - (long) buffer.capacity() * type.width) {
      throw new UnsupportedOperationException("this JVM hides the memory of " + buffer);
    }
    return new Storage(kindOf(array), array, first[0], isReadOnly, null);
  }

  /** Returns the kind of a primitive array. */
  static int kindOf(Object array) {
    if (array instanceof float[]) {
      return ElementType.FLOAT.tag();
    } else if (array instanceof int[]) {
      return ElementType.INT.tag();
    } else if (array instanceof double[]) {
      return ElementType.DOUBLE.tag();
    } else if (array instanceof long[]) {
      return ElementType.LONG.tag();
    } else if (array instanceof boolean[]) {
      return ElementType.BOOLEAN.tag();
    } else if (array instanceof byte[]) {
      return ElementType.BYTE.tag();
    } else if (array instanceof short[]) {
      return ElementType.SHORT.tag();
    } else if (array instanceof char[]) {
      return CHAR_ARRAY;
    }
    throw new AssertionError(array.getClass());
  }

  /** Reads an element, so that the buffer of a closed or foreign arena throws as Java has it. */
  static void touch(Buffer buffer) {
    switch (typeOf(buffer)) {
      case BOOLEAN:
      case BYTE:
        ((ByteBuffer) buffer).get(0);
        break;
      case SHORT:
        ((ShortBuffer) buffer).get(0);
        break;
      case INT:
        ((IntBuffer) buffer).get(0);
        break;
      case LONG:
        ((LongBuffer) buffer).get(0);
        break;
      case FLOAT:
        ((FloatBuffer) buffer).get(0);
        break;
      case DOUBLE:
        ((DoubleBuffer) buffer).get(0);
        break;
    }
  }

  static ElementType typeOf(Buffer buffer) {
    if (buffer instanceof ByteBuffer) {
      return ElementType.BYTE;
    } else if (buffer instanceof FloatBuffer) {
      return ElementType.FLOAT;
    } else if (buffer instanceof DoubleBuffer) {
      return ElementType.DOUBLE;
    } else if (buffer instanceof IntBuffer) {
      return ElementType.INT;
    } else if (buffer instanceof LongBuffer) {
      return ElementType.LONG;
    } else if (buffer instanceof ShortBuffer) {
      return ElementType.SHORT;
    }
    throw new AssertionError(buffer.getClass());
  }
}
