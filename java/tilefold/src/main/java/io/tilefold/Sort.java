package io.tilefold;

import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;

/**
 * Sorting lines, and searching in sorted ones.
 *
 * <p>The order is that of {@link Double#compare}: -0.0 is below +0.0, and every NaN is greatest. A
 * sort takes native memory for two copies of one line's keys before it writes, or else throws
 * {@link OutOfMemoryError}. See the <a href="package-summary.html#rules">rules for views</a>.
 */
public final class Sort {
  private Sort() {}

  /** The direction of a sort. */
  public enum Order {
    /** The least first, and so NaNs last. */
    ASCENDING,

    /** The greatest first, and so NaNs first. */
    DESCENDING;

    /** Returns the number by which the native library knows {@code order}. */
    @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
    static int tag(Order order) {
      return requireNonNull(order, "order is null").ordinal();
    }
  }

  /** Where a search places a value among those that equal it. */
  public enum Side {
    /** Before them. */
    LEFT,

    /** After them. */
    RIGHT;

    /** Returns the number by which the native library knows {@code side}. */
    @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
    static int tag(Side side) {
      return requireNonNull(side, "side is null").ordinal();
    }
  }

  /**
   * Sorts each line along {@code axis}. Absent elements are left out, and the places left over at a
   * line's end are untouched.
   *
   * @param out shaped as {@code in}, or flat; its type may be wider, and it may be {@code in}
   */
  public static void along(Order order, View in, int axis, View out) {
    Bridge.call(
        Routine.SORT, Order.tag(order), axis, View.input(in, "in"), View.output(out, "out"));
  }

  /**
   * Writes the positions that sort each line along {@code axis}. Equal elements keep their order,
   * in both directions. Absent ones are left out, and -1 fills the places left over.
   *
   * @param out of {@code int} or {@code long}, shaped as {@code in}, or flat
   */
  public static void arg(Order order, View in, int axis, View out) {
    Bridge.call(
        Routine.ARG_SORT, Order.tag(order), axis, View.input(in, "in"), View.output(out, "out"));
  }

  /**
   * Writes where each of {@code values} belongs in {@code sorted}, as NumPy's {@code searchsorted}
   * does. Numbers are compared by their exact values, whatever the two types, so the zeros are
   * equal. Neither view may have absent elements.
   *
   * @param sorted of one axis, ascending. If it isn't, each result is still from 0 to its length
   * @param out of {@code int} or {@code long}, shaped as {@code values}, or flat
   */
  public static void search(Side side, View sorted, View values, View out) {
    Operand among = View.input(sorted, "sorted");
    Operand placed = View.input(values, "values");
    Bridge.call(Routine.SEARCH, Side.tag(side), 0, among, placed, View.output(out, "out"));
  }
}
