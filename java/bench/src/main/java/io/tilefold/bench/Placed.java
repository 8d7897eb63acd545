package io.tilefold.bench;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.View;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** Elements in memory: as a view for tilefold, and as Java source for a loop. */
final class Placed {
  static final List<Class<?>> TYPES =
      List.of(byte.class, short.class, int.class, long.class, float.class, double.class);

  enum Memory {
    ARRAY,
    HEAP_BYTES,
    /** Such as {@code ByteBuffer.allocate(n).asFloatBuffer()}, which hides its memory. */
    TYPED_HEAP_BYTES,
    DIRECT,
    BIG_ENDIAN
  }

  enum Order {
    ROW_MAJOR,
    COLUMN_MAJOR,
    STRIDED,
    REVERSED,
    PADDED
  }

  record Place(Class<?> type, Memory memory, Order order) {
    static final Place FLOATS = new Place(float.class, Memory.ARRAY, Order.ROW_MAJOR);

    Place of(Class<?> other) {
      return new Place(other, memory, order);
    }

    Place in(Memory other) {
      return new Place(type, other, order);
    }

    Place laid(Order other) {
      return new Place(type, memory, other);
    }

    @Override
    public String toString() {
      return Catalog.words(order) + " " + type + " " + Catalog.words(memory);
    }
  }

  /** The variable that holds the storage in a loop. */
  final String name;

  final Class<?> type;
  final Object storage;
  final int[] strides;
  final View view;
  private final int[] shape;
  private final int offset;

  Placed(String name, Place place, int... shape) {
    this.name = name;
    this.shape = shape;
    type = place.type();
    Order order = place.order();
    strides = new int[shape.length];
    int span = order == Order.STRIDED ? 2 : 1;
    for (int i = 0; i < shape.length; i++) {
      int axis = order == Order.COLUMN_MAJOR ? i : shape.length - 1 - i;
      strides[axis] = order == Order.REVERSED ? -span : span;
      span *= shape[axis] + (order == Order.PADDED && i == 0 ? 1 : 0);
    }
    offset = order == Order.REVERSED ? span - 1 : 0;
    if (place.memory() == Memory.ARRAY) {
      storage = Array.newInstance(type, span);
      view = viewOf(storage).strided(offset, shape, strides);
    } else {
      int bytes = span * width(type);
      boolean isDirect = place.memory() == Memory.DIRECT;
      ByteBuffer buffer = isDirect ? ByteBuffer.allocateDirect(bytes) : ByteBuffer.allocate(bytes);
      boolean isBig = place.memory() == Memory.BIG_ENDIAN;
      storage = buffer.order(isBig ? ByteOrder.BIG_ENDIAN : ByteOrder.nativeOrder());
      boolean isTyped = place.memory() == Memory.TYPED_HEAP_BYTES;
      View flat = isTyped ? typedView(buffer) : View.of(buffer, type, buffer.order());
      view = flat.strided(offset, shape, strides);
    }
  }

  static int width(Class<?> type) {
    return new int[] {1, 2, 4, 8, 4, 8}[TYPES.indexOf(type)];
  }

  static boolean isFloating(Class<?> type) {
    return type == float.class || type == double.class;
  }

  Placed fillRandomly() {
    int size = (int) view.size();
    View values = isFloating(type) ? View.of(Inputs.floats(size)) : View.of(Inputs.bytes(size));
    Reduce.along(Op.SUM, values.reshape(shape), new int[0], view);
    return this;
  }

  /** Returns the expression for the element at these indices. */
  String read(String... indices) {
    String at = position(indices);
    return storage instanceof ByteBuffer
        ? name + ".get" + accessor() + "(" + at + ")"
        : name + "[" + at + "]";
  }

  /** Returns the statement that sets the element at these indices. */
  String write(String value, String... indices) {
    String cast = "(" + type + ") (" + value + ")";
    return storage instanceof ByteBuffer
        ? name + ".put" + accessor() + "(" + position(indices) + ", " + cast + ");"
        : read(indices) + " = " + cast + ";";
  }

  private String position(String[] indices) {
    StringJoiner sum = new StringJoiner(" + ", "(", ")").add(Integer.toString(offset));
    for (int axis = 0; axis < shape.length; axis++) {
      if (shape[axis] > 1) {
        sum.add("(" + indices[axis] + ") * " + strides[axis]);
      }
    }
    return sum + (storage instanceof ByteBuffer ? " * " + width(type) : "");
  }

  private String accessor() {
    return Arrays.asList("", "Short", "Int", "Long", "Float", "Double").get(TYPES.indexOf(type));
  }

  private View typedView(ByteBuffer bytes) {
    return switch (accessor()) {
      case "Short" -> View.of(bytes.asShortBuffer());
      case "Int" -> View.of(bytes.asIntBuffer());
      case "Long" -> View.of(bytes.asLongBuffer());
      case "Float" -> View.of(bytes.asFloatBuffer());
      case "Double" -> View.of(bytes.asDoubleBuffer());
      default -> View.of(bytes);
    };
  }

  private static View viewOf(Object array) {
    try {
      return (View) View.class.getMethod("of", array.getClass()).invoke(null, array);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }
}
