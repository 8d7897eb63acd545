package io.tilefold.neureka;

import static io.tilefold.neureka.Tensors.doublesOf;
import static io.tilefold.neureka.Tensors.itemsOf;
import static io.tilefold.neureka.Tensors.shapeOf;
import static io.tilefold.neureka.Tensors.stock;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.neureka.Tensors.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import neureka.Neureka;
import neureka.Shape;
import neureka.Tensor;
import neureka.backend.api.ExecutionCall;
import neureka.devices.host.CPU;
import neureka.math.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The operators and assignments, with the backend on and off. Boxed floats compare by bits. */
@Tag("once")
class ArithmeticTest {
  private static final int ROUNDS = 60;
  private static final double[] SPECIAL = {
    0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, 3e38, 1e-42, -1e-310, 1e308
  };

  /** Stock misreads a slice of a transpose, which {@link #readsASliceOfATranspose} covers. */
  private static final Kind[] KINDS =
      Stream.of(Kind.values()).filter(k -> k != Kind.SLICE_OF_TRANSPOSE).toArray(Kind[]::new);

  /** Runs one random trial for each seed on both backends. Stock changes its arguments' storage. */
  private static void assertSameAsStock(BiFunction<Class<Number>, Random, Object> trial) {
    for (int round = 0; round < ROUNDS; round++) {
      long seed = round * 0x9E3779B97F4A7C15L;
      @SuppressWarnings("unchecked") // The tensors only ever hold that box.
      Class<Number> type = (Class<Number>) (Class<?>) (round % 2 == 0 ? Float.class : Double.class);
      Object expected = stock(() -> trial.apply(type, new Random(seed)));
      assertEquals(expected, trial.apply(type, new Random(seed)), "round " + round);
    }
  }

  private static Tensor<Number> apply(Operator operator, Tensor<Number> a, Tensor<Number> b) {
    return switch (operator) {
      case PLUS -> a.plus(b);
      case MINUS -> a.minus(b);
      case TIMES -> a.times(b);
      case DIVIDE -> a.div(b);
    };
  }

  private static Tensor<Number> any(Class<Number> type, Random random) {
    return Tensors.random(type, KINDS[random.nextInt(KINDS.length)], random);
  }

  private static Tensor<Number> dense(Class<Number> type, Random random, int... shape) {
    Tensor<Number> tensor = Tensors.dense(type, random, shape);
    for (int i = 0; i < tensor.size() / 8 && i < 4; i++) {
      tensor.mut().setItemAt(random.nextInt(tensor.size()), SPECIAL[random.nextInt(8)]);
    }
    return tensor;
  }

  /** Returns a dense, virtual, transposed or sliced tensor of a given shape. */
  private static Tensor<Number> shaped(Class<Number> type, Random random, int[] shape) {
    int last = shape.length - 1;
    int[] reversed = new int[shape.length];
    Arrays.setAll(reversed, axis -> shape[last - axis]);
    int[] wider = shape.clone();
    wider[last] += 2;
    return switch (random.nextInt(4)) {
      case 0 -> Tensor.of(type, Shape.of(shape), Tensors.item(type, random));
      case 1 -> dense(type, random, reversed).T();
      case 2 -> dense(type, random, wider).slice().axis(last).from(1).to(shape[last]).get();
      default -> dense(type, random, shape);
    };
  }

  private static int[] shrunk(int[] shape, Random random) {
    return Arrays.stream(shape).map(length -> random.nextBoolean() ? 1 : length).toArray();
  }

  private static List<Object> contents(Tensor<?> tensor) {
    return List.of(tensor.shape(), tensor.itemType(), itemsOf(tensor));
  }

  @ParameterizedTest
  @EnumSource
  void equalShapesAndConstantsKeepTheirBits(Operator operator) {
    assertSameAsStock(
        (type, random) -> {
          Tensor<Number> a = any(type, random);
          Tensor<Number> b = shaped(type, random, shapeOf(a));
          return List.of(contents(apply(operator, a, b)), contents(apply(operator, b, a)));
        });
  }

  @ParameterizedTest
  @EnumSource
  void broadcastsKeepTheirBits(Operator operator) {
    assertSameAsStock(
        (type, random) -> {
          Tensor<Number> a = any(type, random);
          Tensor<Number> b = shaped(type, random, shrunk(shapeOf(a), random));
          Tensor<Number> c = dense(type, random, shrunk(shapeOf(a), random));
          Tensor<Number> single = dense(type, random, 1);
          return List.of(
              contents(apply(operator, a, b)),
              contents(apply(operator, b, c)),
              contents(apply(operator, a, single)),
              contents(apply(operator, c, Tensors.denseCopy(a))));
        });
  }

