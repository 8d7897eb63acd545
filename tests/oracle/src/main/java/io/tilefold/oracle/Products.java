package io.tilefold.oracle;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Floating products whose exponent has no limits. {@link TileOrder} knows each by its number. */
final class Products {
  private record Scaled(double mantissa, long exponent) {}

  private final Type type;
  private final List<Scaled> all = new ArrayList<>();

  private Products(Type type) {
    this.type = type;
  }

  /** Returns the product of every prefix. */
  static long[] running(Type type, long[] values) {
    Products products = new Products(type);
    long[] factors =
        Arrays.stream(values).map(value -> products.add(type.toDouble(value), 0)).toArray();
    long[] results = TileOrder.inclusive(products.add(1, 0), products::times, factors);
    return Arrays.stream(results).map(products::rounded).toArray();
  }

  private long add(double value, long exponent) {
    // A subnormal number takes two turns.
    while (Double.isFinite(value) && value != 0 && Math.getExponent(value) != 0) {
      exponent += Math.getExponent(value);
      value = Math.scalb(value, -Math.getExponent(value));
    }
    all.add(new Scaled(value, exponent));
    return all.size() - 1L;
  }

  private long times(long a, long b) {
    Scaled x = all.get((int) a);
    Scaled y = all.get((int) b);
    return add(type.toDouble(type.fromDouble(x.mantissa * y.mantissa)), x.exponent + y.exponent);
  }

  private long rounded(long number) {
    Scaled x = all.get((int) number);
    return type.fromDouble(
        Math.scalb(x.mantissa, (int) Math.max(-5000, Math.min(5000, x.exponent))));
  }
}
