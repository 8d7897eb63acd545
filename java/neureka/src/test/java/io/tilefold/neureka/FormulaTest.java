package io.tilefold.neureka;

import static io.tilefold.neureka.TensorOpsTest.assertRefused;
import static io.tilefold.neureka.Tensors.doublesOf;
import static io.tilefold.neureka.Tensors.itemsOf;
import static io.tilefold.neureka.Tensors.shapeOf;
import static java.util.Arrays.stream;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.tilefold.neureka.Tensors.Kind;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import neureka.Shape;
import neureka.Tensor;
import neureka.ndim.config.NDConfiguration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The statistics, norms, losses and gathers of {@link TensorOps}, against textbook loops. */
class FormulaTest {
  private static final Class<IllegalArgumentException> MISFIT = IllegalArgumentException.class;

  private final Tensor<Double> matrix = Tensor.of(Shape.of(2, 3), new double[] {1, 5, 5, 5, 0, 0});
  private final Tensor<Double> three = Tensor.of(new double[] {1, 2, 3});

  /** Returns the items that share their indices on all but these axes, in row-major order. */
  private static List<double[]> groups(Tensor<? extends Number> t, int... axes) {
    int[] shape = shapeOf(t);
    int[] indices = new int[shape.length];
    List<List<Double>> groups = new ArrayList<>();
    for (double item : doublesOf(t)) {
      int group = 0;
      for (int axis = 0; axis < shape.length; axis++) {
        if (axes.length > 0 && Arrays.binarySearch(axes, axis) < 0) {
          group = group * shape[axis] + indices[axis];
        }
      }
      if (group == groups.size()) {
        groups.add(new ArrayList<>());
      }
      groups.get(group).add(item);
      NDConfiguration.Utility.increment(indices, shape);
    }
    return groups.stream().map(g -> g.stream().mapToDouble(x -> x).toArray()).toList();
  }

  private static double mean(double[] x) {
    return stream(x).sum() / x.length;
  }

  private static double meanSquare(double[] x, double centre) {
    return mean(stream(x).map(v -> (v - centre) * (v - centre)).toArray());
  }

  private static double logSumExp(double[] x) {
    return Math.log(stream(x).map(Math::exp).sum());
  }

  private static void assertClose(double[] expected, double[] actual, Class<?> type) {
    assertEquals(expected.length, actual.length);
    for (int i = 0; i < actual.length; i++) {
      double error = (type == Float.class ? 1e-4 : 1e-11) * Math.max(1, Math.abs(expected[i]));
      assertEquals(expected[i], actual[i], error);
    }
  }

  private static void assertFolds(
      List<double[]> groups, ToDoubleFunction<double[]> fold, Tensor<? extends Number> actual) {
    assertClose(groups.stream().mapToDouble(fold).toArray(), doublesOf(actual), actual.itemType());
  }

  private static void assertMaps(
      List<double[]> groups, UnaryOperator<double[]> map, Tensor<? extends Number> out, int axis) {
    List<double[]> actual = groups(out, axis);
    for (int g = 0; g < groups.size(); g++) {
      assertClose(map.apply(groups.get(g)), actual.get(g), out.itemType());
    }
  }

  @ParameterizedTest
  @EnumSource
  void agreesWithTheLoopsInEveryLayout(Kind kind) {
    Random random = new Random(kind.name().hashCode());
    for (int round = 0; round < 6; round++) {
      checkReductions(Tensors.random(Float.class, kind, random), random);
      checkReductions(Tensors.random(Double.class, kind, random), random);
      checkRows(Tensors.random(Float.class, kind, random), random);
      checkRows(Tensors.random(Double.class, kind, random), random);
    }
  }

  private static <V extends Number> void checkReductions(Tensor<V> t, Random random) {
    List<Object> before = Tensors.stateOf(t);
    int[] axes = IntStream.range(0, t.rank()).filter(axis -> random.nextBoolean()).toArray();
    List<double[]> groups = groups(t, axes);
    assertEquals(TensorOps.sum(t, axes).shape(), TensorOps.variance(t, axes).shape());
    assertFolds(groups, FormulaTest::mean, TensorOps.mean(t, axes));
    assertFolds(groups, x -> meanSquare(x, mean(x)), TensorOps.variance(t, axes));
    assertFolds(groups, x -> stream(x).min().orElseThrow(), TensorOps.min(t, axes));
    assertFolds(groups, x -> stream(x).max().orElseThrow(), TensorOps.max(t, axes));
    assertFolds(groups, FormulaTest::logSumExp, TensorOps.logSumExp(t, axes));
    assertFolds(groups(t), x -> meanSquare(x, 0) * x.length, TensorOps.dot(t, t));

    int axis = random.nextInt(t.rank());
    UnaryOperator<double[]> logs = x -> stream(x).map(v -> v - logSumExp(x)).toArray();
    UnaryOperator<double[]> shares = x -> stream(logs.apply(x)).map(Math::exp).toArray();
    assertMaps(groups(t, axis), logs, TensorOps.logSoftmax(t, axis), axis);
    assertMaps(groups(t, axis), shares, TensorOps.softmax(t, axis - t.rank()), axis);
    assertEquals(before, Tensors.stateOf(t));
  }

