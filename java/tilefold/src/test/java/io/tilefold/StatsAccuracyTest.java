package io.tilefold;

import static java.math.BigDecimal.ONE;
import static java.math.BigDecimal.ZERO;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import io.tilefold.testing.SharedData;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The errors of {@link Stats} and {@link Normalize}, against {@code BigDecimal}. */
@Tag("once")
class StatsAccuracyTest {
  private static final MathContext DIGITS = new MathContext(36);

  /** The promised bound, in roundings: 2^-14 for floats and 2^-43 for doubles. */
  private static final double PROMISED = 1024;

  private final Random random = new Random(18);

  @ParameterizedTest
  @ValueSource(classes = {float.class, double.class})
  void usualInputsAreOffByFewRoundings(Class<?> type) {
    for (int length : new int[] {2, 3, 16, 100, 600}) {
      check("normal", type, 12, values(length, i -> random.nextGaussian()));
      check("uniform", type, 12, values(length, i -> random.nextDouble()));
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {float.class, double.class})
  void hostileInputsKeepTheBound(Class<?> type) {
    double largest = type == float.class ? Float.MAX_VALUE : Double.MAX_VALUE;
    double least = type == float.class ? Float.MIN_VALUE : Double.MIN_VALUE;
    double range = type == float.class ? 110 : 760;
    List<IntToDoubleFunction> kinds =
        List.of(
            i -> 1e7 + random.nextGaussian(),
            i -> -3e15 + random.nextGaussian(),
            i -> i == 0 ? 1e9 : random.nextGaussian(),
            i -> i == 0 ? 0 : 1e7 + random.nextGaussian(),
            i -> largest * (2 * random.nextDouble() - 1),
            i -> largest * (1 - random.nextInt(3) * 1e-7),
            i -> i == 0 ? -largest : largest,
            i -> Math.sqrt(largest) * random.nextGaussian(),
            i -> least * random.nextInt(3),
            i -> least * (1e6 + random.nextInt(3)),
            i -> Math.sqrt(least) * 1e4 * random.nextGaussian(),
            i -> Math.pow(largest, 2 * random.nextDouble() - 1),
            i -> 0.3 - range * random.nextDouble());
    for (int kind = 0; kind < kinds.size(); kind++) {
      for (int length : new int[] {2, 37, 100}) {
        check("kind " + kind, type, PROMISED, values(length, kinds.get(kind)));
      }
    }
  }

  /** At these sizes one step between neighbours must still show, whichever scale is picked. */
  @ParameterizedTest
  @ValueSource(classes = {float.class, double.class})
  void neighboursDifferAtEverySize(Class<?> type) {
    boolean isFloat = type == float.class;
    for (int power = isFloat ? -149 : -1074; power < (isFloat ? 128 : 1024); ) {
      double value = Math.scalb(1.3, power);
      double next = isFloat ? Math.nextUp((float) value) : Math.nextUp(value);
      check("2^" + power, type, PROMISED, new double[] {value, next, value, value, value});
      power += isFloat ? 3 : 23;
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {float.class, double.class})
  void sixteenMillionElementsKeepTheBound(Class<?> type) {
    int[] picks = new int[1 << 24];
    Arrays.setAll(picks, i -> i == 0 ? 0 : 1 + ((i * 0x9e3779b1) >>> 26));
    double[] nearlyEqual = values(65, i -> i == 0 ? 1e7 + 12 : 1e7 + random.nextGaussian());
    check("2^24", PROMISED, new Truth(type, nearlyEqual, picks));
  }

  @Test
  void nistVariances() throws IOException {
    for (String name : List.of("Lew", "Mavro", "NumAcc2", "NumAcc4", "PiDigits")) {
      List<String> lines = Files.readAllLines(SharedData.file("nist/" + name + ".txt"));
      double[] values = lines.stream().mapToDouble(Double::parseDouble).toArray();
      for (Class<?> type : List.of(float.class, double.class)) {
        Truth truth = new Truth(type, values, IntStream.range(0, values.length).toArray());
        for (GroupCall call : List.of(GroupCall.VARIANCE, GroupCall.SAMPLE_DEVIATION)) {
          double error = truth.worstError(call, 0);
          assertTrue(error <= 8, name + ": " + call + " is off by " + error + " roundings");
        }
      }
    }
  }

  private static double[] values(int length, IntToDoubleFunction value) {
    return IntStream.range(0, length).mapToDouble(value).toArray();
  }

  private static void check(String name, Class<?> type, double bound, double[] values) {
    check(name, bound, new Truth(type, values, IntStream.range(0, values.length).toArray()));
  }

  private static void check(String name, double bound, Truth truth) {
    for (GroupCall call : GroupCall.values()) {
      boolean mayBeZero = call.isNorm() && truth.spread.signum() > 0;
      for (double epsilon : mayBeZero ? new double[] {0, 1e-5} : new double[] {1e-5}) {
        double error = truth.worstError(call, epsilon);
        String what = call + " of " + truth.picks.length + ", " + name + ", epsilon " + epsilon;
        assertTrue(error <= bound, what + ": off by " + error + " roundings");
      }
    }
  }

  /** The true results for the row whose element {@code i} is value {@code picks[i]}. */
  private static final class Truth {
    private final boolean isFloat;
    private final int[] picks;
    private final View row;
    private final BigDecimal[] values;
    private final long[] counts;
    private final BigDecimal length;
    private final BigDecimal sum;
    private final BigDecimal squares;

    /** The length times the sum of squared distances from the mean, which is exact. */
    private final BigDecimal spread;

    Truth(Class<?> type, double[] distinct, int[] picks) {
      View stored = GroupCall.stored(type, distinct);
      this.picks = picks;
      isFloat = type == float.class;
      row = isFloat ? View.of(new float[picks.length]) : View.of(new double[picks.length]);
      stored.rows(View.of(picks)).copyTo(row);
      values =
          Arrays.stream(GroupCall.read(stored))
              .mapToObj(BigDecimal::new)
              .toArray(BigDecimal[]::new);
      counts = new long[values.length];
      Arrays.stream(picks).forEach(pick -> counts[pick]++);
      length = BigDecimal.valueOf(picks.length);
      sum = total(i -> values[i]);
      squares = total(i -> values[i].pow(2));
      spread = squares.multiply(length).subtract(sum.pow(2));
    }

    /** Returns the greatest error, in units of 2^-24 or 2^-53. */
    double worstError(GroupCall call, double epsilon) {
      double[] found = call.onRows(row.reshape(1, -1), row.elementType(), epsilon);
      IntFunction<BigDecimal> right = results(call, new BigDecimal(epsilon));
      boolean isBesideOne =
          call.isNorm() || call == GroupCall.LOG_SUM_EXP || call == GroupCall.LOG_SOFTMAX;
      double floor = isBesideOne ? 1 : isFloat ? Float.MIN_NORMAL : Double.MIN_NORMAL;
      int[] firsts = new int[values.length];
      Arrays.fill(firsts, -1);
      double worst = 0;
      for (int i = 0; i < found.length; i++) {
        if (firsts[picks[i]] < 0) {
          firsts[picks[i]] = i;
          worst = Math.max(worst, error(found[i], right.apply(picks[i]), floor));
        } else if (found[firsts[picks[i]]] != found[i]) {
          fail(call + " gives equal values different outputs");
        }
      }
      return Math.scalb(worst, isFloat ? 24 : 53);
    }

    private double error(double found, BigDecimal right, double floor) {
      if (!Double.isFinite(found)) {
        double rounded = isFloat ? right.floatValue() : right.doubleValue();
        return rounded == found ? 0 : Double.POSITIVE_INFINITY;
      }
      BigDecimal size = right.abs().max(new BigDecimal(floor));
      return right.subtract(new BigDecimal(found), DIGITS).abs().divide(size, DIGITS).doubleValue();
    }

    private IntFunction<BigDecimal> results(GroupCall call, BigDecimal epsilon) {
      BigDecimal variance = spread.divide(length.pow(2), DIGITS);
      BigDecimal sample = spread.divide(length.multiply(length.subtract(ONE)), DIGITS);
      return switch (call) {
        case VARIANCE -> i -> variance;
        case SAMPLE_VARIANCE -> i -> sample;
        case DEVIATION -> i -> variance.sqrt(DIGITS);
        case SAMPLE_DEVIATION -> i -> sample.sqrt(DIGITS);
        case NORM -> i -> squares.round(DIGITS).sqrt(DIGITS);
        case LAYER_NORM -> {
          BigDecimal divisor = variance.add(epsilon, DIGITS).sqrt(DIGITS).multiply(length);
          yield i -> values[i].multiply(length).subtract(sum).divide(divisor, DIGITS);
        }
        case RMS_NORM -> {
          BigDecimal divisor = squares.divide(length, DIGITS).add(epsilon, DIGITS).sqrt(DIGITS);
          yield i -> values[i].divide(divisor, DIGITS);
        }
        case LOG_SUM_EXP, SOFTMAX, LOG_SOFTMAX -> {
          BigDecimal greatest = Arrays.stream(values).reduce(BigDecimal::max).orElseThrow();
          IntFunction<BigDecimal> below = i -> values[i].subtract(greatest, DIGITS);
          BigDecimal total = total(i -> exp(below.apply(i))).round(DIGITS);
          // One step of Newton's method doubles the digits of the logarithm.
          BigDecimal guess = new BigDecimal(Math.log(total.doubleValue()));
          BigDecimal log = guess.add(total.multiply(exp(guess.negate())).subtract(ONE), DIGITS);
          yield call == GroupCall.SOFTMAX
              ? i -> exp(below.apply(i)).divide(total, DIGITS)
              : i -> call.isStat() ? greatest.add(log) : below.apply(i).subtract(log);
        }
      };
    }

    private BigDecimal total(IntFunction<BigDecimal> term) {
      return IntStream.range(0, values.length)
          .mapToObj(i -> term.apply(i).multiply(BigDecimal.valueOf(counts[i])))
          .reduce(ZERO, BigDecimal::add);
    }

    /** Halves an argument that is at most 0 until Taylor's series is short. */
    private static BigDecimal exp(BigDecimal t) {
      if (t.compareTo(BigDecimal.valueOf(-900)) < 0) {
        return ZERO;
      }
      BigDecimal small = t.divide(BigDecimal.valueOf(1 << 16), DIGITS);
      BigDecimal series = ONE;
      for (int j = 11; j > 0; j--) {
        series = ONE.add(series.multiply(small).divide(BigDecimal.valueOf(j), DIGITS), DIGITS);
      }
      return series.pow(1 << 16, DIGITS);
    }
  }
}
