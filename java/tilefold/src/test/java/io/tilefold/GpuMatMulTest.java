package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.TileOrder;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Values;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Products of matrices and distances on a device, against a serial loop and the host. */
@Tag("once")
class GpuMatMulTest extends OnGpu {
  @ParameterizedTest
  @CsvSource({
    "9, 0, 9",
    "9, 1, 9",
    "9, 2, 9",
    "0, 5, 9",
    "1, 1, 1",
    "1, 300, 70",
    "70, 129, 3",
    "8, 127, 8",
    "65, 128, 129",
    "130, 129, 17",
    "20, 1000, 33",
    "2, 16385, 2"
  })
  void eachResultIsTheTileOrderSumOfItsTerms(int m, int k, int n) {
    for (Type type : List.of(Type.FLOAT, Type.DOUBLE)) {
      for (Values kind : List.of(Values.ROUGH, Values.ZEROS, Values.TINY, Values.SPECIAL)) {
        Dense a = Dense.of(draw(kind, type, m * k)).reshape(m, k);
        Dense b = Dense.of(draw(Values.ROUGH, type, n * k)).reshape(n, k);
        String what = kind + " " + type;
        assertGives(
            loop(a, b, false),
            (on, out) -> Reduce.matMul(on.apply(stored(a)), on.apply(stored(b).transpose()), out),
            "products of " + what);
        if (type == Type.FLOAT || !isPocl()) {
          assertGives(
              loop(a, b, true),
              (on, out) ->
                  Reduce.distances(
                      Metric.SQUARED_EUCLIDEAN, on.apply(stored(a)), on.apply(stored(b)), out),
              "distances of " + what);
        }
      }
    }
  }

  /** OpenCL on a CPU takes minutes for a second level of tiles in blocks of results. */
  @Test
  @Tag("slow")
  void deepProductsAreInTileOrderToo() {
    eachResultIsTheTileOrderSumOfItsTerms(8, 16384, 9);
    eachResultIsTheTileOrderSumOfItsTerms(9, 33000, 8);
    aRowHasTheSameBitsInALargeBatch(16500);
  }

  /** With so many matrices, a work-group adds the totals of its tiles itself. */
  @ParameterizedTest
  @CsvSource("300")
  void aRowHasTheSameBitsInALargeBatch(int k) {
    int copies = 130;
    Dense a = Dense.of(draw(Values.ROUGH, Type.FLOAT, 8 * k)).reshape(8, k);
    Dense b = Dense.of(draw(Values.ROUGH, Type.FLOAT, 9 * k)).reshape(9, k);
    long[] one = loop(a, b, false).values;
    assertGives(
        Dense.generate(Type.FLOAT, copies * one.length, i -> one[i % one.length]),
        (on, out) ->
            Reduce.matMul(
                on.apply(stored(a)).strided(0, ints(copies, 1, 8, k), ints(0, 0, k, 1)),
                on.apply(stored(b)).strided(0, ints(copies, 1, k, 9), ints(0, 0, 1, k)),
                out),
        "copies");
  }

  @Test
  void stacksBroadcastAndVectorsDropTheirAxis() {
    int[][][] cases = {
      {{2, 1, 9, 140}, {3, 140, 10}, {2, 3, 9, 10}},
      {{20, 1, 140}, {140, 10}, {20, 1, 10}},
      {{9, 140}, {20, 140, 2}, {20, 9, 2}},
      {{50, 3, 4}, {50, 4, 2}, {50, 3, 2}},
      {{140}, {12, 140, 10}, {12, 10}},
      {{12, 9, 140}, {140}, {12, 9}},
      {{140}, {140}, {1}}
    };
    for (int[][] shapes : cases) {
      View a = rough(shapes[0]);
      View b = rough(shapes[1]);
      assertAsOnTheHost(
          new float[Dense.size(shapes[2])],
          (on, out) -> Reduce.matMul(on.apply(a), on.apply(b), out.reshape(shapes[2])),
          Arrays.deepToString(shapes));
    }
  }