  private static <V extends Number> void checkRows(Tensor<V> t, Random random) {
    int last = t.rank() - 1;
    Tensor<V> scale = Tensors.dense(t.itemType(), random, t.shape(last));
    Tensor<V> shift = Tensors.dense(t.itemType(), random, 1, t.shape(last));
    double[] scales = doublesOf(scale);
    double[] shifts = doublesOf(shift);
    for (boolean centred : new boolean[] {true, false}) {
      UnaryOperator<double[]> norm =
          x -> {
            double centre = centred ? mean(x) : 0;
            double root = Math.sqrt(meanSquare(x, centre) + 0.5);
            return IntStream.range(0, x.length)
                .mapToDouble(i -> (x[i] - centre) / root * scales[i] + (centred ? shifts[i] : 0))
                .toArray();
          };
      Tensor<V> actual =
          centred ? TensorOps.layerNorm(t, scale, shift, 0.5) : TensorOps.rmsNorm(t, scale, 0.5);
      assertMaps(groups(t, last), norm, actual, last);
    }

    int[] index = random.ints(7, 0, t.shape(0)).toArray();
    int rowSize = t.size() / t.shape(0);
    List<V> items = itemsOf(t);
    assertEquals(
        stream(index)
            .boxed()
            .flatMap(row -> items.subList(row * rowSize, (row + 1) * rowSize).stream())
            .toList(),
        itemsOf(TensorOps.gather(t, index)));
  }

  @ParameterizedTest
  @EnumSource
  void multipliesMatricesInEveryLayout(Kind kind) {
    Random random = new Random(kind.name().hashCode());
    for (int round = 0; round < 4; round++) {
      checkProducts(Tensors.random(Float.class, kind, random), random);
      checkProducts(Tensors.random(Double.class, kind, random), random);
    }
  }

  private static <V extends Number> void checkProducts(Tensor<V> t, Random random) {
    List<Object> before = Tensors.stateOf(t);
    int last = t.rank() - 1;
    int depth = Math.max(0, last - 1);
    Tensor<V> right = Tensors.dense(t.itemType(), random, t.shape(last), 3);
    Tensor<V> left = Tensors.dense(t.itemType(), random, t.shape(depth));
    List<double[]> rows = groups(t, last);
    List<double[]> columns = groups(right, 0);
    double[] products =
        rows.stream().flatMapToDouble(r -> columns.stream().mapToDouble(c -> dot(r, c))).toArray();
    double error = t.itemType() == Float.class ? 0.2 : 1e-9;
    assertArrayEquals(products, doublesOf(TensorOps.matMul(t, right)), error);
    assertArrayEquals(
        groups(t, depth).stream().mapToDouble(column -> dot(doublesOf(left), column)).toArray(),
        doublesOf(TensorOps.matMul(left, t)),
        error);
    assertEquals(
        itemsOf(TensorOps.matMul(Tensors.denseCopy(t), right)),
        itemsOf(TensorOps.matMul(t, right)));
    assertEquals(before, Tensors.stateOf(t));
  }

  private static double dot(double[] a, double[] b) {
    return IntStream.range(0, a.length).mapToDouble(i -> a[i] * b[i]).sum();
  }

  @Test
  void eachProductInABatchHasTheBitsOfDot() {
    Random random = new Random(2);
    Tensor<Float> a = Tensors.dense(Float.class, random, 2, 1, 3, 300);
    Tensor<Float> b = Tensors.dense(Float.class, random, 4, 300, 5);
    List<double[]> rows = groups(a, 3);
    List<double[]> columns = groups(b, 1);
    Tensor<Float> product = TensorOps.matMul(a, b);
    assertEquals(Shape.of(2, 4, 3, 5), product.shape());
    for (int i = 0; i < product.size(); i++) {
      Tensor<Float> row = floats(rows.get(i / 60 * 3 + i / 5 % 3));
      Tensor<Float> column = floats(columns.get(i / 15 % 4 * 5 + i % 5));
      assertEquals(TensorOps.dot(row, column).item(), product.item(i));
    }
  }

