package io.tilefold.neureka;

import static io.tilefold.neureka.Tensors.doublesOf;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import neureka.Shape;
import neureka.Tensor;
import neureka.math.Function;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The backward passes, against central finite differences on a 4 by 3 input. */
class GradientTest {
  private static final Shape SHAPE = Shape.of(4, 3);
  private static final int[] INDEX = {2, 0, 2, 4};
  private static final int[] PRE = {0, 0, 1, 3, 3, 3};
  private static final int[] POST = {1, 2, 2, 0, 1, 1};
  private static final int[] LABELS = {2, 0, 1, 2};
  private static final boolean[] KEEP = {true, false, true, true};

  private static Named<UnaryOperator<Tensor<Double>>> named(
      String name, UnaryOperator<Tensor<Double>> model) {
    return Named.of(name, model);
  }

  static Stream<Named<UnaryOperator<Tensor<Double>>>> models() {
    return Stream.of(
        named("sum of all", x -> TensorOps.sum(x)),
        named("sum along 0", x -> TensorOps.sum(x, 0)),
        named("sum along -1", x -> TensorOps.sum(x, -1)),
        named("cumsum along 0", x -> TensorOps.cumsum(x, 0)),
        named("cumsum along 1", x -> TensorOps.cumsum(x, 1)),
        named("scatterAdd by index", x -> TensorOps.scatterAdd(x, INDEX, 5)),
        named("scatterAdd by edges", x -> TensorOps.scatterAdd(x, PRE, POST, 3)),
        named(
            "scatterAdd of single values", x -> TensorOps.scatterAdd(x.reshape(12), PRE, POST, 3)),
        named("filter", x -> TensorOps.filter(x, KEEP)),
        named("of a transpose", x -> TensorOps.cumsum(x.T(), 1)),
        named("under a transpose", x -> TensorOps.cumsum(x, 1).T()),
        named("of a slice", x -> TensorOps.sum(x.slice().axis(0).from(1).to(2).get(), 0)),
        named("under Tensor.sum()", x -> TensorOps.cumsum(x, 0).sum()),
        named("under Tensor.max()", x -> TensorOps.cumsum(x, 0).max()),
        named(
            "chained",
            x ->
                TensorOps.sum(
                    TensorOps.scatterAdd(TensorOps.cumsum(x.sig(), 1).tanh(), INDEX, 5), 0)),
        named("input used twice", x -> TensorOps.cumsum(x, 0).times(TensorOps.cumsum(x, 1))),
        named("input used directly too", x -> TensorOps.cumsum(x, 0).plus(x)),
        named(
            "result used twice",
            x -> {
              Tensor<Double> y = TensorOps.cumsum(x, 0);
              return TensorOps.sum(y, 1).times(TensorOps.sum(TensorOps.cumsum(y, 1), 1));
            }),
        named(
            "result squared",
            x -> {
              Tensor<Double> y = TensorOps.scatterAdd(x, PRE, POST, 3);
              return y.times(y);
            }),
        named("broadcast plus", x -> x.plus(TensorOps.sum(x, 1))),
        named("broadcast minus", x -> x.minus(TensorOps.sum(x, 0))),
        named("broadcast times", x -> x.times(TensorOps.sum(x, 1))),
        named("normalised rows", x -> x.times(TensorOps.sum(x, 1).power(-1.0))),
        named("scalar plus", x -> x.plus(TensorOps.sum(x))),
        named("scalar times", x -> x.times(TensorOps.sum(x))),
        named("scalar plus, in a chain", x -> x.sin().plus(Tensor.of(Shape.of(1, 1), 2.0)).sin()),
        named("scalar times, in a chain", x -> x.sin().times(Tensor.of(2.0)).sin()),
        named("broadcast divisor", x -> x.div(TensorOps.sum(x, 1))),
        named("broadcast dividend", x -> TensorOps.sum(x, 0).div(x)),
        named("outer product", x -> TensorOps.sum(x, 0).times(TensorOps.sum(x, 1))),
        named("stock sum(1), broadcast", x -> x.times(x.sum(1))),
        named("stock softmax(1)", x -> x.softmax(1)),
        named("stock softmax()", Tensor::softmax),
        named("power, broadcast first", x -> x.power(TensorOps.broadcast(x.sum(1), 4, 3))));
  }

