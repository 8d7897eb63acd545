package io.tilefold.spark;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** What BigDecimal makes of some finite numbers. A result is null where SQL's should be. */
record Truth(Double sum, Double mean, Double variance, Double deviation) {
  /** The calls whose results {@link #all} lists. */
  static String callsOn(String argument) {
    return "exact_sum(%1$s), exact_avg(%1$s), exact_variance(%1$s), exact_stddev(%1$s)"
        .formatted(argument);
  }

  static Truth of(Stream<?> numbers) {
    List<BigDecimal> terms = numbers.filter(Objects::nonNull).map(Truth::exact).toList();
    if (terms.isEmpty()) {
      return new Truth(null, null, null, null);
    }
    BigDecimal count = BigDecimal.valueOf(terms.size());
    BigDecimal sum = terms.stream().reduce(BigDecimal.ZERO, BigDecimal::add);
    double mean = rounded(quotient(sum, count));
    if (terms.size() == 1) {
      return new Truth(rounded(sum), mean, null, null);
    }
    // The distances from the mean, times the count so that they have an end.
    BigDecimal squares =
        terms.stream()
            .map(term -> term.multiply(count).subtract(sum).pow(2))
            .reduce(BigDecimal.ZERO, BigDecimal::add);
    BigDecimal variance = quotient(squares, count.pow(2).multiply(count.subtract(BigDecimal.ONE)));
    // A root with all the digits would take most of the tests' time, and no case is so near a tie.
    BigDecimal root = variance.round(new MathContext(80)).sqrt(new MathContext(40));
    return new Truth(rounded(sum), mean, rounded(variance), rounded(root));
  }

  List<Object> all() {
    return Arrays.asList(sum, mean, variance, deviation);
  }

  /** Has enough digits that a tie between two doubles stays one, and nothing else becomes one. */
  private static BigDecimal quotient(BigDecimal dividend, BigDecimal divisor) {
    return dividend.divide(divisor, new MathContext(dividend.precision() + 100));
  }

  private static BigDecimal exact(Object number) {
    return number instanceof Double || number instanceof Float
        ? new BigDecimal(((Number) number).doubleValue())
        : new BigDecimal(number.toString());
  }

  /** Before JDK 21, BigDecimal's own conversion can round twice. */
  private static double rounded(BigDecimal value) {
    return Double.parseDouble(value.toString());
  }
}
