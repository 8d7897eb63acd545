package io.tilefold.bridge;

import java.nio.Buffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds the general form of an {@link Operand}: a program for a stack of views, which leaves one
 * view or a list of them.
 *
 * <pre>
 * LOAD, format, start, origin, rank, lengths, strides   pushes a view of the next memory
 * step, 0, how many LOADs the second view had, 0        takes one view or two
 * step, 1 for longs or 2 for doubles, number, number    takes one view
 * </pre>
 *
 * <p>The start is a byte of the array, or an address. The origin counts from there to the element
 * at index 0, 0, ..., in bytes or a bitmap's bits. Strides count elements.
 */
final class Description {
  private final List<Object> bases = new ArrayList<>();
  private final List<Buffer> directs = new ArrayList<>();
  private long[] program = new long[16];
  private int length;
  private @Nullable Device device;

  void add(long... words) {
    if (words.length > program.length - length) {
      program = Arrays.copyOf(program, Math.multiplyExact(2, length + words.length));
    }
    System.arraycopy(words, 0, program, length, words.length);
    length += words.length;
  }

  void add(Storage memory) {
    bases.add(memory.base);
    device = device == null ? memory.device() : device;
    if (memory.direct != null) {
      directs.add(memory.direct);
    }
  }

  Operand finish() {
    int memories = bases.size();
    bases.add(0, program);
    Buffer[] buffers = directs.toArray(new Buffer[0]);
    return Operand.general(bases.toArray(), memories, length, buffers, device);
  }
}
