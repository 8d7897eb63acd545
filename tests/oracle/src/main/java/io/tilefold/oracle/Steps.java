package io.tilefold.oracle;

import io.tilefold.View;
import java.math.BigDecimal;
import java.util.Locale;

/** The four steps of arithmetic, and the two others that compute, on single values. */
enum Steps {
  PLUS,
  MINUS,
  TIMES,
  DIVIDED_BY;

  /** A float step may go through double, which has enough bits that rounding twice is harmless. */
  long apply(Type type, long a, long b) {
    double x = type.toDouble(a);
    double y = type.toDouble(b);
    return switch (this) {
      case PLUS -> type.isFloating() ? type.fromDouble(x + y) : type.fromLong(a + b);
      case MINUS -> type.isFloating() ? type.fromDouble(x - y) : type.fromLong(a - b);
      case TIMES -> type.isFloating() ? type.fromDouble(x * y) : type.fromLong(a * b);
      case DIVIDED_BY -> type.fromDouble(x / y);
    };
  }

  /** The operand is a view, a {@code Long} or a {@code Double}. */
  View on(View receiver, Object operand) {
    String method = this == DIVIDED_BY ? "dividedBy" : name().toLowerCase(Locale.ROOT);
    return (View) Typed.callOn(receiver, method, operand);
  }

  static long abs(Type type, long value) {
    return type.isFloating()
        ? type.fromDouble(Math.abs(type.toDouble(value)))
        : type.fromLong(Math.abs(value));
  }

  /** Rounds a constant once. For an integer type it must fit. */
  static long constant(Type type, Number c) {
    return type.isFloating()
        ? type.fromDouble(type == Type.FLOAT ? c.floatValue() : c.doubleValue())
        : c.longValue();
  }

  static boolean between(Type type, long value, Number low, Number high) {
    if (type.isFloating()) {
      double x = type.toDouble(value);
      return type.toDouble(constant(type, low)) <= x && x <= type.toDouble(constant(type, high));
    }
    return compare(value, low) >= 0 && compare(value, high) <= 0;
  }

  private static int compare(long value, Number bound) {
    if (bound instanceof Long whole) {
      return Long.compare(value, whole);
    }
    // Rounding keeps the order of unequal values, so only a tie needs a closer look.
    double rounded = (double) value;
    return rounded != bound.doubleValue()
        ? Double.compare(rounded, bound.doubleValue())
        : BigDecimal.valueOf(value).compareTo(new BigDecimal(bound.doubleValue()));
  }
}