  @ParameterizedTest
  @EnumSource
  void inPlaceFormsKeepTheirBitsAndTouchNothingElse(Operator operator) {
    assertSameAsStock(
        (type, random) -> {
          Tensor<Number> a = any(type, random);
          int[] shape = random.nextBoolean() ? shapeOf(a) : shrunk(shapeOf(a), random);
          Tensor<Number> b = random.nextInt(5) == 0 ? a : shaped(type, random, shape);
          switch (operator) {
            case PLUS -> a.mut().plusAssign(b);
            case MINUS -> a.mut().minusAssign(b);
            case TIMES -> a.mut().timesAssign(b);
            case DIVIDE -> a.mut().divAssign(b);
          }
          return List.of(contents(a), Arrays.toString(a.mut().getDataAs(double[].class)));
        });
  }

  @Test
  void copiesKeepTheirBitsAndTouchNothingElse() {
    assertSameAsStock(
        (type, random) -> {
          Tensor<Number> a = Tensors.random(type, KINDS[random.nextInt(KINDS.length - 1)], random);
          Tensor<Number> copy = a.deepCopy();
          a.mut().assign(shaped(type, random, shapeOf(a)));
          return List.of(contents(copy), Arrays.toString(a.mut().getDataAs(double[].class)));
        });
  }

  /** The activations put the operator inside a chain, which Neureka derives in forward mode. */
  @ParameterizedTest
  @EnumSource
  void gradientsOfEqualShapesKeepTheirBits(Operator operator) {
    assertSameAsStock(
        (type, random) -> {
          int[] shape = shapeOf(any(type, random));
          int trained = 1 + random.nextInt(3);
          Tensor<Number> a = dense(type, random, shape).setRqsGradient((trained & 1) != 0);
          Tensor<Number> b = shaped(type, random, shape).setRqsGradient((trained & 2) != 0);
          Tensor<Number> y = apply(operator, random.nextBoolean() ? a.sin() : a, b);
          (random.nextBoolean() ? y.sin() : y).backward(dense(type, random, shape));
          return List.of(
              a.gradient().map(ArithmeticTest::contents),
              b.gradient().map(ArithmeticTest::contents));
        });
  }

