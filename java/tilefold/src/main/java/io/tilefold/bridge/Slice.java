package io.tilefold.bridge;

import java.lang.reflect.Array;

/** A view of one axis or two, whose elements follow each other in an array of their own type. */
public final class Slice {
  /** The array. */
  public final Object array;

  /** The index of the first element. */
  public final int first;

  /** The number of elements. */
  public final int size;

  /** The length of the first axis. */
  public final int rows;

  /** The length of the second axis, or 0 if there is none. */
  public final int columns;

  /** Whether it is all of the array, with one axis. */
  public final boolean isWhole;

  /** Takes a {@code shape} with one element or more. */
  Slice(Object array, int first, long[] shape) {
    this.array = array;
    this.first = first;
    this.rows = (int) shape[0];
    this.columns = shape.length == 2 ? (int) shape[1] : 0;
    this.size = rows * Math.max(columns, 1);
    this.isWhole = columns == 0 && size == Array.getLength(array);
  }

  /** Returns whether it has two axes. */
  public boolean isMatrix() {
    return columns > 0;
  }

  /** Returns whether this is flat, and in another array of the type of {@code input}. */
  public boolean canTake(Slice input) {
    return !isMatrix() && array != input.array && array.getClass() == input.array.getClass();
  }
}
