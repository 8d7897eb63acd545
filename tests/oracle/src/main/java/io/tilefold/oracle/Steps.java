package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.View;
import java.math.BigDecimal;
import java.util.function.DoubleUnaryOperator;

/** The steps that compute, on single values. Integers are computed in long. */
final class Steps {
  static final String[] COMPARISONS = {
    "lessThan", "atMost", "greaterThan", "atLeast", "equalTo", "notEqualTo"
  };

  private Steps() {}

  /** A float step may go through double, which has enough bits that rounding twice is harmless. */
  static long apply(String step, Type type, long a, long b) {
    double x = type.toDouble(a);
    double y = type.toDouble(b);
    return switch (step) {
      case "plus" -> type.isFloating() ? type.fromDouble(x + y) : a + b;
      case "minus" -> type.isFloating() ? type.fromDouble(x - y) : a - b;
      case "times" -> type.isFloating() ? type.fromDouble(x * y) : a * b;
      case "dividedBy" -> type.fromDouble(x / y);
      case "min" -> type.combine(Op.MIN, a, b);
      case "max" -> type.combine(Op.MAX, a, b);
      case "and" -> a & b;
      case "or" -> a | b;
      default ->
          holds(step, type.isFloating() ? (x == y ? 0 : x - y) : (double) Long.compare(a, b));
    };
  }

  /** Returns 1 if a comparison holds between two numbers that have this {@code difference}. */
  static long holds(String comparison, double difference) {
    boolean holds =
        switch (comparison) {
          case "lessThan" -> difference < 0;
          case "atMost" -> difference <= 0;
          case "greaterThan" -> difference > 0;
          case "atLeast" -> difference >= 0;
          case "equalTo" -> difference == 0;
          default -> difference != 0;
        };
    return holds ? 1 : 0;
  }

  /**
   * The functions that have formulas of their own are taken from a stored copy: other tests hold
   * those.
   */
  static Dense apply(String step, Dense in) {
    Type type = in.type;
    if (!type.isFloating()) {
      return in.map(type, a -> step.equals("negate") ? -a : step.equals("abs") ? Math.abs(a) : a);
    }
    DoubleUnaryOperator exact =
        switch (step) {
          case "negate" -> x -> -x;
          case "abs" -> Math::abs;
          case "floor" -> Math::floor;
          case "ceil" -> Math::ceil;
          case "rint" -> Math::rint;
          case "sqrt" -> Math::sqrt;
          default -> null;
        };
    if (exact != null) {
      return in.map(type, a -> type.fromDouble(exact.applyAsDouble(type.toDouble(a))));
    }
    Object out = type.newArray(in.values.length);
    ((View) Typed.callOn(Typed.view(in.toArray()), step)).copyTo(Typed.view(out));
    return Dense.of(out).reshape(in.shape);
  }

  /** Rounds a constant once. For an integer type it must be whole. */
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

  static int compare(long value, Number bound) {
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
