package io.tilefold.neureka;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Where the elements of a tensor lie in its storage. Immutable: nobody writes to the arrays. */
final class Layout {
  final int offset;
  final int[] shape;
  final int[] strides;

  Layout(int offset, int[] shape, int[] strides) {
    this.offset = offset;
    this.shape = shape;
    this.strides = strides;
  }

  /** Returns the layout of a new tensor. */
  static Layout rowMajor(int... shape) {
    int[] strides = new int[shape.length];
    long size = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      strides[axis] = (int) size;
      size *= shape[axis];
      if (size > Integer.MAX_VALUE) {
        throw new IllegalArgumentException(
            "a result of shape "
                + Arrays.toString(shape)
                + " passes a tensor's limit of 2^31 - 1 items");
      }
    }
    return new Layout(0, shape, strides);
  }

  int size() {
    int size = 1;
    for (int length : shape) {
      size *= length;
    }
    return size;
  }

  /** Returns the storage index of the element that is at {@code index} in row-major order. */
  int position(int index) {
    int position = offset;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      position += index % shape[axis] * strides[axis];
      index /= shape[axis];
    }
    return position;
  }

  /** Returns whether each of {@code storageLength} slots holds exactly one element. */
  boolean covers(int storageLength) {
    if (size() != storageLength) {
      return false;
    }
    // In some order of the axes, each must step over exactly what the ones before it span.
    int span = 1;
    while (span < storageLength) {
      int axis = longAxisWithStride(span);
      if (axis < 0) {
        return false;
      }
      span *= shape[axis];
    }
    return true;
  }

  private int longAxisWithStride(int stride) {
    for (int axis = 0; axis < shape.length; axis++) {
      if (shape[axis] > 1 && Math.abs(strides[axis]) == stride) {
        return axis;
      }
    }
    return -1;
  }

  /** Returns the same elements in the same order on as few axes as possible, and at least one. */
  Layout flattened() {
    int[] lengths = new int[Math.max(1, shape.length)];
    int[] steps = new int[lengths.length];
    int last = 0;
    lengths[0] = 1;
    for (int axis = 0; axis < shape.length; axis++) {
      if (shape[axis] == 1) {
        continue;
      }
      if (lengths[last] == 1 || steps[last] == (long) shape[axis] * strides[axis]) {
        lengths[last] *= shape[axis];
      } else {
        lengths[++last] = shape[axis];
      }
      steps[last] = strides[axis];
    }
    return new Layout(offset, Arrays.copyOf(lengths, last + 1), Arrays.copyOf(steps, last + 1));
  }

  /** Returns one row, without the first axis. */
  Layout row(int index) {
    return new Layout(
        offset + index * strides[0],
        Arrays.copyOfRange(shape, 1, shape.length),
        Arrays.copyOfRange(strides, 1, strides.length));
  }

  /** Repeats each axis of length 1 to its length in {@code target}, a shape of the same rank. */
  Layout broadcastTo(int[] target) {
    return new Layout(
        offset,
        target,
        IntStream.range(0, shape.length)
            .map(axis -> shape[axis] == 1 ? 0 : strides[axis])
            .toArray());
  }

  /** Returns this shape with another length on the first axis. */
  int[] shapeWithRows(int rows) {
    int[] changed = shape.clone();
    changed[axis(0)] = rows;
    return changed;
  }

  /** Checks an axis, and counts a negative one from the end. */
  int axis(int axis) {
    int rank = shape.length;
    if (rank == 0) {
      throw new IllegalArgumentException("the tensor has no axes; reshape it to one");
    }
    if (axis < -rank || axis >= rank) {
      throw new IllegalArgumentException(
          "axis = " + axis + " is outside " + -rank + ".." + (rank - 1));
    }
    return axis < 0 ? axis + rank : axis;
  }
}
