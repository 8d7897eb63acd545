package io.tilefold.neureka;

import static io.tilefold.neureka.Tensors.doublesOf;
import static io.tilefold.neureka.Tensors.itemsOf;
import static io.tilefold.neureka.Tensors.shapeOf;
import static io.tilefold.neureka.Tensors.stock;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.neureka.Tensors.Kind;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import neureka.Shape;
import neureka.Tensor;
import neureka.devices.file.FileDevice;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The forward passes, against stock Neureka and plain loops. */
class TensorOpsTest {
  private final Random random = new Random(3);

  /** Runs a check on random tensors of each primitive type, and sees that it changes none. */
  private void forTensorsOf(Kind kind, Consumer<Tensor<? extends Number>> check) {
    for (Class<? extends Number> type : Tensors.BOXES) {
      for (int trial = 0; trial < 5; trial++) {
        Tensor<? extends Number> tensor = Tensors.random(type, kind, random);
        List<Object> before = Tensors.stateOf(tensor);
        check.accept(tensor);
        assertEquals(before, Tensors.stateOf(tensor));
      }
    }
  }

  /** Adds in the type of {@code item}. A null total is zero. */
  private static Number plus(Number total, Number item) {
    Number a = total == null ? 0 : total;
    long whole = a.longValue() + item.longValue();
    return switch (item.getClass().getSimpleName()) {
      case "Byte" -> (Number) (byte) whole;
      case "Short" -> (Number) (short) whole;
      case "Integer" -> (Number) (int) whole;
      case "Long" -> (Number) whole;
      case "Float" -> (Number) (a.floatValue() + item.floatValue());
      default -> (Number) (a.doubleValue() + item.doubleValue());
    };
  }

  private static void assertWithinRounding(
      List<? extends Number> expected, Tensor<? extends Number> actual) {
    List<? extends Number> items = itemsOf(actual);
    if (actual.itemType() == Float.class || actual.itemType() == Double.class) {
      double[] reals = expected.stream().mapToDouble(Number::doubleValue).toArray();
      // Items are below 64 in size, and a sum has at most a thousand of them.
      assertArrayEquals(reals, doublesOf(actual), actual.itemType() == Float.class ? 0.25 : 1e-9);
    } else {
      assertEquals(expected, items);
    }
  }

  @ParameterizedTest
  @EnumSource
  void sumAgreesWithAPlainLoop(Kind kind) {
    forTensorsOf(
        kind,
        tensor -> {
          int rank = tensor.rank();
          int[] axes = IntStream.range(0, rank).filter(axis -> random.nextBoolean()).toArray();
          int[] shape = shapeOf(tensor);
          (axes.length == 0 ? IntStream.range(0, rank) : IntStream.of(axes))
              .forEach(axis -> shape[axis] = 1);

          Number[] expected = new Number[Shape.of(shape).elements()];
          List<? extends Number> items = itemsOf(tensor);
          for (int i = 0; i < items.size(); i++) {
            int group = 0;
            for (int axis = 0, inner = items.size(); axis < rank; axis++) {
              inner /= tensor.shape(axis);
              group = group * shape[axis] + i / inner % shape[axis];
            }
            expected[group] = plus(expected[group], items.get(i));
          }

          Tensor<? extends Number> sum = TensorOps.sum(tensor, axes);
          assertArrayEquals(shape, shapeOf(sum));
          assertWithinRounding(List.of(expected), sum);
          assertEquals(itemsOf(TensorOps.sum(Tensors.denseCopy(tensor), axes)), itemsOf(sum));
        });
  }