  /** Stock is right for both operands of a sum or difference, and else for a full first one. */
  @ParameterizedTest
  @EnumSource
  void gradientsOfBroadcastsKeepTheirBitsWhereStockIsRight(Operator operator) {
    boolean isLinear = operator == Operator.PLUS || operator == Operator.MINUS;
    assertSameAsStock(
        (type, random) -> {
          // Beyond 128 values a serial sum differs from ours. Beyond 127, stock refuses a quotient.
          int[] shape = {2 + random.nextInt(isLinear ? 300 : 100), 1 + random.nextInt(4), 3};
          Tensor<Number> a = dense(type, random, isLinear ? shrunk(shape, random) : shape);
          Tensor<Number> b = dense(type, random, shrunk(shape, random));
          a.setRqsGradient(true);
          b.setRqsGradient(isLinear);
          Tensor<Number> y = apply(operator, isLinear ? a : a.sin(), b);
          y.backward(Tensors.dense(type, random, shapeOf(y)));
          return List.of(
              a.gradient().map(ArithmeticTest::contents),
              b.gradient().map(ArithmeticTest::contents));
        });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-0.01 * i0",
        "2 - I[0]",
        "I[1] / I[0]",
        "I[0] * I[0]",
        "I[0] * I[1] * I[2]",
        "I[0] * I[1] - I[2] / 3",
        "(I[0] + I[1] * 0.1) * tanh(I[0] - I[2])",
        "sumJs(I[j] * 2)"
      })
  void expressionsKeepTheirBits(String expression) {
    assertSameAsStock(
        (type, random) -> {
          Tensor<Number> x = dense(type, random, 5, 9).setRqsGradient(true);
          List<Tensor<Number>> inputs = new ArrayList<>(List.of(x));
          while (inputs.size() < (expression.contains("[2]") ? 3 : 2)) {
            inputs.add(shaped(type, random, new int[] {5, 9}));
          }
          Tensor<Number> y = Function.of(expression).call(inputs);
          y.backward(dense(type, random, 5, 9));
          return List.of(contents(y), x.gradient().map(ArithmeticTest::contents));
        });
  }

  @Test
  void takesFloatsAndDoublesUnlessTheyAreFewAndAlike() {
    Tensor<Float> large = Tensors.dense(Float.class, new Random(1), 8, 8);
    Tensor<Float> small = Tensors.dense(Float.class, new Random(1), 4, 4);
    Tensor<Integer> ints = Tensors.dense(Integer.class, new Random(1), 8, 8);
    for (Operator operator : Operator.values()) {
      assertTrue(takes(operator, large, large));
      assertTrue(takes(operator, small, Tensor.of(Shape.of(1, 4), new float[4])));
      assertFalse(takes(operator, small, small));
      assertFalse(takes(operator, ints, ints));
      assertFalse(takes(operator, large, Tensor.of(Shape.of(8, 8), 1.0)));
      assertFalse(stock(() -> takes(operator, large, large)));
    }
  }

  private static boolean takes(Operator operator, Tensor<?>... inputs) {
    return ExecutionCall.of(inputs)
            .running(Neureka.get().backend().getOperation(operator.symbol))
            .on(CPU.get())
            .getAlgorithm()
        instanceof Arithmetic;
  }

  @Test
  void keepsTheFactorsOfTheForwardPass() {
    for (Shape shape : List.of(Shape.of(8, 8), Shape.of(1, 8))) {
      Tensor<Double> x = Tensor.of(Shape.of(8, 8), new double[64]).setRqsGradient(true);
      double[] factors = new double[shape.elements()];
      Arrays.fill(factors, 3);
      Tensor<Double> y = x.times(Tensor.of(shape, factors));
      Arrays.fill(factors, 5);
      y.backward();
      assertEquals(3, x.gradient().orElseThrow().item(63));
    }
  }

  @Test
  void trainsAScalarThatAnotherProductDoesNotRead() {
    Tensor<Double> shift = Tensor.of(Shape.of(1, 1), new double[] {1}).setRqsGradient(true);
    Function.of("I[0] * 2 + I[1]").call(List.of(matrix(), shift)).backward();
    assertEquals(6, shift.gradient().orElseThrow().item());
  }

  // The corrections.

  private static Tensor<Double> matrix() {
    return Tensor.of(Shape.of(2, 3), new double[] {1, 1, 1, 2, 2, 2});
  }

  private static Tensor<Double> row() {
    return Tensor.of(Shape.of(1, 3), new double[] {1, 2, 4});
  }

  @Test
  void sumsTheGradientOfABroadcastGain() {
    Tensor<Double> gain = row().setRqsGradient(true);
    matrix().times(gain).backward(Tensor.of(Shape.of(2, 3), new double[] {1, 2, 3, 10, 20, 30}));
    assertArrayEquals(new double[] {21, 42, 63}, doublesOf(gain.gradient().orElseThrow()));
  }

  @Test
  void makesTheGradientOfStockSoftmaxRight() {
    Tensor<Double> x =
        Tensor.of(Shape.of(2, 3), new double[] {1, 2, 3, 4, 6, 5}).setRqsGradient(true);
    x.softmax(1).backward(Tensor.of(Shape.of(2, 3), new double[] {1, 0, 0, 0, 0, 2}));
    assertArrayEquals(
        new double[] {0.082, -0.022, -0.060},
        Arrays.copyOf(doublesOf(x.gradient().orElseThrow()), 3),
        1e-3);
  }

  @Test
  void broadcastsTheOperandsThatAnExpressionNames() {
    assertArrayEquals(
        new double[] {0, 1, 3, -1, 0, 2},
        doublesOf(Function.of("I[1] - I[0]").call(List.of(matrix(), row()))));
    Tensor<Double> first = matrix();
    assertArrayEquals(
        new double[] {2, 3, 5, 5, 6, 8},
        doublesOf(Function.of("I[0] * I[1] + I[2]").call(List.of(first, matrix(), row()))));
    assertArrayEquals(doublesOf(matrix()), doublesOf(first));
  }

  @Test
  void broadcastsToTheShapeOfAVirtualTensor() {
    Tensor<Double> sum = row().plus(Tensor.of(Shape.of(2, 3), 1.0));
    assertArrayEquals(new double[] {2, 3, 5, 2, 3, 5}, doublesOf(sum));
  }

  @Test
  void keepsTheSignOfAConstantZero() {
    assertEquals(Double.NEGATIVE_INFINITY, Tensor.of(Shape.of(8, 8), 1.0).div(-0.0).item(63));
  }

  @Test
  void readsASliceOfATranspose() {
    Random random = new Random(5);
    for (int round = 0; round < 10; round++) {
      Tensor<Double> slice = Tensors.random(Double.class, Kind.SLICE_OF_TRANSPOSE, random);
      if (slice.size() >= Arithmetic.LEAST_SIZE) {
        double[] twice = Arrays.stream(doublesOf(slice)).map(x -> x + x).toArray();
        assertArrayEquals(twice, doublesOf(slice.plus(slice)));
        assertEquals(itemsOf(slice), itemsOf(slice.deepCopy()));
      }
    }
  }

  @Test
  void assignsATransposeToItsOwnMatrix() {
    Tensor<Double> square = Tensors.dense(Double.class, new Random(6), 8, 8);
    List<Double> transposed = itemsOf(square.T());
    square.mut().assign(square.T());
    assertEquals(transposed, itemsOf(square));
  }
}
