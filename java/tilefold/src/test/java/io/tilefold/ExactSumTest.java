package io.tilefold;

import static io.tilefold.ExactOracle.oneByOne;
import static java.lang.Double.MAX_VALUE;
import static java.lang.Double.MIN_VALUE;
import static java.lang.Double.NEGATIVE_INFINITY;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** The parts of {@link ExactSum} that run in Java. */
class ExactSumTest {
  @Property(seed = "8", tries = 300)
  void agreesWithBigDecimalHoweverItIsSplit(
      @ForAll long seed, @ForAll @IntRange(min = 1, max = 120) int length) {
    Random random = new Random(seed);
    double[] values = ExactOracle.cancelling(random, length);
    List<ExactSum> parts = new ArrayList<>();
    for (double value : values) {
      int part = random.nextInt(parts.size() + 1);
      if (part == parts.size()) {
        parts.add(new ExactSum());
      }
      parts.get(part).add(value);
    }
    while (parts.size() > 1) {
      ExactSum taken = parts.remove(random.nextInt(parts.size()));
      ExactSum sent = random.nextBoolean() ? taken : ExactSum.fromBytes(taken.toBytes());
      parts.get(random.nextInt(parts.size())).merge(sent);
    }

    ExactSum sum = parts.get(0);
    BigDecimal expected = ExactOracle.sum(values);
    assertEquals(ExactOracle.toDouble(expected), sum.doubleValue());
    assertEquals(ExactOracle.toFloat(expected), sum.floatValue());
    assertEquals(0, expected.compareTo(sum.toBigDecimal()));
    for (long count : new long[] {length, 1 + (random.nextLong() >>> 2), Long.MAX_VALUE}) {
      assertEquals(ExactOracle.mean(expected, count), sum.mean(count));
    }
    assertArrayEquals(oneByOne(values).toBytes(), sum.toBytes());
  }

  @Property(seed = "8", tries = 200)
  void longsKeepAllTheirBits(@ForAll long a, @ForAll long b, @ForAll double x) {
    BigDecimal expected = new BigDecimal(a).add(new BigDecimal(b)).add(new BigDecimal(x));
    assertEquals(ExactOracle.toDouble(expected), new ExactSum().add(a).add(b).add(x).doubleValue());
    assertEquals((double) (b & 1), new ExactSum().add(b).add(~(b & ~1L)).add(1L).doubleValue());
  }

  @Property(seed = "8", tries = 300)
  void oneTermComesBackAsItWas(@ForAll long seed) {
    Random random = new Random(seed);
    long whole = random.nextLong() >> random.nextInt(Long.SIZE);
    assertEquals(whole, new ExactSum().add(whole).longValueExact());
    // The shift makes subnormals common.
    double x = Double.longBitsToDouble(random.nextLong() >>> (2 + random.nextInt(20)));
    for (double term : new double[] {x, -x, Math.min(1 / x, MAX_VALUE)}) {
      assertEquals(term, oneByOne(term).doubleValue());
      assertEquals((float) term, oneByOne(term).floatValue());
      assertEquals(new BigDecimal(term), oneByOne(term).toBigDecimal());
    }
  }

  @Test
  void onlyTheTotalMustFitLong() {
    ExactSum sum = new ExactSum().add(6_000_000_000_000_000_000L).add(6_000_000_000_000_000_000L);
    assertRefused("the sum, about 1.2E19, is outside the range of long", sum::longValueExact);
    assertEquals(new BigDecimal("12000000000000000000"), sum.toBigDecimal());
    assertEquals(7_000_000_000_000_000_000L, sum.add(-5e18).longValueExact());

    assertEquals(Long.MAX_VALUE, oneByOne(0x1p63, -1).longValueExact());
    assertEquals(Long.MIN_VALUE, oneByOne(-0x1p63).longValueExact());
    assertThrows(ArithmeticException.class, oneByOne(0x1p63)::longValueExact);
    assertThrows(ArithmeticException.class, oneByOne(-0x1p63, -1)::longValueExact);
  }

  @Test
  void onlyTheTotalMustBeWhole() {
    assertEquals(3, oneByOne(0.5, 2.5).longValueExact());
    assertEquals(0, oneByOne(0.1, -0.1).longValueExact());
    assertEquals(0, new ExactSum().longValueExact());
    assertRefused(
        "the sum, about 1.0, is not a whole number", oneByOne(1, MIN_VALUE)::longValueExact);
  }

  @Test
  void bigDecimalReachesPastDouble() {
    assertEquals(BigDecimal.ZERO, oneByOne(0.1, -0.1).toBigDecimal());
    double[] terms = {MAX_VALUE, MAX_VALUE, -MIN_VALUE};
    assertEquals(ExactOracle.sum(terms), oneByOne(terms).toBigDecimal());
  }

