package io.tilefold;

import static io.tilefold.Fixtures.doubles;
import static io.tilefold.GroupCall.repeated;
import static io.tilefold.GroupCall.stored;
import static java.lang.Double.NaN;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The manual's table of special groups, cell by cell, in rows, in lanes and on threads. */
@Tag("once")
class SpecialValuesTest {
  private static final double INF = Double.POSITIVE_INFINITY;

  /** One group's cells. The softmax depends on an element's value. */
  private record Cells(
      double variance, double sample, double norm, double logSumExp, DoubleUnaryOperator softmax) {}

  @ParameterizedTest
  @ValueSource(classes = {float.class, double.class})
  void emptyOrAllAbsent(Class<?> type) {
    Cells cells = new Cells(NaN, NaN, 0, -INF, x -> 0);
    check(type, cells, doubles(), new boolean[0]);
    for (int length : new int[] {3, 100, 70_001}) {
      check(type, cells, repeated(doubles(NaN), length), new boolean[length]);
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {float.class, double.class})
  void oneFiniteValue(Class<?> type) {
    for (double value : doubles(-2.5, -0.0, 0x1p127, 0x1p-149)) {
      Cells cells = new Cells(0, NaN, Math.abs(value), value, x -> 1);
      check(type, cells, doubles(value), null);
      for (int length : new int[] {3, 70_001}) {
        boolean[] present = new boolean[length];
        present[length - 2] = true;
        check(type, cells, among(NaN, length, length - 2, value), present);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {float.class, double.class})
  void hasANaN(Class<?> type) {
    for (double other : doubles(1, INF, -INF)) {
      checkAmong(type, new Cells(NaN, NaN, NaN, NaN, x -> NaN), other, NaN);
    }
    boolean[] present = {true, false, true};
    check(type, new Cells(NaN, NaN, NaN, NaN, x -> NaN), doubles(1, 2, NaN), present);
  }

  @ParameterizedTest
  @ValueSource(classes = {float.class, double.class})
  void hasPlusInfinity(Class<?> type) {
    for (double other : doubles(1, INF, -INF)) {
      checkAmong(type, new Cells(NaN, NaN, INF, INF, x -> NaN), other, INF);
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {float.class, double.class})
  void hasMinusInfinityBesideAFiniteValue(Class<?> type) {
    checkAmong(type, new Cells(NaN, NaN, INF, -3, x -> x == -INF ? 0 : 1), -INF, -3);
  }

  @ParameterizedTest
  @ValueSource(classes = {float.class, double.class})
  void hasOnlyMinusInfinity(Class<?> type) {
    Cells cells = new Cells(NaN, NaN, INF, -INF, x -> NaN);
    checkAmong(type, cells, -INF, -INF);
    check(type, cells, doubles(-INF), null);
    check(type, cells, doubles(5, -INF), new boolean[] {false, true});
  }

  private static double[] among(double others, int length, int position, double value) {
    double[] values = repeated(doubles(others), length);
    values[position] = value;
    return values;
  }

  private static void checkAmong(Class<?> type, Cells cells, double others, double value) {
    for (int length : new int[] {2, 16, 531}) {
      check(type, cells, among(others, length, 0, value), null);
      check(type, cells, among(others, length, length - 1, value), null);
    }
    check(type, cells, among(others, 200_001, 123_456, value), null);
  }

  /** Without {@code present}, the view has no mask, and the two norms take it. */
  private static void check(Class<?> type, Cells cells, double[] values, boolean[] present) {
    int length = values.length;
    int copies = length > 1000 ? 1 : 19;
    View rows = stored(type, repeated(values, copies)).reshape(copies, length);
    View columns = stored(type, GroupCall.read(rows.transpose())).reshape(length, copies);
    for (GroupCall call : GroupCall.values()) {
      if (call.isNorm() && (present != null || Arrays.stream(values).allMatch(Double::isFinite))) {
        continue;
      }
      double[] expected = new double[call.isStat() ? 1 : length];
      Arrays.setAll(expected, i -> cell(call, cells, values, i, present));
      for (View matrix : copies == 1 ? List.of(rows) : List.of(rows, columns.transpose())) {
        View in = present == null ? matrix : matrix.where(View.of(present));
        assertArrayEquals(repeated(expected, copies), call.onRows(in), call + " of " + in);
      }
    }
  }

  private static double cell(
      GroupCall call, Cells cells, double[] values, int index, boolean[] present) {
    return switch (call) {
      case VARIANCE, DEVIATION -> cells.variance();
      case SAMPLE_VARIANCE, SAMPLE_DEVIATION -> cells.sample();
      case NORM -> cells.norm();
      case LOG_SUM_EXP -> cells.logSumExp();
      case SOFTMAX ->
          present == null || present[index] ? cells.softmax().applyAsDouble(values[index]) : 0;
      case LOG_SOFTMAX -> Math.log(cell(GroupCall.SOFTMAX, cells, values, index, present));
      case LAYER_NORM, RMS_NORM -> NaN;
    };
  }
}