  /** Each gives a matrix that broadcasts with its input. */
  static Stream<Named<UnaryOperator<Tensor<Double>>>> formulas() {
    Tensor<Double> weights = Tensor.of(new double[] {0.5, -2, 3});
    return Stream.of(
        named("mean", x -> TensorOps.mean(x, 0)),
        named("mean of all", x -> TensorOps.mean(x)),
        named("variance", x -> TensorOps.variance(x, 1)),
        named("variance of all", x -> TensorOps.variance(x)),
        named("min", x -> TensorOps.min(x, 0)),
        named("max", x -> TensorOps.max(x, -1)),
        named("max of all", x -> TensorOps.max(x)),
        named("logSumExp along 0", x -> TensorOps.logSumExp(x, 0)),
        named("logSumExp along 1", x -> TensorOps.logSumExp(x, 1)),
        named("softmax along 0", x -> TensorOps.softmax(x, 0)),
        named("softmax along 1", x -> TensorOps.softmax(x, 1)),
        named("logSoftmax along 0", x -> TensorOps.logSoftmax(x, 0)),
        named("logSoftmax along 1", x -> TensorOps.logSoftmax(x, -1)),
        named("layerNorm", x -> TensorOps.layerNorm(x, weights, weights, 0.01)),
        named("rmsNorm", x -> TensorOps.rmsNorm(x, weights, 0.01)),
        named("gelu", x -> TensorOps.gelu(x.minus(0.5).times(3.0))),
        named("matMul", x -> TensorOps.matMul(x, TensorOps.matMul(x.T(), x).div(8.0))),
        named("gather", x -> TensorOps.gather(x, new int[] {3, 0, 3, 1})),
        named("broadcast", x -> TensorOps.broadcast(TensorOps.max(x, 1), 4, 3)),
        named("dot", x -> TensorOps.dot(x, x).reshape(1, 1)),
        named("crossEntropy", x -> TensorOps.crossEntropy(x, LABELS).reshape(1, 1)));
  }

  @ParameterizedTest
  @MethodSource("formulas")
  void agreesAloneNestedAndUsedTwice(UnaryOperator<Tensor<Double>> f) {
    agreesWithFiniteDifferences(f);
    agreesWithFiniteDifferences(x -> f.apply(x.times(f.apply(x.sin())).plus(x)).tanh());
    agreesWithFiniteDifferences(x -> f.apply(x).times(f.apply(x.cos())));
    agreesWithFiniteDifferences(
        x -> {
          Tensor<Double> y = f.apply(TensorOps.cumsum(x, 0));
          return TensorOps.cumsum(y, 1).times(y);
        });
    agreesWithFiniteDifferences(x -> f.apply(TensorOps.cumsum(x.reshape(3, 4), 0).T()));
  }

  /** The other arguments are constants first, and then trained as well. */
  @Test
  void reachesEveryArgument() {
    Random random = new Random(9);
    for (boolean trained : new boolean[] {false, true}) {
      Tensor<Double> rows = Tensors.dense(Double.class, random, 2, 2, 12).setRqsGradient(trained);
      Tensor<Double> row = Tensors.dense(Double.class, random, 12).setRqsGradient(trained);
      agreesWithFiniteDifferences(x -> TensorOps.layerNorm(rows, x.reshape(12), row, 0.1));
      agreesWithFiniteDifferences(x -> TensorOps.layerNorm(rows, row, x.reshape(1, 12), 0.1));
      agreesWithFiniteDifferences(x -> TensorOps.rmsNorm(rows, x.reshape(12), 0.1));
      agreesWithFiniteDifferences(x -> TensorOps.dot(x.reshape(12), row));
      agreesWithFiniteDifferences(x -> TensorOps.dot(row, x.reshape(12)));
    }
    agreesWithFiniteDifferences(
        x -> {
          Tensor<Double> all = x.reshape(12);
          return TensorOps.layerNorm(all, all, all, 0.1);
        });
  }

