package io.tilefold.neureka;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.View;
import java.lang.reflect.Array;
import java.util.Arrays;
import neureka.Data;
import neureka.Shape;
import neureka.Tensor;
import neureka.common.utility.DataConverter;
import neureka.dtype.DataType;
import neureka.ndim.config.NDConfiguration;

/**
 * The elements of a numeric tensor, where they lie. This is the one place where a tensor becomes a
 * {@link View}, and where an array becomes a tensor.
 *
 * <p>Neureka keeps the six primitive types in primitive arrays, which a view reads in place. It
 * keeps any other {@link Number} as an object. Arithmetic on those is in {@code double}, and gives
 * a tensor of {@code Number}, as Neureka's own sum does.
 */
final class Elements {
  private static final int MOST_AXES = 32;

  private final DataType<?> type;
  final Object storage;
  final Layout layout;

  private Elements(DataType<?> type, Object storage, Layout layout) {
    this.type = type;
    this.storage = storage;
    this.layout = layout;
  }

  /**
   * Describes a tensor without copying or changing it.
   *
   * @throws IllegalArgumentException if it is on another device, empty or not numeric
   */
  static Elements of(Tensor<?> tensor) {
    if (tensor.isOutsourced()) {
      throw new IllegalArgumentException(
          "the tensor is on a device of type "
              + tensor.getDevice().getClass().getSimpleName()
              + ", not on the CPU; move it with tensor.to(CPU.get())");
    }
    if (tensor.isEmpty()) {
      throw new IllegalArgumentException("the tensor has no items");
    }
    Object storage = tensor.mut().getData().get();
    if (storage instanceof boolean[]
        || storage instanceof char[]
        || (storage instanceof Object[] && !Number.class.isAssignableFrom(tensor.itemType()))) {
      throw new IllegalArgumentException(
          "the tensor's item type is " + tensor.itemType().getName() + ", which is not numeric");
    }

    NDConfiguration config = tensor.getNDConf();
    int offset = 0;
    int[] strides = new int[config.rank()];
    // A virtual tensor stores one value. So does a reshape of it, which isn't marked as virtual.
    if (!tensor.isVirtual() && Array.getLength(storage) > 1) {
      for (int axis = 0; axis < strides.length; axis++) {
        offset += config.offset(axis) * config.strides(axis);
        strides[axis] = config.spread(axis) * config.strides(axis);
      }
    }
    return new Elements(tensor.getDataType(), storage, new Layout(offset, config.shape(), strides));
  }

  /** Returns whether a view can read this tensor as floats or doubles. */
  static boolean holdsFloats(Tensor<?> tensor) {
    Data<?> data = tensor.mut().getData();
    Object storage = data == null ? null : data.getOrNull();
    return (storage instanceof float[] || storage instanceof double[])
        && tensor.rank() <= MOST_AXES;
  }

  /** Returns these elements, unless they are of an integer type. */
  Elements floating() {
    if (!(storage instanceof float[] || storage instanceof double[] || holdsObjects())) {
      throw new IllegalArgumentException(
          "the tensor's item type is " + typeName() + ", but must be Float or Double");
    }
    return this;
  }

  /** Returns these elements, unless their type differs from that of {@code first}. */
  Elements ofSameType(Elements first, String name) {
    if (!type.equals(first.type) && !(holdsObjects() && first.holdsObjects())) {
      throw new IllegalArgumentException(
          name + " has the item type " + typeName() + ", but must have " + first.typeName());
    }
    return this;
  }

  private String typeName() {
    return type.getItemTypeClass().getSimpleName();
  }

  /** Returns a view of these elements. Only objects are copied for it. */
  View view() {
    if (holdsObjects()) {
      double[] values = Arrays.stream(objects()).mapToDouble(Number::doubleValue).toArray();
      return View.of(values).reshape(layout.shape);
    }
    return viewOf(storage).strided(layout.offset, layout.shape, layout.strides);
  }

  private static View viewOf(Object array) {
    if (array instanceof float[]) {
      return View.of((float[]) array);
    } else if (array instanceof double[]) {
      return View.of((double[]) array);
    } else if (array instanceof int[]) {
      return View.of((int[]) array);
    } else if (array instanceof long[]) {
      return View.of((long[]) array);
    } else if (array instanceof short[]) {
      return View.of((short[]) array);
    }
    return View.of((byte[]) array);
  }

  boolean holdsObjects() {
    return storage instanceof Object[];
  }

