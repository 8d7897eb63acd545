package io.tilefold.bridge;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;
import java.util.List;
import java.util.function.UnaryOperator;

/** Elements that lie in memory. The native library trusts that they lie inside it. */
public final class Stored extends Elements {
  private final Storage storage;
  private final Encoding encoding;
  private final boolean isSwapped;
  private final Layout layout;

  private Stored(Storage storage, Encoding encoding, boolean isSwapped, Layout layout) {
    super(encoding.type, layout.shape, layout.size, storage.device());
    this.storage = storage;
    this.encoding = encoding;
    this.isSwapped = isSwapped;
    this.layout = layout;
  }

  /** Returns all of an array of {@code type}. */
  public static Stored ofArray(Object array, ElementType type) {
    Layout layout = Layout.flat(0, Array.getLength(array));
    return new Stored(Storage.ofArray(array), Encoding.plain(type), false, layout);
  }

  /** Returns what remains of a buffer of {@code type}, or of bytes that are read as that. */
  public static Stored ofBuffer(Buffer buffer, ElementType type, ByteOrder order) {
    Buffer slice = buffer.slice();
    long bytes = (long) slice.capacity() * Storage.typeOf(slice).width;
    if (bytes % type.width != 0) {
      throw new IllegalArgumentException(
          "bytes.remaining() = "
              + bytes
              + " is not a multiple of "
              + type.width
              + ", the size of one "
              + type);
    }
    boolean isSwapped = type.width > 1 && order != ByteOrder.nativeOrder();
    Layout layout = Layout.flat(0, bytes / type.width);
    return new Stored(Storage.ofBuffer(slice), Encoding.plain(type), isSwapped, layout);
  }

  /** Returns {@code length} bits of what remains of a buffer, from bit {@code offset}. */
  public static Stored ofBits(ByteBuffer bits, long offset, long length) {
    Buffer slice = bits.slice();
    long room = 8L * slice.capacity();
    Checks.length(length);
    if (offset < 0 || offset > room) {
      throw new IndexOutOfBoundsException(Checks.outside("offset", offset, 0, room));
    }
    if (length > room - offset) {
      throw new IndexOutOfBoundsException(
          Checks.outside("length", length, 0, room - offset) + ", the bits that follow the offset");
    }
    return new Stored(Storage.ofBuffer(slice), Encoding.BIT, false, Layout.flat(offset, length));
  }

  /** Returns native memory, on the caller's word. */
  public static Stored ofAddress(long address, long length, ElementType type, Object owner) {
    if (Checks.length(length) > Layout.MAX_SIZE) {
      throw new IllegalArgumentException(
          Checks.outside("length", length, 0, Layout.MAX_SIZE) + Layout.SIZE_LIMIT);
    }
    if (address == 0 && length > 0) {
      throw new IllegalArgumentException("address = 0 can't hold " + length + " elements");
    }
    Storage storage = Storage.ofAddress(address, owner);
    return new Stored(storage, Encoding.plain(type), false, Layout.flat(0, length));
  }

  /** Returns all of an array on a device. */
  public static Stored ofDevice(DeviceArray array, ElementType type, long length) {
    return new Stored(Storage.ofDevice(array), Encoding.plain(type), false, Layout.flat(0, length));
  }

  /** Returns where the elements lie. */
  public Layout layout() {
    return layout;
  }

  /** Returns other elements of this memory. {@code part} must come from {@link #layout}. */
  public Stored with(Layout part) {
    return new Stored(storage, encoding, isSwapped, part);
  }

  /** Reads shorts as one of the two kinds of {@code half}. Errors name {@code method}. */
  public Stored asHalves(String method, Encoding half) {
    if (encoding != Encoding.SHORT) {
      throw wrongEncoding(method, "short");
    }
    return new Stored(storage, half, isSwapped, layout);
  }

  /** Reads bytes, shorts or ints as unsigned. */
  public Stored asUnsigned() {
    for (Encoding unsigned : Encoding.values()) {
      boolean isSigned = encoding == Encoding.plain(type.asNumber()) && !type.isFloating();
      if (isSigned && unsigned.isUnsigned() && unsigned.width == encoding.width) {
        return new Stored(storage, unsigned, isSwapped, layout);
      }
    }
    throw wrongEncoding("asUnsigned", "byte, short or int");
  }

  @Override
  public Operand output(String name, boolean mayBeMask) {
    if (encoding.isUnsigned()) {
      throw new IllegalArgumentException(name + " is unsigned, which can only be an input");
    }
    if (type == ElementType.BOOLEAN && !mayBeMask) {
      throw new IllegalArgumentException(name + " is a mask, which only copyTo and filter write");
    }
    if (storage.isReadOnly) {
      throw new ReadOnlyBufferException();
    }
    return input();
  }

  @Override
  public Stored stored(String method) {
    return this;
  }

  @Override
  public boolean mayBeAbsent() {
    return false;
  }

  @Override
  public String toString() {
    return encoding + " view with " + layout;
  }

  @Override
  int sources() {
    return 1;
  }

  @Override
  int steps() {
    return 0;
  }

  @Override
  Operand encode() {
    Storage memory = storage.located();
    long start = memory.start + layout.offset * encoding.width;
    if (device != null || encoding == Encoding.BIT || !Operand.isCompact(start, layout)) {
      return super.encode();
    }
    boolean isOwnArray = memory.kind == type.tag() && encoding == Encoding.plain(type);
    Slice slice =
        isOwnArray && !isSwapped && size > 0
            ? new Slice(memory.base, (int) (start / encoding.width), shape)
            : null;
    return Operand.compact(memory, format(memory), start, shape, slice);
  }

  @Override
  Elements shaped(UnaryOperator<Layout> change, Step step, long... words) {
    return with(change.apply(layout));
  }

  @Override
  void addLayouts(List<Layout> layouts) {
    layouts.add(layout);
  }

  @Override
  void describe(Description description) {
    Storage memory = storage.located();
    description.load(memory, format(memory), layout, encoding.width);
  }

  private int format(Storage memory) {
    return Operand.format(memory.kind, encoding.tag()) | (isSwapped ? Operand.SWAPPED : 0);
  }

  private IllegalArgumentException wrongEncoding(String method, String needed) {
    return new IllegalArgumentException(
        method + " needs a view of " + needed + ", but this one holds " + encoding);
  }
}
