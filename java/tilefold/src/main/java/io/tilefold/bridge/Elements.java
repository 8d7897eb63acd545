package io.tilefold.bridge;

import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a view describes: {@link Stored} elements, or ones that are derived from those. Immutable.
 */
public abstract class Elements {
  /** What the elements read as. */
  public final ElementType type;

  /** The number of elements. */
  public final long size;

  final long[] shape;

  /** Where the elements are: null stands for the host. */
  final @Nullable Device device;

  // Threads may race to set it, since it is immutable.
  private @Nullable Operand operand;

  Elements(ElementType type, long[] shape, long size, @Nullable Device device) {
    this.type = type;
    this.shape = shape;
    this.size = size;
    this.device = device;
  }

  /** Returns the length of each axis, in a new array. */
  public final long[] shape() {
    return shape.clone();
  }

  /** Returns the number of axes. */
  public final int rank() {
    return shape.length;
  }

  /** Makes the elements ready for one call that reads them. */
  public final Operand input() {
    Operand known = operand;
    if (known == null) {
      known = encode();
      operand = known;
    }
    return known.touched();
  }

  /** Makes the elements ready for one call that writes them. Errors call them {@code name}. */
  public Operand output(String name, boolean mayBeMask) {
    throw new IllegalArgumentException(name + " is a derived view, which can only be an input");
  }

  /** Returns these elements, or says that {@code method} refuses derived ones. */
  public Stored stored(String method) {
    throw new IllegalArgumentException(
        method
            + " needs a stored view, but this one is derived. Use it before the steps, or store the"
            + " view with copyTo");
  }

  /** Returns a part of one axis, which is not negative. */
  public final Elements range(int axis, long from, long to) {
    return shaped(layout -> layout.range(axis, from, to), Step.RANGE, axis, from, to);
  }

  /** Returns the elements whose axis {@code i} is axis {@code axes[i]} of these. */
  public final Elements permute(int[] axes) {
    long[] words = new long[axes.length];
    Arrays.setAll(words, i -> axes[i]);
    return shaped(layout -> layout.permute(words), Step.PERMUTE, words);
  }

  /**
   * Returns the elements in another shape. It keeps {@code newShape}, which the caller must not
   * share.
   */
  public final Elements reshape(long[] newShape) {
    Layout.resolve(newShape, size);
    return shaped(layout -> layout.reshape(newShape), Step.RESHAPE, newShape);
  }

  @Override
  public String toString() {
    return "derived " + type + " view with shape " + Arrays.toString(shape);
  }

  Elements shaped(UnaryOperator<Layout> change, Step step, long... words) {
    return Shaped.of(this, change, step, words);
  }

  /** Returns whether a {@code where} or a {@code skipNaN} went into these. */
  public abstract boolean mayBeAbsent();

  /** Returns how many stored views these come from, each use counted. */
  abstract int sources();

  /** Returns how many steps lead to these, each use counted. */
  abstract int steps();

  /** Adds the layout of each stored view that these come from, stretched to this shape. */
  abstract void addLayouts(List<Layout> layouts);

  abstract void describe(Description description);

  Operand encode() {
    Description description = new Description(true);
    describe(description);
    return description.finish();
  }
}