  /** Returns the elements in row-major order, where they are objects. */
  Number[] objects() {
    Object[] stored = (Object[]) storage;
    Number[] items = new Number[layout.size()];
    Arrays.setAll(items, index -> (Number) stored[layout.position(index)]);
    return items;
  }

  /** Returns whether these elements are the whole storage, in any order. */
  boolean coversStorage() {
    return layout.covers(Array.getLength(storage));
  }

  /** Returns other elements of the same storage. */
  Elements with(Layout other) {
    return new Elements(type, storage, other);
  }

  Elements broadcastTo(int... shape) {
    return with(layout.broadcastTo(shape));
  }

  /** Returns a row for each index of the first {@code rowAxes} axes. It copies only if it must. */
  Elements asMatrix(int rowAxes) {
    Layout matrix = layout.asMatrix(rowAxes);
    return matrix == null ? copy().asMatrix(rowAxes) : with(matrix);
  }

  /** Returns the elements in a new row-major storage. Objects stay as they are. */
  Elements copy() {
    Layout dense = Layout.rowMajor(layout.shape);
    return holdsObjects()
        ? new Elements(type, Arrays.copyOf(objects(), dense.size(), Object[].class), dense)
        : store(view());
  }

  /** Computes a view into new elements, whose type is that of {@link #zeros}. */
  Elements store(View values) {
    long[] lengths = values.shape();
    int[] shape = new int[lengths.length];
    Arrays.setAll(shape, axis -> (int) lengths[axis]);
    Elements out = zeros(shape);
    values.copyTo(out.view());
    return out;
  }

  /** As {@link #store}, but undoes a broadcast from {@code shape} to {@code valuesShape}. */
  Elements sumTo(int[] shape, View values, int[] valuesShape) {
    Elements out = zeros(shape);
    int[] axes = Layout.repeatedAxes(shape, valuesShape);
    if (axes.length == 0) {
      values.copyTo(out.view().reshape(valuesShape));
    } else {
      Reduce.along(Op.SUM, values, axes, out.view().reshape(-1));
    }
    return out;
  }

  /** Returns a row-major copy. */
  double[] doubles() {
    double[] values = new double[layout.size()];
    view().copyTo(View.of(values));
    return values;
  }

  /** Returns row-major values, rounded to the type of {@link #zeros}. */
  Elements withDoubles(double[] values, int[] shape) {
    Elements like = zeros(1);
    return like.withItems(DataConverter.get().convert(values, like.storage.getClass()), shape);
  }

  /** Returns {@code other} in the primitive type of these elements. */
  Elements inSameType(Elements other) {
    boolean fits = other.storage.getClass() == storage.getClass() && other.type.equals(type);
    return fits ? other : withDoubles(other.doubles(), other.layout.shape);
  }

  /** Returns new elements of the same type, which {@code array} holds in row-major order. */
  Elements withItems(Object array, int... shape) {
    return new Elements(type, array, Layout.rowMajor(shape));
  }

  /** Returns new zeros, to take a result that is computed from these elements. */
  Elements zeros(int... shape) {
    Layout dense = Layout.rowMajor(shape);
    if (holdsObjects()) {
      return new Elements(DataType.of(Number.class), new double[dense.size()], dense);
    }
    Class<?> primitive = storage.getClass().getComponentType();
    return new Elements(type, Array.newInstance(primitive, dense.size()), dense);
  }

  /** Returns a tensor that takes over the storage, which must be new and in row-major order. */
  Tensor<?> toTensor() {
    boolean needsBoxes =
        storage instanceof double[] && type.getRepresentativeType() == Number.class;
    Object items =
        needsBoxes ? Arrays.stream((double[]) storage).boxed().toArray(Number[]::new) : storage;
    return tensorOf(type, layout.shape, items);
  }

  /** As {@link #toTensor}, with the mark that Neureka wants on the result of an operation. */
  Tensor<?> toIntermediate() {
    return toTensor().mut().setIsIntermediate(true);
  }

  /** Returns one new element, in the type of {@link #zeros}. An integer wraps to fit it. */
  Elements scalar(Number value) {
    Elements result = zeros(1);
    if (result.storage instanceof byte[]) {
      Array.setByte(result.storage, 0, value.byteValue());
    } else if (result.storage instanceof short[]) {
      Array.setShort(result.storage, 0, value.shortValue());
    } else if (result.storage instanceof int[]) {
      Array.setInt(result.storage, 0, value.intValue());
    } else {
      Array.set(result.storage, 0, value);
    }
    return result;
  }

  private static <V> Tensor<V> tensorOf(DataType<V> type, int[] shape, Object items) {
    return Tensor.of(type, Shape.of(shape), items);
  }
}
