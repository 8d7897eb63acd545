package io.tilefold;

import static io.tilefold.Fixtures.INF;
import static io.tilefold.Fixtures.LONG;
import static io.tilefold.Fixtures.assertSameBits;
import static io.tilefold.Fixtures.filled;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static io.tilefold.Padding.inBothSizes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Typed;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The functions that have formulas of their own: their errors, special values and bits. */
@Tag("once")
class FunctionsTest {
  static final Map<String, Integer> MOST_UNITS =
      Map.of("exp", 2, "log", 2, "tanh", 4, "sigmoid", 4, "erf", 4, "gelu", 16);

  static Stream<String> functions() {
    return MOST_UNITS.keySet().stream().sorted();
  }

  @ParameterizedTest
  @MethodSource("functions")
  void isCloseToTheTrueValue(String function) {
    int count = Integer.getInteger("tilefold.test.samples", 400);
    for (Type type : List.of(Type.FLOAT, Type.DOUBLE)) {
      Dense in = samples(function, type, count);
      long[] found = Dense.of(apply(function, in.toArray())).values;
      double worst = 0;
      for (int i = 0; i < count; i++) {
        double x = type.toDouble(in.values[i]);
        BigDecimal right = Precise.apply(function, new BigDecimal(x));
        double unit =
            type == Type.FLOAT
                ? (double) Math.ulp(right.floatValue())
                : Math.ulp(right.doubleValue());
        double error =
            right
                .subtract(new BigDecimal(type.toDouble(found[i])), Precise.DIGITS)
                .abs()
                .divide(new BigDecimal(unit), Precise.DIGITS)
                .doubleValue();
        assertTrue(
            error <= MOST_UNITS.get(function),
            () -> function + " of the " + type + " " + x + " is off by " + error);
        worst = Math.max(worst, error);
      }
      System.out.printf("%s of %d %ss: %.2f units%n", function, count, type, worst);
    }
  }

  /** The reference is the function in double, which the test above holds. */
  @Tag("slow")
  @ParameterizedTest
  @MethodSource("functions")
  void isCloseOnEveryFloat(String function) {
    float[] in = new float[1 << 16];
    double[] right = new double[in.length];
    double worst = 0;
    for (int high = 0; high < 1 << 16; high++) {
      for (int low = 0; low < in.length; low++) {
        in[low] = Float.intBitsToFloat(high << 16 | low);
      }
      float[] found = (float[]) apply(function, in);
      on(View.of(in).as(double.class), function).copyTo(View.of(right));
      for (int i = 0; i < in.length; i++) {
        float rounded = (float) right[i];
        if (Float.isFinite(rounded) && right[i] != 0) {
          double unit =
              Math.scalb(1.0, Math.max(Math.getExponent(right[i]), Float.MIN_EXPONENT) - 23);
          worst = Math.max(worst, Math.abs(found[i] - right[i]) / unit);
        } else if (Float.compare(rounded, found[i]) != 0) {
          fail(function + " of " + in[i] + " is " + found[i]);
        }
      }
    }
    System.out.printf("%s of every float: %.2f units%n", function, worst);
    assertTrue(worst <= MOST_UNITS.get(function), function + " is off by " + worst);
  }

  @ParameterizedTest
  @CsvSource({
    "sqrt, NaN, -0.0, 0.0, Infinity",
    "exp, 0.0, 1.0, 1.0, Infinity",
    "log, NaN, -Infinity, -Infinity, Infinity",
    "tanh, -1.0, -0.0, 0.0, 1.0",
    "sigmoid, 0.0, 0.5, 0.5, 1.0",
    "erf, -1.0, -0.0, 0.0, 1.0",
    "gelu, -0.0, -0.0, 0.0, Infinity"
  })
  void hasTheSpecialValuesOfMath(
      String function, float lowest, float minusZero, float zero, float highest) {
    float[] right = {lowest, minusZero, zero, highest, Float.NaN, Float.NaN};
    float[] in = {-INF, -0f, 0, INF, Float.NaN, Float.intBitsToFloat(-1)};
    Configurations.small(
        () -> {
          assertSameBits(right, apply(function, in));
          assertSameBits(
              Dense.of(right).as(Type.DOUBLE).toArray(),
              apply(function, Dense.of(in).as(Type.DOUBLE).toArray()));
        });
  }