  @Test
  void nonFiniteSumsHaveNoExactValue() {
    for (double term : new double[] {NaN, POSITIVE_INFINITY, NEGATIVE_INFINITY}) {
      assertRefused("the sum is " + term, oneByOne(1, term)::longValueExact);
      assertRefused("the sum is " + term, oneByOne(1, term)::toBigDecimal);
      assertEquals((float) term, oneByOne(1, term).floatValue());
    }
  }

  @Test
  void roundingCarriesIntoTheExponent() {
    assertEquals(2.0, oneByOne(2, -0x1p-54).doubleValue());
    assertEquals(Double.MIN_NORMAL, oneByOne(2 * Double.MIN_NORMAL, -MIN_VALUE).mean(2));
    assertEquals(MAX_VALUE, oneByOne(MAX_VALUE, 0x1p970, -MIN_VALUE).doubleValue());
    assertEquals(NEGATIVE_INFINITY, oneByOne(-MAX_VALUE, -0x1p970).doubleValue());
  }

  @Test
  void manyEqualTermsCarry() {
    for (double value : new double[] {0x1.fffffffffffffp1, -0x1.fffffffffffffp1, -MAX_VALUE}) {
      ExactSum sum = new ExactSum();
      for (int i = 0; i < 100_000; i++) {
        sum.add(value);
      }
      assertEquals(value, sum.mean(100_000));
    }
  }

  @Test
  void meanIsRoundedOnce() {
    assertEquals(MAX_VALUE, oneByOne(MAX_VALUE, MAX_VALUE).mean(2));
    assertEquals(0.1, oneByOne(0.1, 0.1, 0.1).mean(3));
    assertEquals(0.0, oneByOne(MIN_VALUE).mean(2));
    assertEquals(-0.0, oneByOne(-MIN_VALUE).mean(Long.MAX_VALUE));
    assertEquals(MIN_VALUE, oneByOne(2 * MIN_VALUE).mean(3));
    assertEquals(2 * MIN_VALUE, oneByOne(3 * MIN_VALUE).mean(2));
    assertEquals(NEGATIVE_INFINITY, oneByOne(NEGATIVE_INFINITY).mean(5));
  }

  @Test
  void meanNeedsPositiveCount() {
    assertEquals(NaN, oneByOne(1).mean(0));
    assertEquals(NaN, oneByOne(POSITIVE_INFINITY).mean(0));
    Exception refusal = assertThrows(IllegalArgumentException.class, () -> oneByOne(1).mean(-1));
    assertEquals("count = -1 must be 0 or more", refusal.getMessage());
  }

  @Test
  void floatValueIsRoundedOnce() {
    assertEquals(1 + 0x1p-23f, oneByOne(1, 0x1p-24, 0x1p-900).floatValue());
    assertEquals(1f, oneByOne(1, 0x1p-24).floatValue());
    assertEquals(Float.MIN_VALUE, oneByOne(0x1p-150, MIN_VALUE).floatValue());
    assertEquals(0f, oneByOne(0x1p-150).floatValue());
    assertEquals(Float.MAX_VALUE, oneByOne(Float.MAX_VALUE, 0x1p103, -1).floatValue());
    assertEquals(Float.POSITIVE_INFINITY, oneByOne(Float.MAX_VALUE, 0x1p103).floatValue());
  }

  @Test
  void mergeCarriesInfinitiesAndLeavesItsArgument() {
    ExactSum other = oneByOne(NEGATIVE_INFINITY);
    assertEquals(NEGATIVE_INFINITY, oneByOne(1).merge(other).doubleValue());
    assertEquals(NaN, oneByOne(POSITIVE_INFINITY).merge(other).doubleValue());
    assertEquals(NEGATIVE_INFINITY, other.doubleValue());
  }

  @Test
  void mergingWithItselfDoublesWithoutLimit() {
    ExactSum up = oneByOne(1.1, MIN_VALUE);
    ExactSum down = oneByOne(-1.1, -MIN_VALUE);
    assertEquals(2.2, up.merge(up).doubleValue());
    down.merge(down);
    for (int i = 0; i < 35_000; i++) {
      up.merge(up);
      down.merge(down);
    }
    assertEquals(POSITIVE_INFINITY, up.mean(Long.MAX_VALUE));
    assertEquals(3.0, ExactSum.fromBytes(up.toBytes()).add(3.0).merge(down).doubleValue());
  }

  @Test
  void refusesNulls() {
    assertThrows(NullPointerException.class, () -> new ExactSum().merge(null));
    assertThrows(NullPointerException.class, () -> ExactSum.fromBytes(null));
  }

  private static void assertRefused(String message, Executable call) {
    assertEquals(message, assertThrows(ArithmeticException.class, call).getMessage());
  }
}
