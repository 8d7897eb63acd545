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
 * <p>An instruction is a tag, a count, and that many words:
 *
 * <pre>
 * LOAD    format, start, origin, lengths, strides   pushes a view of the next memory
 * AGAIN   how many loads ago                        pushes that view once more
 * a step  what {@code steps.rs} shows               takes one view or two
 * </pre>
 *
 * <p>The start is a byte of the array, or an address. The origin counts from there to the element
 * at index 0, 0, ..., in bytes or a bitmap's bits. Strides count elements.
 */
final class Description {
  private static final int LOAD = -1;
  private static final int AGAIN = -2;

  /** How far back a load is looked for, which keeps a long list from taking quadratic time. */
  private static final int LOOKBACK = 256;

  private final boolean sharesLoads;
  private final List<Object> bases = new ArrayList<>();
  private final List<long[]> loads = new ArrayList<>();
  private final List<Buffer> directs = new ArrayList<>();
  private long[] program = new long[16];
  private int length;
  private @Nullable Device device;

  /** Views that share a load are known to be the same, and so are read and computed on once. */
  Description(boolean sharesLoads) {
    this.sharesLoads = sharesLoads;
  }

  void add(int tag, long... words) {
    if (words.length + 2 > program.length - length) {
      program = Arrays.copyOf(program, Math.multiplyExact(2, length + words.length + 2));
    }
    program[length++] = tag;
    program[length++] = words.length;
    System.arraycopy(words, 0, program, length, words.length);
    length += words.length;
  }

  void load(Storage memory, int format, Layout layout, int width) {
    int rank = layout.shape.length;
    long[] words =
        Arrays.copyOf(new long[] {format, memory.start, layout.offset * width}, 3 + 2 * rank);
    System.arraycopy(layout.shape, 0, words, 3, rank);
    System.arraycopy(layout.strides, 0, words, 3 + rank, rank);
    for (int ago = 1; sharesLoads && ago <= Math.min(loads.size(), LOOKBACK); ago++) {
      int load = loads.size() - ago;
      if (bases.get(load) == memory.base && Arrays.equals(loads.get(load), words)) {
        add(AGAIN, ago);
        return;
      }
    }
    add(LOAD, words);
    loads.add(words);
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
