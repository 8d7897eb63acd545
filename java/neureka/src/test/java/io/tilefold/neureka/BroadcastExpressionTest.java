package io.tilefold.neureka;

import static io.tilefold.neureka.Tensors.doublesOf;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import neureka.Shape;
import neureka.Tensor;
import neureka.math.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Expressions of several inputs, against Neureka's evaluation of the same one on single numbers.
 *
 * <p>A letter stands for each input: a Matrix, Row, Column, Scalar or Virtual matrix.
 */
@Tag("once")
class BroadcastExpressionTest {
  private static final Shape SHAPE = Shape.of(2, 3);

  private final Random random = new Random(7);

  @ParameterizedTest
  @ValueSource(strings = {"I[0] * I[1]", "I[1] * I[0]", "I[0] - I[1]", "I[1] - I[0]"})
  void derivativeHasTheShapeOfTheResult(String expression) {
    Function function = Function.of(expression);
    for (String kinds : List.of("MC", "CM", "MR", "RC", "MS", "SM", "VR", "CV", "SV")) {
      for (int input = 0; input < 2; input++) {
        List<Tensor<Double>> inputs = inputs(kinds, 0);
        double[] expected = new double[SHAPE.elements()];
        for (int item = 0; item < expected.length; item++) {
          expected[item] = function.derive(numbersAt(inputs, item), input);
        }
        Tensor<Double> derivative = function.derive(inputs, input);
        assertEquals(SHAPE, derivative.shape(), kinds);
        assertArrayEquals(expected, doublesOf(derivative), kinds);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "I[0] * I[1] + I[2], MMR MRR CRM MMM MMS MMV",
    "I[0] + I[1] * I[2], RMV MRS",
    "sin(I[0] * I[1] - I[2]), MRC",
    "(I[0] - I[1]) / I[2], MRC MMM",
    "I[0] / I[1] * I[2], MCR",
    "I[0] * 2 + I[1], MS MV RM",
    "I[0] * I[1] + I[2] * I[3], MMMM MRCS"
  })
  void trainsAnyChoiceOfInputs(String expression, String cases) {
    Function function = Function.of(expression);
    for (String kinds : cases.split(" ")) {
      for (int trained = 1; trained < 1 << kinds.length(); trained++) {
        assertGradients(function, inputs(kinds, trained), kinds + ", trained " + trained);
      }
    }
  }

  /** Neureka waits for an error from each recorded use of a computed tensor. */
  @Test
  void trainsThroughAComputedInputThatAProductDoesNotRead() {
    Tensor<Float> x = Tensor.of(SHAPE, new float[] {1, 2, 3, 4, 5, 6}).setRqsGradient(true);
    Tensor<Float> gain = Tensor.of(new float[] {1, 2, 4}).setRqsGradient(true);
    Tensor<Float> shift = TensorOps.sum(x, 0);
    Function.of("I[0] * I[1] + I[2]").call(List.of(x, gain, shift)).backward();
    assertArrayEquals(new double[] {3, 4, 6, 3, 4, 6}, doublesOf(x.gradient().orElseThrow()));
    assertArrayEquals(new double[] {5, 7, 9}, doublesOf(gain.gradient().orElseThrow()));
  }

  private void assertGradients(Function function, List<Tensor<Double>> inputs, String name) {
    double[] error = random.doubles(SHAPE.elements(), 1, 2).toArray();
    double[] values = new double[error.length];
    double[][] gradients = inputs.stream().map(t -> new double[t.size()]).toArray(double[][]::new);
    for (int item = 0; item < error.length; item++) {
      double[] numbers = numbersAt(inputs, item);
      values[item] = function.call(numbers);
      for (int i = 0; i < numbers.length; i++) {
        gradients[i][source(inputs.get(i), item)] += error[item] * function.derive(numbers, i);
      }
    }
    double[][] before = inputs.stream().map(Tensors::doublesOf).toArray(double[][]::new);

    Tensor<Double> result = function.call(inputs);
    assertArrayEquals(values, doublesOf(result), 1e-12, name);
    result.backward(Tensor.of(SHAPE, error));
    for (int i = 0; i < inputs.size(); i++) {
      Tensor<Double> input = inputs.get(i);
      assertArrayEquals(before[i], doublesOf(input), name);
      double[] found = input.gradient().map(Tensors::doublesOf).orElse(null);
      assertArrayEquals(input.rqsGradient() ? gradients[i] : null, found, 1e-12, name);
    }
  }

  /** Bit {@code i} of {@code trained} says whether input {@code i} is. */
  private List<Tensor<Double>> inputs(String kinds, int trained) {
    List<Tensor<Double>> inputs = new ArrayList<>();
    for (int i = 0; i < kinds.length(); i++) {
      char kind = kinds.charAt(i);
      Shape shape =
          Shape.of(kind == 'R' || kind == 'S' ? 1 : 2, kind == 'C' || kind == 'S' ? 1 : 3);
      double[] items = random.doubles(shape.elements(), 1, 2).toArray();
      Tensor<Double> input = kind == 'V' ? Tensor.of(shape, items[0]) : Tensor.of(shape, items);
      inputs.add(input.setRqsGradient((trained >> i & 1) != 0));
    }
    return inputs;
  }

  private static double[] numbersAt(List<Tensor<Double>> inputs, int item) {
    return inputs.stream().mapToDouble(input -> input.item(source(input, item))).toArray();
  }

  /** Returns the index of the input's item that is broadcast to an item of the result. */
  private static int source(Tensor<?> input, int item) {
    int row = item / SHAPE.get(1) % input.shape(0);
    return row * input.shape(1) + item % SHAPE.get(1) % input.shape(1);
  }
}
