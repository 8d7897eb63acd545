package io.tilefold.bridge;

import java.util.Arrays;

/**
 * Where the elements of a view lie in its memory, counted in elements. Immutable.
 *
 * <p>A layout is derived from another by taking some of its elements, so it never leaves the memory
 * that the first one covered, and no arithmetic on an existing layout can overflow.
 */
public final class Layout {
  static final int MAX_AXES = 32;
  static final long MAX_SIZE = 1L << 35;
  static final String SIZE_LIMIT = ": a view has at most 2^35 elements";

  /** The position of the element at index 0, 0, ... */
  final long offset;

  final long[] shape;
  final long[] strides;
  final long size;

  private Layout(long offset, long[] shape, long[] strides, long size) {
    this.offset = offset;
    this.shape = shape;
    this.strides = strides;
    this.size = size;
  }

  /** Returns the one-dimensional layout of {@code length} elements from {@code offset}. */
  static Layout flat(long offset, long length) {
    return new Layout(offset, new long[] {length}, new long[] {1}, length);
  }

  Layout range(int axis, long from, long to) {
    Checks.range(from, to, shape[axis]);
    long[] newShape = shape.clone();
    newShape[axis] = to - from;
    long newSize = checkedSize(newShape);
    return newSize == 0
        ? rowMajor(0, newShape, 0)
        : new Layout(offset + from * strides[axis], newShape, strides, newSize);
  }

  /** Checks a shape for {@code size} elements, and replaces its length of -1. */
  static void resolve(long[] newShape, long size) {
    inferLength(newShape, size);
    long newSize = checkedSize(newShape);
    if (newSize != size) {
      throw new IllegalArgumentException(
          "shape = "
              + Arrays.toString(newShape)
              + " has "
              + newSize
              + " elements, but the view has "
              + size);
    }
  }

  /** Cuts the new axes, from the last on, off runs of elements that are evenly spaced. */
  Layout reshape(long[] newShape) {
    if (isContiguous()) {
      return rowMajor(offset, newShape, size);
    }
    long[] newStrides = new long[newShape.length];
    long run = 1;
    long step = 0;
    for (int axis = newShape.length - 1, old = shape.length - 1; axis >= 0; axis--) {
      for (; run % newShape[axis] != 0; run *= shape[old--]) {
        if (run == 1) {
          step = strides[old];
        } else if (shape[old] > 1 && strides[old] != step * run) {
          throw new IllegalArgumentException(
              "reshape to "
                  + Arrays.toString(newShape)
                  + " needs a copy of elements with "
                  + this
                  + ": store the view with copyTo first");
        }
      }
      newStrides[axis] = step;
      step *= newShape[axis];
      run /= newShape[axis];
    }
    return new Layout(offset, newShape, newStrides, size);
  }

  /** Returns the layout that doesn't move along {@code axis}. */
  Layout fixed(int axis) {
    long[] newStrides = strides.clone();
    newStrides[axis] = 0;
    return new Layout(offset, shape, newStrides, size);
  }

  /** Broadcasts to {@code newShape}. */
  Layout stretched(long[] newShape) {
    long[] newStrides = new long[newShape.length];
    for (int axis = 0, extra = newShape.length - shape.length; axis < shape.length; axis++) {
      newStrides[axis + extra] = shape[axis] == 1 ? 0 : strides[axis];
    }
    long newSize = checkedSize(newShape);
    return newSize == 0
        ? rowMajor(0, newShape, 0)
        : new Layout(offset, newShape, newStrides, newSize);
  }

