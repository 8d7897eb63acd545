package io.tilefold.bridge;

import java.util.Arrays;

/**
 * Makes derived elements. Types, shapes and constants are checked here, so that a mistake shows
 * where it is made.
 */
public final class Steps {
  // What the word after each of these is.
  private static final int LONG = 0;
  private static final int DOUBLE = 1;

  private Steps() {}

  /** Returns a step that has no argument. */
  public static Elements of(Step step, Elements a) {
    return new Derived(step, resultType(step, a.type), a.shape, a, null);
  }

  /** Returns a step on two views. */
  public static Elements of(Step step, Elements a, Elements b) {
    ElementType type = a.type;
    if (step.rule == Step.Rule.LOGIC) {
      resultType(step, b.type);
    } else if (a.type != b.type && !b.type.widensTo(a.type)) {
      if (!a.type.widensTo(b.type)) {
        throw new IllegalArgumentException(
            step.method
                + " can't combine "
                + a.type
                + " with "
                + b.type
                + ": convert one of them first, such as with as(double.class)");
      }
      type = b.type;
    }
    return new Derived(step, resultType(step, type), broadcast(step, a.shape, b.shape), a, b);
  }

  /** Returns a step with a constant. */
  public static Elements of(Step step, Elements a, long c) {
    return new Derived(step, resultType(step, a.type.asNumber()), a.shape, a, null, LONG, c);
  }

  /** Returns a step with a constant. */
  public static Elements of(Step step, Elements a, double c) {
    ElementType type = resultType(step, a.type.asNumber());
    boolean isWhole = c == Math.rint(c) && c >= -0x1p63 && c < 0x1p63;
    if (!isWhole && !type.isFloating() && step.rule != Step.Rule.TEST) {
      throw new IllegalArgumentException(
          "c = "
              + c
              + " is not a whole number that long holds, as a view of "
              + type
              + " needs"
              + convertFirst(type));
    }
    return new Derived(step, type, a.shape, a, null, DOUBLE, Bits.of(c));
  }

  /** Returns the elements in another type. */
  public static Elements as(Elements a, ElementType type) {
    return new Derived(Step.AS, type, a.shape, a, null, type.tag());
  }

  /**
   * Returns the mask of the elements within two bounds, each a {@code Long} or a {@code Double}.
   */
  public static Elements between(Elements a, Number low, Number high) {
    return new Derived(
        Step.BETWEEN,
        ElementType.BOOLEAN,
        a.shape,
        a,
        null,
        kind(low),
        bits(low),
        kind(high),
        bits(high));
  }

  /** Returns the rows of {@code table} that {@code index} names. */
  public static Elements rows(Elements table, Elements index) {
    if (table.rank() == 0) {
      throw new IllegalArgumentException("rows needs a first axis, but the view has no axes");
    }
    if (index.rank() != 1) {
      throw new IllegalArgumentException(
          "index has shape " + Arrays.toString(index.shape) + ", but must have one axis");
    }
    long[] column = new long[table.rank()];
    Arrays.fill(column, 1);
    column[0] = index.size;
    return take(table, column.length == 1 ? index : index.reshape(column), 0);
  }

  /** Returns the elements of {@code table} that {@code index} names along an axis. */
  public static Elements take(Elements table, Elements index, int axis) {
    int along = Checks.axis(axis, table.rank());
    if (index.type.isFloating() || index.type == ElementType.BOOLEAN) {
      throw new IllegalArgumentException(
          "index holds " + index.type + ", but must hold integers: convert it with as(int.class)");
    }
    if (index.rank() != table.rank()) {
      throw new IllegalArgumentException(
          "index has shape "
              + Arrays.toString(index.shape)
              + ", but must have as many axes as the view, "
              + Arrays.toString(table.shape)
              + ": reshape it, with length 1 where it broadcasts");
    }
    long[] shape = table.shape();
    shape[along] = 1;
    return new Derived(
        Step.TAKE, table.type, broadcast(Step.TAKE, shape, index.shape), table, index, along);
  }

  /** Returns the elements, absent where {@code mask} is zero. */
  public static Elements where(Elements a, Elements mask) {
    if (mask.type.asNumber() != ElementType.BYTE) {
      throw new IllegalArgumentException(
          "mask holds "
              + mask.type
              + ", but must hold boolean or byte: notEqualTo(0) makes a mask");
    }
    return new Derived(Step.WHERE, a.type, broadcast(Step.WHERE, a.shape, mask.shape), a, mask);
  }

  private static ElementType resultType(Step step, ElementType type) {
    if (step.rule == Step.Rule.FLOATING && !type.isFloating()) {
      throw new IllegalArgumentException(
          step.method
              + " needs float or double, but the view reads as "
              + type
              + convertFirst(type));
    }
    if (step.rule == Step.Rule.LOGIC && type != ElementType.BOOLEAN) {
      throw new IllegalArgumentException(
          step.method + " takes masks, but a view holds " + type + ": notEqualTo(0) makes a mask");
    }
    if (step.rule == Step.Rule.TEST) {
      return ElementType.BOOLEAN;
    }
    return step.rule == Step.Rule.ARITHMETIC ? type.asNumber() : type;
  }

  /** Lines the last axes up, and stretches those of length 1, as NumPy does. */
  private static long[] broadcast(Step step, long[] a, long[] b) {
    long[] shape = (a.length < b.length ? b : a).clone();
    long[] shorter = a.length < b.length ? a : b;
    for (int i = 0, axis = shape.length - shorter.length; i < shorter.length; i++, axis++) {
      if (shape[axis] == 1) {
        shape[axis] = shorter[i];
      } else if (shorter[i] != 1 && shorter[i] != shape[axis]) {
        throw new IllegalArgumentException(
            step.method
                + " can't broadcast the shapes "
                + Arrays.toString(a)
                + " and "
                + Arrays.toString(b)
                + ": from the last axis on, their lengths must be equal or 1");
      }
    }
    return shape;
  }

  private static String convertFirst(ElementType type) {
    String floating = type.widensTo(ElementType.FLOAT) ? "float" : "double";
    return ": convert it first, such as with as(" + floating + ".class)";
  }

  private static long kind(Number bound) {
    return bound instanceof Long ? LONG : DOUBLE;
  }

  private static long bits(Number bound) {
    return bound instanceof Long ? bound.longValue() : Bits.of(bound.doubleValue());
  }
}