  @ParameterizedTest
  @CsvSource({"2", "20"})
  void operandsAndOutputsMayBeStridedHalvesOrDerived(int m) {
    View a = rough(150, m);
    View halves = View.of(new short[30 * 150]);
    rough(30, 150).copyTo(halves.asFloat16());
    View bytes = view(draw(Values.ROUGH, Type.BYTE, 150));
    View rows = View.of(random.ints(11, 0, 30).toArray());
    assertAsOnTheHost(
        new short[2 * m * 11],
        (on, out) -> {
          View table = on.apply(halves).asFloat16().reshape(30, 150);
          Reduce.matMul(
              on.apply(a).transpose().times(on.apply(bytes)).plus(0.5),
              table.rows(on.apply(rows)).times(0.25).transpose(),
              out.asBfloat16().strided(2 * m * 11 - 1, ints(m, 11), ints(-2, -2 * m)));
        },
        "derived");
  }

  @Test
  void theOutputMayBeAnOperand() {
    View square = rough(140, 140);
    assertAsOnTheHost(
        new float[140 * 140],
        (on, out) -> {
          on.apply(square).copyTo(out);
          Reduce.matMul(out.reshape(140, 140), out.reshape(140, 140).transpose(), out);
        },
        "in place");
  }

  @Test
  void refusalsChangeNothing() {
    GpuArray integers = upload(ints(1, 2, 3, 4));
    GpuArray reals = upload(floats(1, 2, 3, 4));
    View i = integers.view().reshape(2, 2);
    View x = reals.view().reshape(2, 2);
    Class<UnsupportedOperationException> unsupported = UnsupportedOperationException.class;
    assertRefused(unsupported, () -> Reduce.matMul(i, i, i), "out holds int", "copyTo");
    assertRefused(
        unsupported, () -> Reduce.distances(Metric.SQUARED_EUCLIDEAN, i, i, i), "out holds int");
    assertRefused(
        unsupported, () -> Reduce.distances(Metric.HAMMING, i, i, i), "only SQUARED_EUCLIDEAN");
    Class<IllegalArgumentException> invalid = IllegalArgumentException.class;
    assertRefused(invalid, () -> Reduce.matMul(x, reals.view(), x), "[2, 2]", "[4]");
    assertRefused(invalid, () -> Reduce.matMul(x.skipNaN(), x, x), "needs every element");
    assertRefused(invalid, () -> Reduce.matMul(x, rough(2, 2), x), "two places");
    View outside = x.rows(integers.view().range(0, 2));
    assertRefused(
        IndexOutOfBoundsException.class, () -> Reduce.matMul(x, outside, x), "index[1] = 2");
    assertHolds(ints(1, 2, 3, 4), integers, "ints");
    assertHolds(floats(1, 2, 3, 4), reals, "floats");
  }

  /** Pairs each row of {@code a} with each row of {@code b}. */
  private static Dense loop(Dense a, Dense b, boolean isDistance) {
    Type type = a.type;
    int k = a.shape[1];
    int n = b.shape[0];
    long[] terms = new long[k];
    return Dense.generate(
        type,
        a.shape[0] * n,
        at -> {
          for (int i = 0; i < k; i++) {
            long x = a.values[at / n * k + i];
            long y = b.values[at % n * k + i];
            long d = type.combine(Op.SUM, x, type.fromDouble(-type.toDouble(y)));
            terms[i] = type.combine(Op.PRODUCT, isDistance ? d : x, isDistance ? d : y);
          }
          return TileOrder.reduce(Op.SUM, type, terms);
        });
  }

  /** A call gets the function that puts a view in its place, and a flat output there. */
  private void assertGives(
      Dense expected, BiConsumer<UnaryOperator<View>, View> call, String what) {
    Object out = draw(Values.ROUGH, expected.type, expected.values.length);
    assertAsOnTheHost(out, call, what);
    assertArrayEquals(expected.values, Dense.of(out).values, what);
  }

  private void assertAsOnTheHost(
      Object out, BiConsumer<UnaryOperator<View>, View> call, String what) {
    GpuArray onDevice = upload(out);
    call.accept(this::place, onDevice.view());
    call.accept(UnaryOperator.identity(), view(out));
    assertHolds(out, onDevice, what + ", beside the host");
  }

  private View rough(int... shape) {
    return view(draw(Values.ROUGH, Type.FLOAT, Dense.size(shape))).reshape(shape);
  }

  private static View stored(Dense matrix) {
    return view(matrix.toArray()).reshape(matrix.shape);
  }
}