  private static Tensor<Float> floats(double[] values) {
    List<Float> items = stream(values).mapToObj(value -> (float) value).toList();
    return Tensors.of(Float.class, new int[] {values.length}, items);
  }

  @Test
  void aProductDropsTheAxisOfAVector() {
    Tensor<Double> stack = TensorOps.broadcast(matrix, 4, 2, 3);
    assertEquals(Shape.of(4, 2), TensorOps.matMul(stack, three).shape());
    assertEquals(Shape.of(4, 3), TensorOps.matMul(Tensor.of(new double[2]), stack).shape());
    assertEquals(Shape.of(1), TensorOps.matMul(three, three).shape());
  }

  @Test
  void geluAndItsSlopeAreThoseOfTheNormalDistribution() {
    double infinity = Double.POSITIVE_INFINITY;
    Tensor<Double> x = Tensor.of(new double[] {-infinity, -1, 0, 2, infinity}).setRqsGradient(true);
    assertArrayEquals(
        new double[] {0, -0.15865525393145705, 0, 1.9544997361036416, infinity},
        doublesOf(TensorOps.gelu(x).backward(1)),
        1e-14);
    assertArrayEquals(
        new double[] {0, -0.08331547058768630, 0.5, 1.0852318010781969, 1},
        doublesOf(x.gradient().orElseThrow()),
        1e-14);
  }

  @Test
  void crossEntropyIsTheMeanLossEvenOfHugeLogits() {
    Tensor<Float> logits = Tensor.of(Shape.of(2, 2), new float[] {9000, 9000, -9000, 9000});
    Tensor<Float> loss = TensorOps.crossEntropy(logits, new int[] {0, 1});
    assertEquals(Shape.of(1), loss.shape());
    assertEquals(Math.log(2) / 2, (double) loss.item(), 1e-7);
    assertEquals(Shape.of(1), TensorOps.dot(logits, logits).shape());
  }

  @Test
  void broadcastsAsNumPyDoes() {
    assertEquals(List.of(1.0, 2.0, 3.0, 1.0, 2.0, 3.0), itemsOf(TensorOps.broadcast(three, 2, 3)));
    Tensor<Integer> column = Tensor.of(Shape.of(2, 1), new int[] {1, 2});
    assertEquals(List.of(1, 1, 2, 2), itemsOf(TensorOps.broadcast(column, 1, 2, 2)));
  }

  @Test
  void theFirstOfEqualExtremesGetsTheGradient() {
    matrix.setRqsGradient(true);
    TensorOps.max(matrix).backward(1);
    TensorOps.min(matrix, 1).backward(10);
    assertArrayEquals(new double[] {10, 1, 0, 0, 10, 0}, doublesOf(matrix.gradient().get()));
  }

  @Test
  void takesIntegersAndObjectsWhereTheyMakeSense() {
    Tensor<Long> longs = Tensor.of(new long[] {Long.MAX_VALUE - 1, 3});
    assertEquals(Long.MAX_VALUE - 1, TensorOps.max(longs).item());
    assertEquals(13, TensorOps.dot(longs, longs).item());
    assertEquals(13, TensorOps.matMul(longs, longs).item());
    Tensor<Byte> bytes = Tensor.of(new byte[] {100, 3});
    assertEquals((byte) 10_009, TensorOps.matMul(bytes, bytes).item());

    BigDecimal tenth = new BigDecimal("0.1");
    Tensor<BigDecimal> objects =
        Tensors.of(BigDecimal.class, new int[] {2}, List.of(tenth, BigDecimal.ONE));
    assertEquals(List.of(tenth), itemsOf(TensorOps.gather(objects, new int[] {0})));
    assertEquals(tenth, itemsOf(TensorOps.broadcast(objects, 2, 2)).get(2));
    assertEquals(List.<Object>of(0.55), itemsOf(TensorOps.mean(objects)));
    assertEquals(List.<Object>of(1.01), itemsOf(TensorOps.matMul(objects, objects)));
  }

  @Test
  void convertsAnErrorOfAnotherType() {
    Tensor<Float> x = Tensor.of(new float[] {1, 3}).setRqsGradient(true);
    TensorOps.variance(x)
        .mut()
        .upcast(Object.class)
        .backward(Tensor.of(2.0).mut().upcast(Object.class));
    assertEquals(List.of(-2f, 2f), itemsOf(x.gradient().orElseThrow()));
  }

