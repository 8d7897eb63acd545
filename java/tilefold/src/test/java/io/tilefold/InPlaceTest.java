package io.tilefold;

import static io.tilefold.Fixtures.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A recipe that is written over its own array gives what it gives in another. */
class InPlaceTest {
  private static final Map<String, BiConsumer<View, View>> CALLS =
      Map.of(
          "copyTo", (x, out) -> x.times(x).times(x).plus(x).copyTo(out),
          "masked copyTo", (x, out) -> x.negate().where(x.greaterThan(0)).copyTo(out),
          "scan of rows",
              (x, out) -> Scan.along(Op.SUM, Scan.Mode.EXCLUSIVE, x.times(3).skipNaN(), 1, out),
          "scan of columns",
              (x, out) ->
                  Scan.along(Op.MAX, Scan.Mode.REVERSE_EXCLUSIVE, x.log().skipNaN(), 0, out),
          "running maxima",
              (x, out) ->
                  Scan.along(Op.MAX, Scan.Mode.INCLUSIVE, x.minus(2).log().skipNaN(), 1, out),
          "running products",
              (x, out) -> Scan.along(Op.PRODUCT, Scan.Mode.INCLUSIVE, x.abs().plus(0.4), 1, out),
          "softmax", (x, out) -> Normalize.softmax(x.dividedBy(0.7).where(x.lessThan(1)), 1, out),
          "logSoftmax", (x, out) -> Normalize.logSoftmax(x.where(x.lessThan(1)), 0, out),
          "layerNorm", (x, out) -> Normalize.layerNorm(x.times(x), 1e-5, out),
          "another row too", (x, out) -> x.minus(x.range(0, 1)).copyTo(out));

  @ParameterizedTest
  @CsvSource({"3, 700", "1, 530011", "2063, 131", "90001, 3"})
  void givesTheBitsOfACopy(int rows, int columns) {
    Random random = new Random(rows);
    double[] values =
        DoubleStream.generate(random::nextGaussian).limit((long) rows * columns).toArray();
    CALLS.forEach(
        (name, call) -> {
          double[] right = values.clone();
          call.accept(
              View.of(values).reshape(rows, columns), View.of(right).reshape(rows, columns));
          Configurations.inEachAccessMode(
              () -> {
                double[] found = values.clone();
                call.accept(
                    View.of(found).reshape(rows, columns), View.of(found).reshape(rows, columns));
                assertArrayEquals(right, found, name);
              });
        });
  }

  @Test
  void aPlanReadsItsRowsBeforeItWrites() {
    try (ScatterPlan plan = ScatterPlan.of(ints(0, 1, 2), ints(1, 2, 0), 5000, 5000)) {
      Configurations.inEachAccessMode(
          () -> {
            int[] array = Arrays.copyOf(ints(1, 10, 100), 5000);
            plan.into(Op.SUM, View.of(array), View.of(array));
            assertArrayEquals(Arrays.copyOf(ints(101, 11, 110), 5000), array);
          });
    }
  }
}
