package io.tilefold.oracle;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.function.IntToLongFunction;
import java.util.function.LongUnaryOperator;

/** The logical contents of a view: its values, as {@link Type} holds them, in row-major order. */
public final class Dense {
  public final Type type;
  public final int[] shape;
  public final long[] values;

  public Dense(Type type, int[] shape, long[] values) {
    this.type = type;
    this.shape = shape;
    this.values = values;
  }

  public static Dense flat(Type type, long[] values) {
    return new Dense(type, new int[] {values.length}, values);
  }

  public static Dense generate(Type type, int length, IntToLongFunction value) {
    long[] values = new long[length];
    Arrays.setAll(values, value);
    return flat(type, values);
  }

  /** Copies a primitive array. */
  public static Dense of(Object array) {
    Type type = Type.of(array.getClass().componentType());
    return generate(type, Array.getLength(array), i -> type.get(array, i));
  }

  public static int size(int[] shape) {
    return Arrays.stream(shape).reduce(1, Math::multiplyExact);
  }

  public Dense reshape(int... newShape) {
    return new Dense(type, newShape, values);
  }

  /** Returns a copy in another type. Derived integers, which may pass their type, wrap here. */
  public Dense as(Type other) {
    return map(other, value -> other.from(type, value));
  }

  Dense map(Type resultType, LongUnaryOperator function) {
    return new Dense(resultType, shape, Arrays.stream(values).map(function).toArray());
  }

  public Object toArray() {
    Object array = type.newArray(values.length);
    for (int i = 0; i < values.length; i++) {
      type.set(array, i, values[i]);
    }
    return array;
  }

  int rowSize() {
    return size(Arrays.copyOfRange(shape, 1, shape.length));
  }

  int[] shapeWithRows(int rows) {
    int[] result = shape.clone();
    result[0] = rows;
    return result;
  }

  Dense rows(int from, int to) {
    int rowSize = rowSize();
    return new Dense(
        type, shapeWithRows(to - from), Arrays.copyOfRange(values, from * rowSize, to * rowSize));
  }
}