  /** The input takes each shape in turn, on either side of a constant or a trained factor. */
  @Test
  void reachesBothFactorsOfAProduct() {
    int[][][] inputFirst = {
      {{4, 3}, {3, 5}},
      {{4, 3}, {3}},
      {{12}, {12}},
      {{12}, {2, 12, 3}},
      {{4, 3}, {2, 5, 3, 2}},
      {{2, 2, 3}, {3, 4}},
      {{2, 2, 3}, {2, 3, 4}},
      {{2, 1, 2, 3}, {5, 3, 4}},
      {{1, 2, 3, 2}, {4, 1, 2, 1}}
    };
    int[][][] inputSecond = {
      {{5, 4}, {4, 3}},
      {{4}, {4, 3}},
      {{12}, {12}},
      {{2, 3, 12}, {12}},
      {{2, 5, 2, 4}, {4, 3}},
      {{4, 2}, {2, 2, 3}},
      {{2}, {2, 2, 3}},
      {{5, 4, 2}, {2, 1, 2, 3}},
      {{4, 1, 1, 3}, {1, 2, 3, 2}}
    };
    Random random = new Random(9);
    for (boolean trained : new boolean[] {false, true}) {
      for (int[][] shapes : inputFirst) {
        Tensor<Double> b = Tensors.dense(Double.class, random, shapes[1]).setRqsGradient(trained);
        agreesWithFiniteDifferences(x -> TensorOps.matMul(x.reshape(shapes[0]), b));
      }
      for (int[][] shapes : inputSecond) {
        Tensor<Double> a = Tensors.dense(Double.class, random, shapes[0]).setRqsGradient(trained);
        agreesWithFiniteDifferences(x -> TensorOps.matMul(a, x.reshape(shapes[1])));
      }
    }
    agreesWithFiniteDifferences(
        x -> {
          Tensor<Double> squares = x.reshape(3, 2, 2);
          return TensorOps.matMul(squares, squares);
        });
  }

  @Test
  void foldsAxesThatAreNotNeighbours() {
    agreesWithFiniteDifferences(x -> TensorOps.max(x.reshape(2, 2, 3), 0, 2));
    agreesWithFiniteDifferences(x -> TensorOps.min(x.reshape(2, 3, 2), 1));
    agreesWithFiniteDifferences(x -> TensorOps.logSumExp(x.reshape(2, 2, 3), 2, 0));
    agreesWithFiniteDifferences(x -> TensorOps.variance(x.reshape(2, 2, 3), 0, 2));
    agreesWithFiniteDifferences(x -> TensorOps.broadcast(x.reshape(4, 1, 3), 2, 4, 5, 3));
  }