  @Tag("once")
  @ParameterizedTest
  @EnumSource
  void sumAgreesWithStock(Kind kind) {
    // Stock Neureka can add tensors of these types only.
    for (Class<? extends Number> type : List.of(Integer.class, Float.class, Double.class)) {
      for (int trial = 0; trial < 3; trial++) {
        Tensor<? extends Number> tensor = Tensors.random(type, kind, random);
        int axis = random.nextInt(tensor.rank());
        Tensor<? extends Number> expected = stock(() -> Tensors.denseCopy(tensor).sum(axis));
        Tensor<? extends Number> actual = TensorOps.sum(tensor, axis - tensor.rank());
        assertEquals(expected.shape(), actual.shape());
        assertWithinRounding(itemsOf(expected), actual);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void cumsumAgreesWithAPlainLoop(Kind kind) {
    forTensorsOf(
        kind,
        tensor -> {
          int axis = random.nextInt(tensor.rank());
          int inner =
              IntStream.range(axis + 1, tensor.rank())
                  .map(tensor::shape)
                  .reduce(1, (a, b) -> a * b);
          List<Number> expected = new ArrayList<>(itemsOf(tensor));
          for (int i = 0; i < expected.size(); i++) {
            if (i / inner % tensor.shape(axis) > 0) {
              expected.set(i, plus(expected.get(i - inner), expected.get(i)));
            }
          }
          Tensor<? extends Number> actual = TensorOps.cumsum(tensor, axis);
          assertEquals(tensor.shape(), actual.shape());
          assertWithinRounding(expected, actual);
        });
  }

  @ParameterizedTest
  @EnumSource
  void scatterAddHasTheBitsOfAPlainLoop(Kind kind) {
    forTensorsOf(
        kind,
        tensor -> {
          int rows = tensor.shape(0);
          int size = 1 + random.nextInt(6);
          int[] index = random.ints(rows, 0, size).toArray();
          assertScattered(
              tensor,
              IntStream.range(0, rows).toArray(),
              index,
              size,
              TensorOps.scatterAdd(tensor, index, size));

          int edges = random.nextInt(40);
          int[] pre = random.ints(edges, 0, rows).toArray();
          int[] post = random.ints(edges, 0, size).toArray();
          assertScattered(tensor, pre, post, size, TensorOps.scatterAdd(tensor, pre, post, size));
        });
  }

  private static void assertScattered(
      Tensor<? extends Number> values, int[] pre, int[] post, int size, Tensor<?> actual) {
    List<? extends Number> items = itemsOf(values);
    int width = items.size() / values.shape(0);
    Number zero = Tensor.of(values.itemType(), Shape.of(1), 0).item();
    List<Number> expected = new ArrayList<>(Collections.nCopies(size * width, zero));
    for (int edge = 0; edge < pre.length; edge++) {
      for (int column = 0; column < width; column++) {
        int slot = post[edge] * width + column;
        expected.set(slot, plus(expected.get(slot), items.get(pre[edge] * width + column)));
      }
    }
    assertRows(values, size, expected, actual);
  }

  private static void assertRows(Tensor<?> input, int rows, List<?> items, Tensor<?> actual) {
    int[] shape = shapeOf(input);
    shape[0] = rows;
    assertArrayEquals(shape, shapeOf(actual));
    assertEquals(input.itemType(), actual.itemType());
    assertEquals(items, itemsOf(actual));
  }

  @ParameterizedTest
  @EnumSource
  void filterKeepsRowsInOrder(Kind kind) {
    Consumer<Tensor<? extends Number>> check =
        tensor -> {
          boolean[] keep = new boolean[tensor.shape(0)];
          random.ints(keep.length, 0, keep.length).forEach(row -> keep[row] = true);
          List<?> items = itemsOf(tensor);
          int width = items.size() / keep.length;
          List<?> expected =
              IntStream.range(0, items.size())
                  .filter(i -> keep[i / width])
                  .mapToObj(items::get)
                  .toList();
          assertRows(tensor, expected.size() / width, expected, TensorOps.filter(tensor, keep));
        };
    forTensorsOf(kind, check);
    check.accept(Tensors.random(BigDecimal.class, kind, random));
  }

  @Test
  void sumsATensorWithNoAxesButFindsNoRowsInIt() {
    Tensor<Float> noAxes = Tensor.of(Shape.of(1, 1), new float[] {7}).dimtrim();
    assertEquals(List.of(7f), Tensors.itemsOf(TensorOps.sum(noAxes)));
    Class<IllegalArgumentException> type = IllegalArgumentException.class;
    assertRefused(type, "no axes", () -> TensorOps.cumsum(noAxes, 0));
    assertRefused(type, "no axes", () -> TensorOps.filter(noAxes, new boolean[] {true}));
    assertRefused(type, "no axes", () -> TensorOps.scatterAdd(noAxes, new int[] {1}, 2));
  }

  @Test
  void addsObjectsInDouble() {
    List<BigDecimal> items =
        IntStream.rangeClosed(1, 4).mapToObj(i -> BigDecimal.valueOf(5L * i, 1)).toList();
    Tensor<? extends Number> matrix = Tensors.of(BigDecimal.class, new int[] {2, 2}, items).T();
    assertEquals(Number.class, TensorOps.sum(matrix, 0).itemType());
    assertEquals(List.of(1.5, 3.5), itemsOf(TensorOps.sum(matrix, 0)));
    assertEquals(List.of(0.5, 2.0, 1.0, 3.0), itemsOf(TensorOps.cumsum(matrix, 1)));
    assertEquals(List.of(1.5, 3.5), itemsOf(TensorOps.scatterAdd(matrix, new int[2], 1)));
  }

  @Test
  void sumOfAVirtualTensorWrapsWhereStockSaturatesOrRounds() {
    Tensor<Integer> ints = Tensor.of(Integer.class, Shape.of(3), 2_000_000_000);
    assertEquals(Integer.MAX_VALUE, ints.sum().item());
    assertEquals((int) 6_000_000_000L, TensorOps.sum(ints).item());

    long odd = (1L << 53) + 1;
    assertEquals(3 * odd, TensorOps.sum(Tensor.of(Long.class, Shape.of(3), odd)).item());
  }

  @Test
  void resultsShareNoStorageWithTheInput() {
    Tensor<Double> single = Tensor.of(Shape.of(1, 1), new double[] {4});
    for (UnaryOperator<Tensor<Double>> op : TensorOpsTest.<Double>everyOp(1)) {
      op.apply(single).mut().setItemAt(0, 9.0);
      assertEquals(4.0, single.item());
    }
  }

  private static <V> List<UnaryOperator<Tensor<V>>> everyOp(int rows) {
    boolean[] first = new boolean[rows];
    first[0] = true;
    return List.of(
        t -> TensorOps.sum(t),
        t -> TensorOps.cumsum(t, 0),
        t -> TensorOps.scatterAdd(t, new int[rows], 1),
        t -> TensorOps.scatterAdd(t, new int[1], new int[1], 1),
        t -> TensorOps.filter(t, first));
  }

  private static <V> void assertEveryOpRefuses(Tensor<V> pair, String reason) {
    for (UnaryOperator<Tensor<V>> op : TensorOpsTest.<V>everyOp(2)) {
      assertRefused(IllegalArgumentException.class, reason, () -> op.apply(pair));
    }
  }

  static void assertRefused(Class<? extends Throwable> type, String reason, Executable call) {
    String message = assertThrows(type, call).getMessage();
    assertTrue(message.contains(reason), message);
  }

  @Test
  void refusesOtherTypesAndDevices(@TempDir Path folder) {
    assertEveryOpRefuses(Tensor.of(new boolean[] {true, false}), "Boolean, which is not numeric");
    assertEveryOpRefuses(Tensor.of(Character.class).vector('a', 'b'), "Character");
    assertEveryOpRefuses(Tensor.of(String.class).vector("a", "b"), "String");

    Tensor<Float> onDisk = Tensor.of(new float[] {1f, 2f}).to(FileDevice.at(folder.toString()));
    assertEveryOpRefuses(onDisk, "FileDevice, not on the CPU");
  }

  @Test
  void refusesArgumentsThatDoNotFit() {
    Tensor<Float> t = Tensor.of(Shape.of(2, 3), new float[6]);
    Class<IllegalArgumentException> misfit = IllegalArgumentException.class;
    assertRefused(misfit, "axis = 2 is outside -2..1", () -> TensorOps.sum(t, 0, 2));
    assertRefused(misfit, "twice", () -> TensorOps.sum(t, 1, -1));
    assertRefused(misfit, "axis = -3 is outside -2..1", () -> TensorOps.cumsum(t, -3));
    assertRefused(misfit, "can't be empty", () -> TensorOps.filter(t, new boolean[2]));
    assertRefused(misfit, "keep has 1 entries", () -> TensorOps.filter(t, new boolean[] {true}));
    assertRefused(misfit, "size = 0", () -> TensorOps.scatterAdd(t, new int[2], 0));
    assertRefused(misfit, "limit", () -> TensorOps.scatterAdd(t, new int[2], Integer.MAX_VALUE));
    assertRefused(misfit, "index", () -> TensorOps.scatterAdd(t, new int[3], 4));
    assertRefused(misfit, "post", () -> TensorOps.scatterAdd(t, new int[3], new int[2], 4));

    Class<IndexOutOfBoundsException> outside = IndexOutOfBoundsException.class;
    assertRefused(
        outside,
        "index[1] = 4 is outside 0..3",
        () -> TensorOps.scatterAdd(t, new int[] {0, 4}, 4));
    assertRefused(
        outside,
        "pre[0] = 2 is outside 0..1",
        () -> TensorOps.scatterAdd(t, new int[] {2}, new int[1], 4));

    assertRefused(
        NullPointerException.class, "pre", () -> TensorOps.scatterAdd(t, null, new int[2], 4));
  }
}
