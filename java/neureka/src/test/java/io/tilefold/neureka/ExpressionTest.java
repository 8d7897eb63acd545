package io.tilefold.neureka;

import static io.tilefold.neureka.TensorOpsTest.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.util.ArrayList;
import java.util.List;
import neureka.Neureka;
import neureka.Shape;
import neureka.Tensor;
import neureka.backend.api.BackendContext;
import neureka.math.Function;
import neureka.math.args.Arg;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The operations by name, in {@code Function.of}. */
@Tag("once")
class ExpressionTest {
  private final Tensor<Float> matrix = Tensor.of(Shape.of(3, 2), new float[] {1, 2, 3, 4, 5, 6});

  private Tensor<?> evaluate(String expression, boolean recorded) {
    return Function.of(expression, recorded)
        .execute(
            matrix,
            Tensor.of(new int[] {1, 0, 1}),
            // Neureka fails to pad a tensor of booleans to the rank of the others.
            Tensor.of(Shape.of(3, 1), new boolean[] {true, false, true}),
            Tensor.of(new double[] {2.0, 2.0, 0.0}),
            Tensor.of(new double[] {0.5, 1.0, 1.0}));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          sumAlong(I[0]);                      1; [21.0]
          sumAlong(I[0], 0);                   1; [9.0, 12.0]
          sumAlong(I[0],-1);                   3; [3.0, 7.0, 11.0]
          sumAlong( I[0] , 0 , 1 );            1; [21.0]
          sumalong(i0 * 2, 2 - 1);             3; [6.0, 14.0, 22.0]
          cumsum(I[0]);                       3; [1.0, 2.0, 4.0, 6.0, 9.0, 12.0]
          cumsum(I[0], 1) - I[0];             3; [0.0, 1.0, 0.0, 3.0, 0.0, 5.0]
          scatterSum(I[0], I[1], 2);          2; [3.0, 4.0, 6.0, 8.0]
          scatterSum(I[0], I[3], I[1], 2);    2; [5.0, 6.0, 6.0, 8.0]
          filter(I[0], I[2]);                 2; [1.0, 2.0, 5.0, 6.0]
          filter(I[0], I[3]);                 2; [1.0, 2.0, 3.0, 4.0]
          meanAlong(I[0], 0);                 1; [3.0, 4.0]
          varianceAlong(I[0], 1);             3; [0.25, 0.25, 0.25]
          gatherRows(I[0], I[1]);             3; [3.0, 4.0, 1.0, 2.0, 3.0, 4.0]
          broadcastTo(sumAlong(I[0]), 2, 1);  2; [21.0, 21.0]
          sumAlong(filter(I[0], I[2]), 1) + 1; 2; [4.0, 12.0]
          """)
  void evaluates(String expression, int rows, String items) {
    for (boolean recorded : new boolean[] {true, false}) {
      Tensor<?> result = evaluate(expression, recorded);
      assertEquals(rows, result.shape(0));
      assertEquals(items, Tensors.itemsOf(result).toString());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
          cumsum(I[0], 0, 1);        expected cumsum(t) or cumsum(t, axis)
          cumsum(I[0], 0.5);         is 0.5, which is not an int
          cumsum(3);                 expected tensors first
          sumAlong(I[0], I[1]);       expected sumAlong(t, axis, ...)
          scatterSum(I[0], I[1]);    expected scatterSum(values, index, size)
          scatterSum(I[0], I[4], 2); index[0] is 0.5, which is not an int
          scatterSum(I[0], I[2], 2); index holds true, which is not a number
          scatterSum(I[0], I[0], 2); must have one axis
          layerNorm(I[0], I[0], 1);  expected layerNorm(t, scale, shift, epsilon)
          crossEntropy(I[0]);        expected crossEntropy(logits, labels)
          filter(I[0]);              expected filter(t, keep)
          """)
  void refuses(String expression, String reason) {
    assertRefused(IllegalArgumentException.class, reason, () -> evaluate(expression, true));
  }

  /** Neureka's parser looks for other names inside ours, at offsets that depend on the context. */
  @Test
  void parsesWhereverTheNameStands() {
    for (TensorOperation operation : TensorOperation.NAMED) {
      for (int padding = 0; padding < 16; padding++) {
        String call = operation.getIdentifier() + "(I[0])";
        Function sum = Function.of("I[1] +" + " ".repeat(padding) + call);
        assertEquals("(I[1] + " + call + ")", sum.toString());
      }
    }
  }

  /** Neureka takes a name that it doesn't know for the most similar one that it does. */
  @Test
  void leavesMisspeltNamesTheirStockMeaning() {
    BackendContext stock = new BackendContext();
    Neureka.get().backend().getOperations().stream()
        .filter(operation -> !(operation instanceof TensorOperation))
        .forEach(stock::addOperation);
    assertEquals("sumJs(I[j])", meaningOf("sumAll(I[j])"));

    List<String> names = new ArrayList<>(List.of("sumAll", "summe", "cum", "scatter", "filt"));
    names.addAll(List.of("mean", "variance", "gather", "softmax", "logSumExp", "broadcast"));
    for (TensorOperation operation : TensorOperation.NAMED) {
      String name = operation.getIdentifier();
      for (int i = 0; i < name.length(); i++) {
        names.add(name.substring(0, i) + name.substring(i + 1));
        names.add(name.substring(0, i) + "x" + name.substring(i + 1));
      }
    }
    for (String name : names) {
      for (String expression : List.of(name + "(I[j])", "2 * " + name + "(I[0] + 1)")) {
        assertEquals(
            stock.runner().call(() -> meaningOf(expression)), meaningOf(expression), expression);
      }
    }
  }

  private static String meaningOf(String expression) {
    try {
      return Function.of(expression).toString();
    } catch (RuntimeException | StackOverflowError refused) {
      return refused.getClass().getName();
    }
  }

  @Test
  void takesSeveralOperandsAndAFraction() {
    Tensor<Float> scale = Tensor.of(new float[] {2, 3});
    Tensor<Float> shift = Tensor.of(new float[] {5, 7});
    assertEquals(
        TensorOps.layerNorm(matrix, scale, shift, 1e-5).items(),
        Function.of("layerNorm(I[0], I[1], I[2], 1e-5)").execute(matrix, scale, shift).items());
    assertEquals(
        TensorOps.rmsNorm(matrix, scale, 0.5).items(),
        Function.of("rmsNorm(I[0], I[1], 0.5)").execute(matrix, scale).items());
    assertEquals(
        TensorOps.crossEntropy(matrix, new int[] {1, 0, 1}).items(),
        evaluate("crossEntropy(I[0], I[1])", true).items());
  }

  @Test
  void takesTheAxisAsAMetaArgument() {
    Tensor<?> result = Function.of("sumAlong(I[0])").with(Arg.Axis.of(1)).execute(matrix);
    assertEquals(List.of(3f, 7f, 11f), Tensors.itemsOf(result));
  }

  @Test
  void recordsNothingInADetachedFunction() {
    matrix.setRqsGradient(true);
    Function.of("cumsum(I[0])", false).call(matrix).backward();
    assertFalse(matrix.hasGradient());
  }

  @Test
  void refusesWhatHasNoMeaning() {
    Function cumsum = Function.of("cumsum(I[0])");
    Class<UnsupportedOperationException> type = UnsupportedOperationException.class;
    assertRefused(type, "call backward()", () -> cumsum.derive(List.of(matrix), 0));
    assertRefused(type, "takes tensors", () -> cumsum.call(1.0));
  }
}
