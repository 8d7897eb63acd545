package io.tilefold;

import java.math.BigDecimal;
import java.math.MathContext;

/** The elementary functions to about fifty digits, from their series. */
final class Precise {
  static final MathContext DIGITS = new MathContext(60);

  private static final BigDecimal TWO = BigDecimal.valueOf(2);
  private static final BigDecimal ROOT_PI =
      new BigDecimal("3.14159265358979323846264338327950288419716939937510582097494459")
          .sqrt(DIGITS);

  private Precise() {}

  static BigDecimal apply(String function, BigDecimal x) {
    return switch (function) {
      case "exp" -> exp(x);
      case "log" -> log(x);
      case "tanh" -> {
        BigDecimal e = expm1(x.abs().multiply(TWO));
        yield e.divide(e.add(TWO), DIGITS).multiply(BigDecimal.valueOf(x.signum()));
      }
      case "sigmoid" -> BigDecimal.ONE.divide(exp(x.negate()).add(BigDecimal.ONE, DIGITS), DIGITS);
      case "erf" -> erf(x);
      case "gelu" ->
          x.multiply(erfc(x.negate().divide(TWO.sqrt(DIGITS), DIGITS))).divide(TWO, DIGITS);
      default -> throw new IllegalArgumentException(function);
    };
  }

  private static BigDecimal exp(BigDecimal x) {
    BigDecimal e = expm1(x.abs()).add(BigDecimal.ONE, DIGITS);
    return x.signum() < 0 ? BigDecimal.ONE.divide(e, DIGITS) : e;
  }

  private static BigDecimal expm1(BigDecimal x) {
    if (x.doubleValue() > 0.01) {
      BigDecimal half = expm1(x.divide(TWO, DIGITS));
      return half.multiply(half.add(TWO), DIGITS);
    }
    BigDecimal sum = BigDecimal.ZERO;
    for (int n = 20; n > 0; n--) {
      sum = sum.add(BigDecimal.ONE, DIGITS).multiply(x).divide(BigDecimal.valueOf(n), DIGITS);
    }
    return sum;
  }

  /** One step of Newton's method doubles the digits of a double. */
  private static BigDecimal log(BigDecimal x) {
    BigDecimal guess = new BigDecimal(Math.log(x.doubleValue()));
    return guess.add(x.multiply(exp(guess.negate()), DIGITS).subtract(BigDecimal.ONE));
  }

  private static BigDecimal erf(BigDecimal x) {
    BigDecimal square = x.multiply(x, DIGITS);
    if (square.doubleValue() > 25) {
      return BigDecimal.ONE
          .subtract(erfc(x.abs()), DIGITS)
          .multiply(BigDecimal.valueOf(x.signum()));
    }
    BigDecimal sum = BigDecimal.ZERO;
    for (int n = 130; n > 0; n--) {
      sum =
          sum.add(BigDecimal.ONE, DIGITS)
              .multiply(square)
              .divide(BigDecimal.valueOf(n + 0.5), DIGITS);
    }
    return sum.add(BigDecimal.ONE, DIGITS)
        .multiply(x.multiply(TWO))
        .divide(exp(square).multiply(ROOT_PI), DIGITS);
  }

  /** The far tail is Laplace's continued fraction. */
  private static BigDecimal erfc(BigDecimal x) {
    if (x.doubleValue() < 4.9) {
      return BigDecimal.ONE.subtract(erf(x), DIGITS);
    }
    BigDecimal fraction = x;
    for (int n = 100; n > 0; n--) {
      fraction = x.add(BigDecimal.valueOf(n / 2.0).divide(fraction, DIGITS));
    }
    return exp(x.multiply(x, DIGITS).negate()).divide(fraction.multiply(ROOT_PI), DIGITS);
  }
}
