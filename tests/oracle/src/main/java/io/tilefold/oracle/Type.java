package io.tilefold.oracle;

import io.tilefold.Op;
import java.lang.reflect.Array;
import java.util.List;

/**
 * An element type with Java's own arithmetic. A value is held in a {@code long}: an integer as
 * itself, and a floating value as its bits, with one pattern for every NaN.
 */
public enum Type {
  BYTE(byte.class, 1),
  SHORT(short.class, 2),
  INT(int.class, 4),
  LONG(long.class, 8),
  FLOAT(float.class, 4),
  DOUBLE(double.class, 8),
  BOOLEAN(boolean.class, 1);

  public static final List<Type> NUMBERS = List.of(BYTE, SHORT, INT, LONG, FLOAT, DOUBLE);

  public final Class<?> primitive;
  public final int width;

  Type(Class<?> primitive, int width) {
    this.primitive = primitive;
    this.width = width;
  }

  public static Type of(Class<?> primitive) {
    for (Type type : values()) {
      if (type.primitive == primitive) {
        return type;
      }
    }
    throw new IllegalArgumentException(primitive.getName());
  }

  public boolean isFloating() {
    return this == FLOAT || this == DOUBLE;
  }

  public boolean widensTo(Type other) {
    boolean isWider = isFloating() ? other.isFloating() : other != FLOAT || width < FLOAT.width;
    return other == this || (other != BOOLEAN && other.width >= width && isWider);
  }

  /** Returns the types that an output may have when the input has this one, the usual one first. */
  public List<Type> outputs(Op op) {
    boolean averagesIntegers = op == Op.MEAN && !isFloating();
    return (averagesIntegers ? List.of(DOUBLE, FLOAT) : NUMBERS)
        .stream().filter(this::widensTo).toList();
  }

  public long fromLong(long value) {
    return switch (this) {
      case BYTE -> (byte) value;
      case SHORT -> (short) value;
      case INT -> (int) value;
      case LONG -> value;
      case FLOAT -> fromDouble((double) (float) value);
      case DOUBLE -> fromDouble((double) value);
      case BOOLEAN -> value & 1;
    };
  }

  public long fromDouble(double value) {
    return switch (this) {
      case FLOAT -> Float.floatToIntBits((float) value);
      case DOUBLE -> Double.doubleToLongBits(value);
      default -> fromLong((long) value);
    };
  }

  /** Converts as {@code View.as} does. */
  long from(Type source, long value) {
    if (!source.isFloating()) {
      return fromLong(value);
    }
    double real = source.toDouble(value);
    return isFloating()
        ? fromDouble(real)
        : Math.max(identity(Op.MAX), Math.min(identity(Op.MIN), (long) real));
  }

  public double toDouble(long value) {
    return switch (this) {
      case FLOAT -> Float.intBitsToFloat((int) value);
      case DOUBLE -> Double.longBitsToDouble(value);
      default -> (double) value;
    };
  }

  public Number box(long value) {
    return switch (this) {
      case BYTE, BOOLEAN -> Byte.valueOf((byte) value);
      case SHORT -> Short.valueOf((short) value);
      case INT -> Integer.valueOf((int) value);
      case LONG -> Long.valueOf(value);
      case FLOAT -> Float.valueOf(Float.intBitsToFloat((int) value));
      case DOUBLE -> Double.valueOf(Double.longBitsToDouble(value));
    };
  }

  /** The mean has the sum's identity here, since it is a sum until the division. */
  public long identity(Op op) {
    long least = Long.MIN_VALUE >> (Long.SIZE - Byte.SIZE * width);
    return switch (op) {
      case SUM, MEAN -> 0;
      case PRODUCT -> fromLong(1);
      case MIN -> isFloating() ? fromDouble(Double.POSITIVE_INFINITY) : ~least;
      case MAX -> isFloating() ? fromDouble(Double.NEGATIVE_INFINITY) : least;
    };
  }

  public long combine(Op op, long a, long b) {
    if (!isFloating()) {
      return switch (op) {
        case SUM, MEAN -> fromLong(a + b);
        case PRODUCT -> fromLong(a * b);
        case MIN -> Math.min(a, b);
        case MAX -> Math.max(a, b);
      };
    }
    double x = toDouble(a);
    double y = toDouble(b);
    return fromDouble(
        switch (op) {
          case SUM, MEAN -> this == FLOAT ? (double) ((float) x + (float) y) : x + y;
          case PRODUCT -> this == FLOAT ? (double) ((float) x * (float) y) : x * y;
          case MIN -> Math.min(x, y);
          case MAX -> Math.max(x, y);
        });
  }

  public Object newArray(int length) {
    return Array.newInstance(primitive, length);
  }

  long get(Object array, int i) {
    return switch (this) {
      case BYTE -> ((byte[]) array)[i];
      case SHORT -> ((short[]) array)[i];
      case INT -> ((int[]) array)[i];
      case LONG -> ((long[]) array)[i];
      case FLOAT -> Float.floatToIntBits(((float[]) array)[i]);
      case DOUBLE -> Double.doubleToLongBits(((double[]) array)[i]);
      case BOOLEAN -> ((boolean[]) array)[i] ? 1 : 0;
    };
  }

  void set(Object array, int i, long value) {
    switch (this) {
      case BYTE -> ((byte[]) array)[i] = (byte) value;
      case SHORT -> ((short[]) array)[i] = (short) value;
      case INT -> ((int[]) array)[i] = (int) value;
      case LONG -> ((long[]) array)[i] = value;
      case FLOAT -> ((float[]) array)[i] = Float.intBitsToFloat((int) value);
      case DOUBLE -> ((double[]) array)[i] = Double.longBitsToDouble(value);
      case BOOLEAN -> ((boolean[]) array)[i] = value != 0;
    }
  }
}
