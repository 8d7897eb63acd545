package io.tilefold.bridge;

import static java.util.Objects.requireNonNull;

/** The checks of plain numbers that the native library leaves to Java. */
public final class Checks {
  private Checks() {}

  /** Requires {@code 0 <= from <= to <= length}. */
  public static void range(long from, long to, long length) {
    if (from < 0 || from > to || to > length) {
      throw badRange(from, to, length);
    }
  }

  /** Returns {@code count}, which must be from 0 to {@code length}. */
  public static int count(int count, int length) {
    if (count < 0 || count > length) {
      throw new IndexOutOfBoundsException(outside("count", count, 0, length));
    }
    return count;
  }

  /** Returns {@code size}, which must not be negative. */
  public static int size(int size, String name) {
    if (size < 0) {
      throw new IllegalArgumentException(outside(name, size, 0, Integer.MAX_VALUE));
    }
    return size;
  }

  /** Returns the argument {@code length}, which must not be negative. */
  static long length(long length) {
    if (length < 0) {
      throw new IllegalArgumentException("length = " + length + " must be 0 or more");
    }
    return length;
  }

  /** Checks some axes of the argument "in", and returns them as a set of bits. */
  public static long axes(int[] axes, int rank) {
    requireNonNull(axes, "axes is null");
    long set = 0;
    for (int i = 0; i < axes.length; i++) {
      set |= 1L << newAxis(axes[i], i, rank, set);
    }
    return set;
  }

  /** Returns the argument "axis", counted from the start. */
  public static int axis(int given, int rank) {
    if (given < -rank || given >= rank) {
      throw badAxis("axis", given, -1, rank);
    }
    return given < 0 ? given + rank : given;
  }

  /**
   * Returns {@code axes[i]}, which is {@code given}, counted from the start. It must not be in the
   * set {@code taken}.
   */
  static int newAxis(int given, int i, int rank, long taken) {
    int axis = given < 0 ? given + rank : given;
    if (axis < 0 || axis >= rank || (taken >> axis & 1) != 0) {
      throw badAxis("axes[" + i + "]", given, axis, rank);
    }
    return axis;
  }

  /** Words an error as the native library does. Both bounds are allowed values. */
  static String outside(String name, long value, long least, long greatest) {
    return name + " = " + value + " is outside " + least + ".." + greatest;
  }

  private static IllegalArgumentException badAxis(String name, int given, int axis, int rank) {
    if (rank == 0) {
      return new IllegalArgumentException(name + " = " + given + ", but the view has no axes");
    }
    return new IllegalArgumentException(
        axis < 0 || axis >= rank
            ? outside(name, given, -rank, rank - 1)
            : name + " = " + given + " names axis " + axis + " twice");
  }

  // Apart from range(), which then stays small enough to inline.
  private static IndexOutOfBoundsException badRange(long from, long to, long length) {
    return new IndexOutOfBoundsException(
        from < 0 || from > length
            ? outside("from", from, 0, length)
            : outside("to", to, from, length));
  }
}
