package io.tilefold.bridge;

import java.nio.Buffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A view, or a list of views, as it crosses the bridge: an object and two longs. Immutable.
 *
 * <pre>
 * head, bits 0 to 3    the kind of {@link Storage}
 *       bits 4 to 7    the {@link Encoding}
 *       bit  8         the byte order is not the machine's. The bits up to here are the format
 *       bits 10, 11    the rank, 1 or 2, or 3 for the general form
 *       bits 12 on     the first byte: one of the array, or an address
 * shape                the length of one axis, or those of two in its high and low half
 * </pre>
 *
 * <p>That compact form serves contiguous views, and costs the library no call back into the JVM. In
 * the general form, the object is an array of a {@link Description}'s program and its memories, the
 * head counts those from bit 12, and the shape is the length of the program.
 *
 * <p>No memory needs a reachability fence: it is an argument of the native method, and so a root
 * for the collector until that returns.
 */
public final class Operand {
  static final int SWAPPED = 1 << 8;

  private static final int RANK_SHIFT = 10;
  private static final int START_SHIFT = 12;
  private static final int GENERAL = 3;
  private static final Buffer[] NO_BUFFERS = {};

  /** The object. */
  public final Object memory;

  /** The first long. */
  public final long head;

  /** The second long. */
  public final long shape;

  /** The device that any of its memory is on. */
  public final @Nullable Device device;

  /** The same elements, if Java can index them. */
  public final @Nullable Slice slice;

  private final Buffer[] directs;

  private Operand(
      Object memory,
      long head,
      long shape,
      Buffer[] directs,
      @Nullable Device device,
      @Nullable Slice slice) {
    this.memory = memory;
    this.head = head;
    this.shape = shape;
    this.directs = directs;
    this.device = device;
    this.slice = slice;
  }

  /** Returns any number of inputs, or of outputs that were checked, as one operand for one call. */
  public static Operand list(List<Elements> views, boolean areInputs) {
    Description description = new Description(areInputs);
    for (Elements view : views) {
      view.describe(description);
    }
    return description.finish().touched();
  }

  static int format(int kind, int encoding) {
    return kind | encoding << 4;
  }

  static boolean isCompact(long start, Layout layout) {
    long[] shape = layout.shape;
    boolean fits = shape.length == 1 || (shape.length == 2 && (shape[0] | shape[1]) >>> 32 == 0);
    return fits && start >>> (64 - START_SHIFT) == 0 && layout.isContiguous();
  }

  static Operand compact(
      Storage memory, int format, long start, long[] shape, @Nullable Slice slice) {
    long lengths = 0;
    for (long length : shape) {
      lengths = lengths << 32 | length;
    }
    Buffer[] directs = memory.direct == null ? NO_BUFFERS : new Buffer[] {memory.direct};
    return new Operand(
        memory.base, head(format, shape.length, start), lengths, directs, null, slice);
  }

  static Operand general(
      Object[] parts, int memories, int programLength, Buffer[] directs, @Nullable Device device) {
    return new Operand(parts, head(0, GENERAL, memories), programLength, directs, device, null);
  }

  /** Returns the head for a primitive array from element {@code from}. Chars wrap as shorts do. */
  static long headOf(Object array, int from) {
    int kind = Storage.kindOf(array);
    Encoding encoding = kind == Storage.CHAR_ARRAY ? Encoding.SHORT : Encoding.withTag(kind);
    return head(format(kind, encoding.tag()), 1, (long) from * encoding.width);
  }

  Operand touched() {
    for (Buffer direct : directs) {
      Storage.touch(direct);
    }
    return this;
  }

  private static long head(int format, int rank, long start) {
    return format | rank << RANK_SHIFT | start << START_SHIFT;
  }
}
