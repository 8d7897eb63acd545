package io.tilefold.neureka;

import static io.tilefold.neureka.Tensors.stock;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.neureka.Tensors.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import neureka.Shape;
import neureka.Tensor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MinMaxTest {
  private final Random random = new Random(2);

  private static List<Object> minAndMax(Tensor<?> tensor) {
    return List.of(tensor.min().item(), tensor.max().item());
  }

  private static Tensor<Number> numbers(Number... items) {
    return Tensors.of(Number.class, new int[] {items.length}, List.of(items));
  }

  @ParameterizedTest
  @EnumSource
  void agreesWithStockOnEveryViewAndLeavesItAlone(Kind kind) {
    for (int trial = 0; trial < 8; trial++) {
      for (Class<?> type : Tensors.BOXES) {
        Tensor<?> tensor = Tensors.random(type, kind, random);
        List<Object> before = Tensors.stateOf(tensor);
        assertEquals(stock(() -> minAndMax(Tensors.denseCopy(tensor))), minAndMax(tensor));
        assertEquals(before, Tensors.stateOf(tensor));
      }
      Tensor<BigDecimal> decimals = Tensors.random(BigDecimal.class, kind, random);
      List<BigDecimal> items = Tensors.itemsOf(decimals);
      assertEquals(List.of(Collections.min(items), Collections.max(items)), minAndMax(decimals));
    }
  }

  @Test
  void isRightOnASlice() {
    Tensor<Integer> slice = Tensor.of(new int[] {2, 1, 3}).slice().axis(0).from(1).to(2).get();
    assertEquals(List.of(1, 3), minAndMax(slice));
    assertEquals(List.of(3, 1), stock(() -> minAndMax(slice)));
  }

  @Test
  void isRightOnATranspose() {
    Tensor<Integer> transpose = Tensor.of(Shape.of(2, 2), new int[] {2, 4, 1, 3}).T();
    assertEquals(List.of(1, 4), minAndMax(transpose));
    assertEquals(List.of(4, 1), stock(() -> minAndMax(transpose)));
  }

  @Test
  void isRightOnASliceOfATranspose() {
    Tensor<Integer> matrix = Tensor.of(Shape.of(3, 3), IntStream.range(0, 9).toArray());
    Tensor<Integer> corner = matrix.T().slice().axis(0).from(0).to(1).axis(1).from(0).to(1).get();
    assertEquals(List.of(0, 4), minAndMax(corner));
    assertEquals(List.of(0, 3), stock(() -> minAndMax(corner)));
  }

  @Test
  void givesTheValueOfAVirtualTensorWithoutExpandingIt() {
    Tensor<Float> virtual = Tensor.of(Shape.of(40_000, 50_000), 7f);
    assertEquals(List.of(7f, 7f), minAndMax(virtual));
    assertTrue(virtual.isVirtual());
    assertThrows(RuntimeException.class, () -> stock(Tensor.of(Shape.of(3), 7f)::max));
  }

  @Test
  void givesTheItemOfATensorWithNoAxes() {
    Tensor<Float> noAxes = Tensor.of(Shape.of(1, 1), new float[] {7}).dimtrim();
    assertEquals(0, noAxes.rank());
    assertEquals(List.of(7f, 7f), stock(() -> minAndMax(noAxes)));
    assertEquals(List.of(7f, 7f), minAndMax(noAxes));
  }

  @Test
  void letsNanWinFromAnyPosition() {
    for (int position = 0; position < 200; position++) {
      double[] items = IntStream.range(0, 200).asDoubleStream().toArray();
      items[position] = Double.NaN;
      List<Object> bothNan = List.of(Double.NaN, Double.NaN);
      assertEquals(bothNan, minAndMax(Tensor.of(items)));
      assertEquals(bothNan, minAndMax(Tensor.of(Shape.of(10, 20), items).T()));
    }
    assertEquals(List.of(Float.NaN, Float.NaN), minAndMax(numbers(BigDecimal.ONE, Float.NaN, 2)));
  }

  @Test
  void putsNegativeZeroBelowPositiveZero() {
    assertEquals(List.of(-0.0, 0.0), minAndMax(Tensor.of(new double[] {0.0, -0.0})));
    assertEquals(List.of(-0f, 0f), minAndMax(Tensor.of(new float[] {-0f, 0f})));
    assertEquals(List.of(-0.0, 0), minAndMax(numbers(0, -0.0)));
  }

  @Test
  void tellsApartObjectsThatRoundToTheSameDouble() {
    BigDecimal below = new BigDecimal("0.99999999999999999999");
    BigDecimal above = new BigDecimal("1.00000000000000000001");
    assertEquals(List.of(below, above), minAndMax(numbers(1.0, above, below, BigInteger.ONE)));

    long odd = (1L << 53) + 1;
    assertEquals(List.of(0x1p53, odd), minAndMax(numbers(0x1p53, odd)));

    BigDecimal vast = new BigDecimal("1e400");
    double infinity = Double.POSITIVE_INFINITY;
    assertEquals(
        List.of(-infinity, infinity), minAndMax(numbers(vast, vast.negate(), infinity, -infinity)));
  }

  @ParameterizedTest
  @EnumSource(names = {"DENSE", "COLUMN_MAJOR", "SLICED", "SLICE_PERMUTED", "SLICE_OF_TRANSPOSE"})
  void sendsTheGradientToTheFirstExtreme(Kind kind) {
    for (int trial = 0; trial < 10; trial++) {
      // Bytes repeat, so there are ties.
      Tensor<Byte> tensor = Tensors.random(Byte.class, kind, random).mut().detach();
      tensor.setRqsGradient(true);
      List<Byte> items = Tensors.itemsOf(tensor);
      double[] expected = new double[items.size()];
      expected[items.indexOf(Collections.max(items))] = 3;
      tensor.max().backward(3);
      assertArrayEquals(
          expected, Tensors.doublesOf(tensor.gradient().orElseThrow()), Arrays.toString(expected));
    }
  }
}
