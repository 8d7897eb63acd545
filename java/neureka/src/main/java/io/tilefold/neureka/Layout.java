package io.tilefold.neureka;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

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
    return sizeOf(shape);
  }

  static int sizeOf(int[] shape) {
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

  /** Returns the layout whose axis {@code i} is this one's axis {@code axes[i]}. */
  Layout permuted(int[] axes) {
    int[] lengths = new int[axes.length];
    int[] steps = new int[axes.length];
    for (int i = 0; i < axes.length; i++) {
      lengths[i] = shape[axes[i]];
      steps[i] = strides[axes[i]];
    }
    return new Layout(offset, lengths, steps);
  }

  /** Returns this layout with a new axis of length 1, whose index is {@code axis}. */
  Layout withAxisAt(int axis) {
    int[] lengths = new int[shape.length + 1];
    int[] steps = new int[lengths.length];
    lengths[axis] = 1;
    for (int old = 0; old < shape.length; old++) {
      lengths[old < axis ? old : old + 1] = shape[old];
      steps[old < axis ? old : old + 1] = strides[old];
    }
    return new Layout(offset, lengths, steps);
  }

  /** Merges the first {@code rowAxes} axes and the rest into one each, if the strides allow it. */
  @Nullable Layout asMatrix(int rowAxes) {
    Layout rows = part(0, rowAxes).flattened();
    Layout columns = part(rowAxes, shape.length).flattened();
    if (rows.shape.length > 1 || columns.shape.length > 1) {
      return null;
    }
    return new Layout(
        offset,
        new int[] {rows.shape[0], columns.shape[0]},
        new int[] {rows.strides[0], columns.strides[0]});
  }

  private Layout part(int from, int to) {
    return new Layout(
        offset, Arrays.copyOfRange(shape, from, to), Arrays.copyOfRange(strides, from, to));
  }

  /** Returns whether all the elements are one stored value. */
  boolean isConstant() {
    return IntStream.range(0, shape.length).allMatch(a -> shape[a] == 1 || strides[a] == 0);
  }

  /** Adds leading axes, and repeats each axis of length 1 to its length in {@code target}. */
  Layout broadcastTo(int[] target) {
    int[] steps = new int[target.length];
    for (int axis = 0; axis < shape.length; axis++) {
      steps[target.length - shape.length + axis] = shape[axis] == 1 ? 0 : strides[axis];
    }
    return new Layout(offset, target, steps);
  }

  /** Returns the shape that two others broadcast to, as in NumPy, or null if they don't fit. */
  static int @Nullable [] broadcast(int[] a, int[] b) {
    if (a.length < b.length) {
      return broadcast(b, a);
    }
    int[] common = a.clone();
    for (int axis = a.length - b.length, i = 0; axis < a.length; axis++, i++) {
      if (common[axis] == 1) {
        common[axis] = b[i];
      } else if (b[i] != 1 && b[i] != common[axis]) {
        return null;
      }
    }
    return common;
  }

  static boolean repeatsTo(int[] shape, int[] target) {
    return Arrays.equals(broadcast(shape, target), target);
  }

  /** Returns the axes of {@code target} along which {@code shape} is repeated to reach it. */
  static int[] repeatedAxes(int[] shape, int[] target) {
    int added = target.length - shape.length;
    return IntStream.range(0, target.length)
        .filter(axis -> target[axis] > 1 && (axis < added || shape[axis - added] == 1))
        .toArray();
  }

  void requireShape(int[] expected, String name) {
    if (!Arrays.equals(shape, expected)) {
      throw new IllegalArgumentException(
          name
              + " has the shape "
              + Arrays.toString(shape)
              + ", but must have the shape "
              + Arrays.toString(expected));
    }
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
