package io.tilefold.neureka;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Stat;
import io.tilefold.Stats;
import io.tilefold.View;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The axes that a reduction folds. The elements that meet in one result are a <i>group</i>. */
final class Axes {
  final int[] shape;

  /** The shape with length 1 on the folded axes. */
  final int[] resultShape;

  private final int[] folded;
  private final int[] foldedLast;

  /** No axes means all. */
  Axes(Layout layout, int... axes) {
    shape = layout.shape;
    boolean[] isFolded = new boolean[shape.length];
    Arrays.fill(isFolded, axes.length == 0);
    for (int axis : axes) {
      if (isFolded[layout.axis(axis)]) {
        throw new IllegalArgumentException(
            "axes = " + Arrays.toString(axes) + " names axis " + layout.axis(axis) + " twice");
      }
      isFolded[layout.axis(axis)] = true;
    }
    resultShape = shape.clone();
    foldedLast = new int[shape.length];
    folded = new int[axes.length == 0 ? shape.length : axes.length];
    for (int axis = 0, seen = 0; axis < shape.length; axis++) {
      if (isFolded[axis]) {
        resultShape[axis] = 1;
        foldedLast[shape.length - folded.length + seen] = axis;
        folded[seen++] = axis;
      } else {
        foldedLast[axis - seen] = axis;
      }
    }
  }

  int groupSize() {
    return Layout.sizeOf(shape) / Layout.sizeOf(resultShape);
  }

  Elements reduce(Op op, Elements in) {
    return reduce(op, in.view(), in);
  }

  /** Folds values that are derived from {@code source}, into its type. */
  Elements reduce(Op op, View values, Elements source) {
    Elements out = source.zeros(resultShape);
    Reduce.along(op, values, folded, out.view());
    return out;
  }

  Elements measure(Stat stat, Elements in) {
    Elements out = in.zeros(resultShape);
    Stats.along(stat, in.view(), folded, out.view());
    return out;
  }

  /** Returns a matrix with a row for each group, for the calls that take only one axis. */
  Elements groups(Elements in) {
    return in.with(in.layout.permuted(foldedLast)).asMatrix(shape.length - folded.length);
  }

  /** Returns where each element of the input lies in a row-major copy of {@link #groups}. */
  Layout withinGroups() {
    int[] steps = Layout.rowMajor(Layout.rowMajor(shape).permuted(foldedLast).shape).strides;
    int[] strides = new int[shape.length];
    for (int i = 0; i < shape.length; i++) {
      strides[foldedLast[i]] = steps[i];
    }
    return new Layout(0, shape, strides);
  }

  /** Returns the row-major index in the input of one given member of each group. */
  int[] indicesOf(int[] members) {
    Layout grouped = Layout.rowMajor(shape).permuted(foldedLast);
    int size = groupSize();
    return IntStream.range(0, members.length)
        .map(group -> grouped.position(group * size + members[group]))
        .toArray();
  }
}
