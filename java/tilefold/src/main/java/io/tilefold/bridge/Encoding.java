package io.tilefold.bridge;

import java.util.Locale;

/** How elements are stored. The first ones are the {@link ElementType}s, in their order. */
public enum Encoding {
  BYTE(ElementType.BYTE, 1),
  SHORT(ElementType.SHORT, 2),
  INT(ElementType.INT, 4),
  LONG(ElementType.LONG, 8),
  FLOAT(ElementType.FLOAT, 4),
  DOUBLE(ElementType.DOUBLE, 8),
  BOOLEAN(ElementType.BOOLEAN, 1),
  FLOAT16(ElementType.FLOAT, 2),
  BFLOAT16(ElementType.FLOAT, 2),
  UNSIGNED_BYTE(ElementType.SHORT, 1),
  UNSIGNED_SHORT(ElementType.INT, 2),
  UNSIGNED_INT(ElementType.LONG, 4),
  BIT(ElementType.BOOLEAN, 1);

  private static final Encoding[] ALL = values();

  final ElementType type;

  /** The size of an element in places, which are bytes, but bits in a bitmap. */
  final int width;

  Encoding(ElementType type, int width) {
    this.type = type;
    this.width = width;
  }

  static Encoding plain(ElementType type) {
    return ALL[type.tag()];
  }

  static Encoding withTag(int tag) {
    return ALL[tag];
  }

  @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
  int tag() {
    return ordinal();
  }

  boolean isUnsigned() {
    return this == UNSIGNED_BYTE || this == UNSIGNED_SHORT || this == UNSIGNED_INT;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
