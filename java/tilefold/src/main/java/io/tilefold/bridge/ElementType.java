package io.tilefold.bridge;

import static java.util.Objects.requireNonNull;

/** The types that elements read as. A value crosses the bridge as the low bits of a long. */
public enum ElementType {
  BYTE(byte.class, 1),
  SHORT(short.class, 2),
  INT(int.class, 4),
  LONG(long.class, 8),
  FLOAT(float.class, 4),
  DOUBLE(double.class, 8),
  BOOLEAN(boolean.class, 1);

  /** The primitive class. */
  public final Class<?> primitive;

  /** The size in bytes. */
  public final int width;

  ElementType(Class<?> primitive, int width) {
    this.primitive = primitive;
    this.width = width;
  }

  /** Returns one of the six numeric types, and refuses any other class. */
  public static ElementType of(Class<?> elementType) {
    requireNonNull(elementType, "elementType is null");
    for (ElementType type : values()) {
      if (type.primitive == elementType && type != BOOLEAN) {
        return type;
      }
    }
    throw new IllegalArgumentException(
        "elementType = "
            + elementType.getTypeName()
            + " is not one of the primitives byte, short, int, long, float and double");
  }

  /** Returns the number by which the native library knows this type. */
  @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
  public int tag() {
    return ordinal();
  }

  /** Returns whether this is float or double. */
  public boolean isFloating() {
    return this == FLOAT || this == DOUBLE;
  }

  /** Returns this type, but byte for a mask. */
  public ElementType asNumber() {
    return this == BOOLEAN ? BYTE : this;
  }

  /** Returns the type in which a whole view of this type is reduced to one number. */
  public ElementType ofWhole(boolean isMean) {
    if (isMean) {
      return this == FLOAT ? FLOAT : DOUBLE;
    }
    return isFloating() ? this : LONG;
  }

  /**
   * Returns a whole number in the box of this integer type if it fits that, and else as a {@code
   * Long}.
   */
  public Number boxIfFits(long value) {
    Number box = box(value);
    return this != BOOLEAN && box.longValue() == value ? box : Long.valueOf(value);
  }

  /** Returns the value with these {@code bits}, in its box. */
  public Number box(long bits) {
    switch (this) {
      case BOOLEAN:
      case BYTE:
        return (byte) bits;
      case SHORT:
        return (short) bits;
      case INT:
        return (int) bits;
      case LONG:
        return bits;
      case FLOAT:
        return Bits.toFloat(bits);
      case DOUBLE:
        return Bits.toDouble(bits);
    }
    throw new AssertionError(this);
  }

  @Override
  public String toString() {
    return primitive.getName();
  }

  boolean widensTo(ElementType wider) {
    switch (wider) {
      case BYTE:
      case SHORT:
      case INT:
      case LONG:
        return !isFloating() && width <= wider.width;
      case FLOAT:
        return this == FLOAT || width <= 2;
      case DOUBLE:
        return true;
      case BOOLEAN:
        return false;
    }
    throw new AssertionError(wider);
  }
}
