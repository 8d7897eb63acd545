package io.tilefold.bench;

import static io.tilefold.bench.Contender.Role.OURS;
import static io.tilefold.bench.Contender.Role.YARDSTICK;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.View;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** The cases on derived views, each of which is made inside the call that is timed. */
final class DerivedCases {
  private static final int MILLION = 1 << 20;

  private DerivedCases() {}

  static void addTo(Catalog catalog) {
    catalog.table("derived");
    for (int size : List.of(768, 1 << 14, MILLION)) {
      catalog
          .add("dot, #", size, n -> Data.vector(n).operand(n))
          .ours(d -> Reduce.dot(d.x, d.y))
          .loop(d -> dot(d.x, 0, d.y))
          .numpy("x.dot(y)")
          .torch("x.dot(y)")
          .plainRead(8);
    }
    catalog
        .add(
            "matrix × vector, 16,384 × 768",
            768 << 14,
            n -> Data.rows(n, 768).operand(768).along(1))
        .ours(d -> Reduce.along(Op.SUM, d.xView.times(d.yView), d.axes, d.outView), d -> d.out)
        .loop(DerivedCases::matrixTimesVector)
        .numpy("np.matmul(x, y, out=out)")
        .torch("torch.mv(x, y, out=out)")
        .also(Contender.PLAIN_SUM, YARDSTICK, Data::axisSum);

    masked(catalog, "where `boolean[]`", c -> c.view.where(View.of(c.valid)), Column::underMask);
    masked(
        catalog,
        "where bits",
        c -> c.view.where(View.ofBits(c.bits, 0, c.valid.length)),
        Column::underBits);
    masked(catalog, "`skipNaN`", c -> c.view.skipNaN(), Column::withoutNaN);
    catalog
        .add("TPC-H query 6, # rows", 6_000_000, Orders::new)
        .ours(Orders::query)
        .loop(Orders::loop)
        .plainRead(Integer.BYTES + 3 * Double.BYTES);
    halves(catalog, "float16", 0x3800, View::asFloat16);
    halves(catalog, "bfloat16", 0x3c00, View::asBfloat16);

    for (int size : List.of(1 << 14, MILLION)) {
      catalog
          .add("sum of abs(x - y) × 3, #", size, n -> Data.vector(n).operand(n).out(n))
          .ours(d -> Reduce.whole(Op.SUM, d.xView.minus(d.yView).abs().times(3)))
          .also("in separate passes", OURS, DerivedCases::inSeparatePasses);
    }
  }

  private static void masked(
      Catalog catalog, String how, Function<Column, View> present, Function<Column, Object> loop) {
    catalog
        .add("sum, double, #, " + how, MILLION, Column::new)
        .ours(c -> Reduce.whole(Op.SUM, present.apply(c)))
        .loop(loop)
        .also(Contender.PLAIN_SUM, YARDSTICK, c -> Reduce.sum(c.values));
  }

  /** Takes random values whose bits lie a little above {@code leastBits}. */
  private static void halves(
      Catalog catalog, String name, int leastBits, UnaryOperator<View> encoding) {
    catalog
        .add("sum, " + name + ", #", MILLION, Data::vector)
        .prepared(
            Contender.TILEFOLD,
            OURS,
            d -> {
              short[] bits = new short[d.x.length];
              for (int i = 0; i < bits.length; i++) {
                bits[i] = (short) (leastBits + (int) (1024 * d.x[i]));
              }
              return sumOf(encoding.apply(View.of(bits)));
            })
        .prepared(Contender.PLAIN_SUM, YARDSTICK, d -> sumOf(d.xView));
  }

  private static Supplier<Object> sumOf(View view) {
    return () -> Reduce.whole(Op.SUM, view);
  }

  private static Number inSeparatePasses(Data d) {
    d.xView.minus(d.yView).copyTo(d.outView);
    d.outView.abs().copyTo(d.outView);
    d.outView.times(3).copyTo(d.outView);
    return Reduce.whole(Op.SUM, d.outView);
  }

  private static float dot(float[] x, int start, float[] y) {
    float sum = 0;
    for (int i = 0; i < y.length; i++) {
      sum += x[start + i] * y[i];
    }
    return sum;
  }

  private static float[] matrixTimesVector(Data d) {
    for (int row = 0; row < d.rows; row++) {
      d.out[row] = dot(d.x, row * d.columns, d.y);
    }
    return d.out;
  }

  /** A nullable column, half of it null and NaN. Its loops have no branch. */
  private static final class Column {
    final double[] values;
    final boolean[] valid;
    final byte[] bits;
    final View view;

    Column(int size) {
      values = Inputs.doubles(size);
      valid = Inputs.rowMask(size, 50);
      BitSet set = new BitSet();
      for (int i = 0; i < size; i++) {
        set.set(i, valid[i]);
        values[i] = valid[i] ? values[i] : Double.NaN;
      }
      bits = set.toByteArray();
      view = View.of(values);
    }

    double underMask() {
      double sum = 0;
      for (int i = 0; i < values.length; i++) {
        sum += orZero(values[i], valid[i] ? 1 : 0);
      }
      return sum;
    }

    double underBits() {
      double sum = 0;
      for (int i = 0; i < values.length; i++) {
        sum += orZero(values[i], (bits[i >> 3] >> (i & 7)) & 1);
      }
      return sum;
    }

    double withoutNaN() {
      double sum = 0;
      for (double value : values) {
        long magnitude = Double.doubleToRawLongBits(value) & Long.MAX_VALUE;
        sum += orZero(value, (magnitude - 0x7ff0_0000_0000_0001L) >>> 63);
      }
      return sum;
    }

    private static double orZero(double value, long isKept) {
      return Double.longBitsToDouble(Double.doubleToRawLongBits(value) & -isKept);
    }
  }

  /** The four columns of the query, spread as TPC-H spreads them. It keeps 2% of the rows. */
  private static final class Orders {
    private final int[] day;
    private final double[] price;
    private final double[] discount;
    private final double[] quantity;

    Orders(int rows) {
      SplittableRandom random = new SplittableRandom(6);
      day = random.ints(rows, 0, 2526).toArray();
      discount = random.ints(rows, 0, 11).mapToDouble(percent -> percent / 100.0).toArray();
      quantity = random.ints(rows, 1, 51).asDoubleStream().toArray();
      price = Arrays.stream(quantity).map(count -> count * random.nextDouble(900, 2100)).toArray();
    }

    Number query() {
      View rate = View.of(discount);
      View revenue =
          View.of(price)
              .times(rate)
              .where(View.of(day).between(730, 1094))
              .where(rate.between(0.05, 0.07))
              .where(View.of(quantity).between(0, 23));
      return Reduce.whole(Op.SUM, revenue);
    }

    @SuppressWarnings("ShortCircuitBoolean") // One rare branch beats three unpredictable ones.
    double loop() {
      double revenue = 0;
      for (int i = 0; i < day.length; i++) {
        boolean inYear = day[i] >= 730 & day[i] <= 1094;
        if (inYear & discount[i] >= 0.05 & discount[i] <= 0.07 & quantity[i] < 24) {
          revenue += price[i] * discount[i];
        }
      }
      return revenue;
    }
  }
}