  /** Keeps {@code newShape} and {@code newStrides}, which the caller must not share. */
  public Layout strided(long start, long[] newShape, long[] newStrides) {
    long newSize = checkedSize(newShape);
    if (newStrides.length != newShape.length) {
      throw new IllegalArgumentException(
          "strides has " + newStrides.length + " axes, but shape has " + newShape.length);
    }
    if (!isContiguous()) {
      throw new IllegalArgumentException(
          "strided needs a contiguous view, but this one has " + this);
    }
    if (newSize == 0) {
      return rowMajor(0, newShape, 0);
    }
    if (start < 0 || start >= size) {
      throw new IndexOutOfBoundsException(
          size == 0
              ? "offset = " + start + " is outside the view, which is empty"
              : Checks.outside("offset", start, 0, size - 1));
    }
    long roomBelow = start;
    long roomAbove = size - 1 - start;
    for (int axis = 0; axis < newShape.length; axis++) {
      long steps = newShape[axis] - 1;
      long stride = newStrides[axis];
      if (steps == 0) {
        newStrides[axis] = 0; // It is never taken, so any value would do, however huge.
      } else if (stride < -(roomBelow / steps) || stride > roomAbove / steps) {
        throw new IndexOutOfBoundsException(
            Checks.outside("strides[" + axis + "]", stride, -(roomBelow / steps), roomAbove / steps)
                + ", which keeps shape "
                + Arrays.toString(newShape)
                + " at offset "
                + start
                + " inside the "
                + size
                + " elements of the view");
      } else if (stride < 0) {
        roomBelow += stride * steps;
      } else {
        roomAbove -= stride * steps;
      }
    }
    return new Layout(offset + start, newShape, newStrides, newSize);
  }

  Layout permute(long[] axes) {
    if (axes.length != shape.length) {
      throw new IllegalArgumentException(
          "axes has " + axes.length + " elements, but the view has " + shape.length + " axes");
    }
    long[] newShape = new long[axes.length];
    long[] newStrides = new long[axes.length];
    long taken = 0;
    for (int i = 0; i < axes.length; i++) {
      int axis = Checks.newAxis((int) axes[i], i, axes.length, taken);
      taken |= 1L << axis;
      newShape[i] = shape[axis];
      newStrides[i] = strides[axis];
    }
    return size == 0 ? rowMajor(0, newShape, 0) : new Layout(offset, newShape, newStrides, size);
  }

  /** Returns whether the elements follow each other, row-major. */
  public boolean isContiguous() {
    long step = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      if (shape[axis] > 1 && strides[axis] != step) {
        return false;
      }
      step *= Math.max(shape[axis], 1);
    }
    return true;
  }

  /** Replaces a length of -1 by the one that gives that size. */
  private static void inferLength(long[] newShape, long size) {
    for (int axis = 0; axis < newShape.length; axis++) {
      if (newShape[axis] == -1) {
        String given = "shape = " + Arrays.toString(newShape);
        newShape[axis] = 1;
        if (Arrays.stream(newShape).anyMatch(length -> length == -1)) {
          throw new IllegalArgumentException(given + " has more than one -1");
        }
        long others = checkedSize(newShape);
        if (others == 0 || size % others != 0) {
          throw new IllegalArgumentException(
              given + " leaves no one length for the -1, since the view has " + size + " elements");
        }
        newShape[axis] = size / others;
      }
    }
  }

  private static Layout rowMajor(long offset, long[] shape, long size) {
    long[] strides = new long[shape.length];
    long step = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      strides[axis] = step;
      step *= Math.max(shape[axis], 1);
    }
    return new Layout(offset, shape, strides, size);
  }

  /** An empty axis doesn't lift the limit from the others, since reducing it leaves just those. */
  static long checkedSize(long[] shape) {
    if (shape.length > MAX_AXES) {
      throw new IllegalArgumentException(Checks.outside("shape.length", shape.length, 0, MAX_AXES));
    }
    long product = 1;
    boolean empty = false;
    for (int axis = 0; axis < shape.length; axis++) {
      long length = shape[axis];
      if (length < 0 || length > MAX_SIZE / product) {
        throw new IllegalArgumentException(
            Checks.outside("shape[" + axis + "]", length, 0, MAX_SIZE / product)
                + (length < 0 ? "" : SIZE_LIMIT));
      }
      empty |= length == 0;
      product *= Math.max(length, 1);
    }
    return empty ? 0 : product;
  }

  @Override
  public String toString() {
    return "shape " + Arrays.toString(shape) + " and strides " + Arrays.toString(strides);
  }
}