  @Test
  @Tag("once")
  void theGraphKeepsNoArgumentAlive() {
    List<UnaryOperator<Tensor<Double>>> calls =
        List.of(
            x -> TensorOps.mean(x, 1),
            x -> TensorOps.variance(x, 1),
            x -> TensorOps.max(x, 1),
            x -> TensorOps.logSumExp(x, 1),
            x -> TensorOps.dot(x, x),
            x -> TensorOps.matMul(x, three),
            x -> TensorOps.gelu(x),
            x -> TensorOps.softmax(x, 1),
            x -> TensorOps.logSoftmax(x, 1),
            x -> TensorOps.layerNorm(x, three, three, 1),
            x -> TensorOps.crossEntropy(x, new int[2]),
            x -> x.times(three.reshape(1, 3)));
    three.setRqsGradient(true);
    List<Tensor<Double>> results = new ArrayList<>();
    List<Reference<Object>> storages = new ArrayList<>();
    for (UnaryOperator<Tensor<Double>> call : calls) {
      Tensor<Double> x = Tensor.of(Shape.of(2, 3), new double[6]).setRqsGradient(true);
      storages.add(new WeakReference<>(x.mut().getData().get()));
      results.add(call.apply(x));
      x.mut().delete();
    }
    System.gc();
    storages.forEach(storage -> assertNull(storage.get()));
    assertEquals(calls.size(), results.stream().filter(Tensor::isBranch).count());
  }

  @Test
  void refusesMisfits() {
    Tensor<Integer> ints = Tensor.of(new int[] {1, 2});
    Tensor<Number> floats = Tensor.of(new float[3]).mut().upcast(Number.class);
    Tensor<Number> doubles = three.mut().upcast(Number.class);
    Tensor<Double> two = Tensor.of(new double[2]);
    assertRefused(MISFIT, "must be Float or Double", () -> TensorOps.mean(ints));
    assertRefused(MISFIT, "must be Float or Double", () -> TensorOps.softmax(ints, 0));
    assertRefused(MISFIT, "axis = 2 is outside", () -> TensorOps.logSoftmax(matrix, 2));
    assertRefused(MISFIT, "twice", () -> TensorOps.variance(matrix, 0, -2));
    assertRefused(MISFIT, "b has the shape [3]", () -> TensorOps.dot(matrix, three));
    assertRefused(MISFIT, "b has the item type Float", () -> TensorOps.dot(doubles, floats));
    assertRefused(MISFIT, "must be Float or Double", () -> TensorOps.gelu(ints));
    assertRefused(MISFIT, "[2, 3] and b has the shape [2]", () -> TensorOps.matMul(matrix, two));
    assertRefused(MISFIT, "b has the item type Float", () -> TensorOps.matMul(doubles, floats));
    Tensor<Double> pair = TensorOps.broadcast(three, 2, 3, 3);
    Tensor<Double> triple = TensorOps.broadcast(three, 3, 3, 3);
    assertRefused(MISFIT, "leading axes", () -> TensorOps.matMul(pair, triple));
    assertRefused(MISFIT, "scale has the shape [2]", () -> TensorOps.rmsNorm(matrix, two, 1));
    assertRefused(MISFIT, "shift has", () -> TensorOps.layerNorm(matrix, three, matrix, 1));
    assertRefused(MISFIT, "epsilon", () -> TensorOps.rmsNorm(matrix, three, -1));
    assertRefused(MISFIT, "index is empty", () -> TensorOps.gather(matrix, new int[0]));
    assertRefused(MISFIT, "a row for each", () -> TensorOps.crossEntropy(matrix, new int[3]));
    assertRefused(MISFIT, "doesn't broadcast", () -> TensorOps.broadcast(matrix, 3));
    assertRefused(MISFIT, "doesn't broadcast", () -> TensorOps.broadcast(three, 0, 3));
    assertRefused(MISFIT, "limit", () -> TensorOps.broadcast(three, 1 << 30, 3));
    Class<IndexOutOfBoundsException> outside = IndexOutOfBoundsException.class;
    assertRefused(outside, "-1", () -> TensorOps.gather(matrix, new int[] {0, -1}));
    assertRefused(outside, "labels[1] = 3", () -> TensorOps.crossEntropy(matrix, new int[] {0, 3}));
  }
}