  @ParameterizedTest
  @CsvSource({
    "exp, 88.72283, 3.4027985e38",
    "exp, 88.72284, Infinity",
    "exp, -88.25, 4.715329e-39",
    "exp, -104, 0",
    "tanh, 60, 1",
    "tanh, 1e-40, 1e-40",
    "sigmoid, 95, 1",
    "sigmoid, -95, 5.521e-42",
    "log, 1, 0",
    "gelu, -5.25, -3.9926041e-7",
    "gelu, -7, -8.958688e-12"
  })
  void holdsAtTheEnds(String function, float x, float right) {
    float slack = function.equals("gelu") ? 16 * Math.ulp(right) : 0;
    inBothSizes(
        pad ->
            assertEquals(
                right,
                Reduce.whole(Op.SUM, on(pad.of(floats(x), 1), function).range(0, 1)).floatValue(),
                slack));
    assertEquals(right, ((float[]) apply(function, filled(LONG, x)))[LONG / 2], slack);
  }

  @ParameterizedTest
  @MethodSource("functions")
  void givesTheSameBitsAtEachPlace(String function) {
    for (Type type : List.of(Type.FLOAT, Type.DOUBLE)) {
      Dense in = samples(function, type, 67);
      long[] alone =
          Arrays.stream(in.values)
              .map(x -> Dense.of(apply(function, Dense.flat(type, longs(x)).toArray())).values[0])
              .toArray();
      Configurations.small(
          () -> {
            for (int length = 1; length <= alone.length; length++) {
              Object start = Dense.flat(type, Arrays.copyOf(in.values, length)).toArray();
              assertArrayEquals(
                  Arrays.copyOf(alone, length), Dense.of(apply(function, start)).values);
            }
          });
    }
  }

  /** The formulas fix the bits for every later release. */
  @ParameterizedTest
  @CsvSource({
    "exp, -1750284589, -324424605",
    "log, -231972014, 617281110",
    "tanh, -2008726801, -1608118925",
    "sigmoid, -929378755, 1859509929",
    "erf, -495684444, -1356170236",
    "gelu, -2046421596, 411614842"
  })
  void keepsItsRecordedBits(String function, int floats, int doubles) {
    Object[] inputs = {
      samples(function, Type.FLOAT, 20_000).toArray(),
      samples(function, Type.DOUBLE, 20_000).toArray()
    };
    Configurations.small(
        () ->
            assertEquals(
                List.of(floats, doubles),
                Stream.of(inputs)
                    .map(in -> Arrays.hashCode(Dense.of(apply(function, in)).values))
                    .toList()));
  }

  @Test
  void aCastStopsAtTheLimits() {
    inBothSizes(
        pad -> {
          View in = pad.of(floats(3e9f, -3e9f, Float.NaN, -0.9f), 0);
          int[] out = new int[(int) in.size()];
          in.as(int.class).copyTo(View.of(out));
          assertArrayEquals(
              ints(Integer.MAX_VALUE, Integer.MIN_VALUE, 0, 0),
              IntStream.range(0, 4).map(i -> out[pad.place(i, 4)]).toArray());
          assertEquals((byte) -1, Reduce.whole(Op.SUM, in.as(byte.class)));
        });
  }

  /** Returns inputs of all sizes for which the result is finite, down to where it is subnormal. */
  static Dense samples(String function, Type type, int count) {
    Random random = new Random(function.hashCode());
    boolean isFloat = type == Type.FLOAT;
    double reach =
        switch (function) {
          case "exp", "sigmoid" -> isFloat ? 104 : 746;
          case "gelu" -> isFloat ? 15 : 39;
          default -> isFloat ? 10 : 20;
        };
    return Dense.generate(
        type,
        count,
        i -> {
          double unit = 2 * random.nextDouble() - 1;
          double tiny = Math.scalb(1 + Math.abs(unit), -random.nextInt(isFloat ? 149 : 1074));
          double x =
              switch (i % 4) {
                case 0 ->
                    function.equals("log")
                        ? 1 / Math.max(tiny, isFloat ? 1e-38 : 1e-308)
                        : Math.min(unit * reach, isFloat ? 88 : 709);
                case 1 -> Math.copySign(tiny, unit);
                default -> unit * (i % 4 == 2 ? 1.5 : 5);
              };
          return type.fromDouble(function.equals("log") ? Math.abs(x) : x);
        });
  }

  static View on(View in, String function) {
    return (View) Typed.callOn(in, function);
  }

  static Object apply(String function, Object array) {
    Object out = Array.newInstance(array.getClass().componentType(), Array.getLength(array));
    on(Typed.view(array), function).copyTo(Typed.view(out));
    return out;
  }
}
