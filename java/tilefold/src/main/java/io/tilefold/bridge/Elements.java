package io.tilefold.bridge;

import org.jspecify.annotations.Nullable;

/** What a view describes: {@link Stored} or {@link Derived} elements. Immutable. */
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
  public abstract Operand output(String name);

  /** Returns these elements, or says that {@code method} refuses derived ones. */
  public abstract Stored stored(String method);

  /** Returns whether a {@code where} or a {@code skipNaN} went into these. */
  public abstract boolean mayBeAbsent();

  /** Returns how many stored views these come from, each use counted. */
  abstract int sources();

  /** Returns how many steps lead to these, each use counted. */
  abstract int steps();

  abstract void describe(Description description);

  Operand encode() {
    Description description = new Description();
    describe(description);
    return description.finish();
  }
}