  @ParameterizedTest
  @MethodSource("models")
  void agreesWithFiniteDifferences(UnaryOperator<Tensor<Double>> model) {
    Random random = new Random(4);
    double[] point = random.doubles(SHAPE.elements(), 0.1, 1).toArray();
    Tensor<Double> x = Tensor.of(SHAPE, point.clone()).setRqsGradient(true);
    Tensor<Double> y = model.apply(x);
    // The loss is a random weighting of the outputs, so a misplaced gradient shows.
    double[] weights = random.doubles(y.size(), -1, 1).toArray();
    y.backward(Tensor.of(y.shape(), weights.clone()));

    double step = 1e-5;
    double[] expected = new double[point.length];
    for (int i = 0; i < point.length; i++) {
      for (int sign : new int[] {1, -1}) {
        double[] moved = point.clone();
        moved[i] += sign * step;
        double[] outputs = doublesOf(model.apply(Tensor.of(SHAPE, moved)));
        for (int j = 0; j < outputs.length; j++) {
          expected[i] += sign * weights[j] * outputs[j] / (2 * step);
        }
      }
    }
    Tensor<Double> gradient = x.gradient().orElseThrow();
    assertEquals(SHAPE, gradient.shape());
    assertArrayEquals(expected, doublesOf(gradient), 1e-6);
    assertArrayEquals(point, doublesOf(x));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cumsum(I[0])",
        "sumAlong(I[0] * I[0], 1)",
        "sumAlong(cumsum(sig(I[0]), -1) * I[0])",
        "tanh(cumsum(cumsum(I[0], 1), 0))",
        "cumsum(I[0], 0) * cumsum(I[0], 1)",
        "cumsum(I[0], 1) ** 2 - I[0]",
        "I[0] / cumsum(I[0])",
        "3 * cumsum(I[0] + 1)",
        "cumsum(I[0]) * I[0] * cumsum(I[0], 1)",
        "I[0] / meanAlong(I[0], 1)",
        "varianceAlong(I[0] * I[0], 0) * I[0]",
        "layerNorm(I[0], meanAlong(I[0], 0), sumAlong(sig(I[0]), 0), 0.01)",
        "scatterSum(I[0] * I[0], I[1], 5)",
        "sumAlong(filter(cumsum(I[0]), I[1]), 0)",
      })
  void agreesWithFiniteDifferencesInExpressions(String expression) {
    Function function = Function.of(expression);
    agreesWithFiniteDifferences(
        x -> {
          Tensor<Double> index = Tensor.of(Arrays.stream(INDEX).asDoubleStream().toArray());
          return expression.contains("I[1]") ? function.call(List.of(x, index)) : function.call(x);
        });
  }

  @Test
  void accumulatesOverBackwardPassesWithAVirtualError() {
    Tensor<Float> x = Tensor.of(new float[] {1f, 2f, 3f}).setRqsGradient(true);
    TensorOps.cumsum(x, 0).backward();
    TensorOps.sum(x).backward(10);
    assertEquals(Float.class, x.gradient().orElseThrow().itemType());
    assertArrayEquals(new double[] {13, 12, 11}, doublesOf(x.gradient().orElseThrow()));
  }

  @Test
  void reachesAVirtualTensorWithoutExpandingIt() {
    Tensor<Double> x = Tensor.of(Shape.of(3), 2.0).setRqsGradient(true);
    TensorOps.cumsum(x, 0).backward();
    assertArrayEquals(new double[] {3, 2, 1}, doublesOf(x.gradient().orElseThrow()));
    assertTrue(x.isVirtual());
  }

  @Test
  void spreadsASingleErrorAndRefusesOneOfAnotherShape() {
    Tensor<Double> x = Tensor.of(Shape.of(2, 1), new double[] {1, 2}).setRqsGradient(true);
    TensorOps.cumsum(x, 0).backward(Tensor.of(3.0));
    assertArrayEquals(new double[] {6, 3}, doublesOf(x.gradient().orElseThrow()));

    TensorOpsTest.assertRefused(
        IllegalArgumentException.class,
        "the error has the shape [3, 1], but the result had the shape [2, 1]",
        () -> TensorOps.cumsum(x, 0).backward(Tensor.of(Shape.of(3, 1), new double[3])));
  }

  @Test
  void usesTheIndicesOfTheForwardPass() {
    Tensor<Double> x = Tensor.of(new double[] {1.0, 2.0, 3.0}).setRqsGradient(true);
    int[] index = {1, 0};
    boolean[] keep = {true, false, true};
    Tensor<Double> y = TensorOps.scatterAdd(TensorOps.filter(x, keep), index, 2);
    Arrays.fill(index, 0);
    Arrays.fill(keep, false);
    y.backward(Tensor.of(new double[] {5.0, 7.0}));
    assertArrayEquals(new double[] {7, 0, 5}, doublesOf(x.gradient().orElseThrow()));
  }
}
