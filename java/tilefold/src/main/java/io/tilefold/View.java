package io.tilefold;

import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Checks;
import io.tilefold.bridge.ElementType;
import io.tilefold.bridge.Elements;
import io.tilefold.bridge.Encoding;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;
import io.tilefold.bridge.Step;
import io.tilefold.bridge.Steps;
import io.tilefold.bridge.Stored;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * An array or buffer seen as a tensor: an element type, a shape, and a stride for each axis.
 *
 * <pre>{@code
 * View matrix = View.of(data).reshape(2, 3);
 * View transposed = matrix.strided(0, new int[] {3, 2}, new int[] {1, 3});
 * View lastRow = matrix.range(1, 2);
 * }</pre>
 *
 * <p>A view is immutable, and threads may share it. It describes memory and holds no copy, so each
 * call sees the contents of that moment. It has at most 32 axes and 2<sup>35</sup> elements.
 *
 * <p>A view of a buffer covers its position to its limit, in its byte order, as those are when the
 * view is made, and never moves them. The buffer may be heap, direct or mapped, at any alignment.
 * Note that {@code asDoubleBuffer()} and its kin are big-endian unless {@code order} was set first.
 *
 * <h2 id="derived">Derived views</h2>
 *
 * <pre>{@code
 * Reduce.whole(Op.SUM, price.times(discount).where(day.between(first, last)));
 * Reduce.segments(Op.MEAN, table.asFloat16().rows(ids), bags, out);
 * }</pre>
 *
 * <p>The methods from {@link #plus(View)} on return a recipe: nothing is computed or stored until a
 * call reads it. It may be any input, but no output, and gives the bits that a stored copy would. A
 * floating step rounds in its own type. Integer steps are computed as if in {@code long}: the
 * element type only says how narrow an output may be, and a value wraps only in {@link #as} or as
 * it enters an integer output that is too narrow. Mistakes throw {@link IllegalArgumentException}
 * as the view is made.
 *
 * <ul>
 *   <li>Two views broadcast as in NumPy, and meet in the type that the other widens to. For {@code
 *       int} and {@code float}, convert one with {@link #as}. Arithmetic on masks gives bytes.
 *   <li>A constant is rounded to a floating view's type. For an integer view it must be a whole
 *       number, but a comparison takes any, exactly. Only {@code notEqualTo} is true for a NaN.
 *   <li>The functions from {@link #sqrt} to {@link #gelu} need a floating type. They have the same
 *       bits on any machine, and {@link Math}'s special values. Their errors count units in the
 *       last place.
 *   <li>A derived view can be shaped, but {@code strided} and the encodings are for stored views.
 *   <li>A part that a recipe uses twice is computed once. A derived view has at most 16 stored
 *       views and 64 steps, each use counted.
 * </ul>
 *
 * <p>{@link #where} and {@link #skipNaN} make elements <b>absent</b>, and so is whatever is derived
 * from one. Its value never shows. A reduction or scan takes it as the identity, a mean doesn't
 * count it, and it wins no arg form, which gives -1 where none is present. See {@link Op} for a
 * minimum or maximum of none. It adds nothing to a scatter or an exact sum, is false in the {@code
 * keep} of a filter, and {@link #copyTo} skips it. {@link Stats} and the softmax leave it out.
 * {@link #orElse} fills it in. A call that needs every element says so, and refuses such a view.
 */
public final class View {
  private final Elements elements;

  View(Elements elements) {
    this.elements = elements;
  }

  /** Returns a one-dimensional view of {@code array}. */
  public static View of(byte[] array) {
    return new View(Stored.ofArray(requireNonNull(array, "array is null"), ElementType.BYTE));
  }

  /** Returns a one-dimensional view of {@code array}. */
  public static View of(short[] array) {
    return new View(Stored.ofArray(requireNonNull(array, "array is null"), ElementType.SHORT));
  }

  /** Returns a one-dimensional view of {@code array}. */
  public static View of(int[] array) {
    return new View(Stored.ofArray(requireNonNull(array, "array is null"), ElementType.INT));
  }

  /** Returns a one-dimensional view of {@code array}. */
  public static View of(long[] array) {
    return new View(Stored.ofArray(requireNonNull(array, "array is null"), ElementType.LONG));
  }

  /** Returns a one-dimensional view of {@code array}. */
  public static View of(float[] array) {
    return new View(Stored.ofArray(requireNonNull(array, "array is null"), ElementType.FLOAT));
  }

  /** Returns a one-dimensional view of {@code array}. */
  public static View of(double[] array) {
    return new View(Stored.ofArray(requireNonNull(array, "array is null"), ElementType.DOUBLE));
  }

  /** Returns a one-dimensional view of {@code mask}, which reads as 0 and 1. */
  public static View of(boolean[] mask) {
    return new View(Stored.ofArray(requireNonNull(mask, "mask is null"), ElementType.BOOLEAN));
  }

  /** Returns a one-dimensional view of the remaining elements of {@code buffer}. */
  public static View of(ByteBuffer buffer) {
    return ofBuffer(requireNonNull(buffer, "buffer is null"), ElementType.BYTE, buffer.order());
  }

  /** Returns a one-dimensional view of the remaining elements of {@code buffer}. */
  public static View of(ShortBuffer buffer) {
    return ofBuffer(requireNonNull(buffer, "buffer is null"), ElementType.SHORT, buffer.order());
  }

  /** Returns a one-dimensional view of the remaining elements of {@code buffer}. */
  public static View of(IntBuffer buffer) {
    return ofBuffer(requireNonNull(buffer, "buffer is null"), ElementType.INT, buffer.order());
  }

  /** Returns a one-dimensional view of the remaining elements of {@code buffer}. */
  public static View of(LongBuffer buffer) {
    return ofBuffer(requireNonNull(buffer, "buffer is null"), ElementType.LONG, buffer.order());
  }

  /** Returns a one-dimensional view of the remaining elements of {@code buffer}. */
  public static View of(FloatBuffer buffer) {
    return ofBuffer(requireNonNull(buffer, "buffer is null"), ElementType.FLOAT, buffer.order());
  }

  /** Returns a one-dimensional view of the remaining elements of {@code buffer}. */
  public static View of(DoubleBuffer buffer) {
    return ofBuffer(requireNonNull(buffer, "buffer is null"), ElementType.DOUBLE, buffer.order());
  }

  /**
   * Returns a one-dimensional view that reads the remaining bytes of a buffer as numbers, which is
   * how Arrow and DJL hold them.
   *
   * @param elementType {@code byte.class}, {@code short.class}, {@code int.class}, {@code
   *     long.class}, {@code float.class} or {@code double.class}
   * @param order the byte order of the elements; the buffer's own is ignored
   * @throws IllegalArgumentException for any other type, or if the bytes don't divide into elements
   */
  public static View of(ByteBuffer bytes, Class<?> elementType, ByteOrder order) {
    requireNonNull(bytes, "bytes is null");
    return ofBuffer(bytes, ElementType.of(elementType), requireNonNull(order, "order is null"));
  }

  /** As {@link #ofBits(ByteBuffer, long, long)}, from the start of an array. */
  public static View ofBits(byte[] bits, long offset, long length) {
    return ofBits(ByteBuffer.wrap(requireNonNull(bits, "bits is null")), offset, length);
  }

  /**
   * Returns a one-dimensional mask with a bit for each element. The lowest bit of a byte comes
   * first, as in Arrow. As an output it keeps the other bits, but two threads must not write bits
   * of one byte.
   *
   * @param offset the first bit, counted from the buffer's position
   * @param length the number of bits
   * @throws IndexOutOfBoundsException if they leave the buffer's remaining bytes
   */
  public static View ofBits(ByteBuffer bits, long offset, long length) {
    return new View(Stored.ofBits(requireNonNull(bits, "bits is null"), offset, length));
  }

  /**
   * Returns a one-dimensional view of native memory, such as a {@code MemorySegment} of any size.
   *
   * <p><b>This method trusts its caller.</b> If the memory is shorter, is freed before the view's
   * last use, or is read-only and serves as an output, the JVM may crash.
   *
   * @param length the number of elements, which are in the machine's byte order
   * @param elementType one of the six numeric types, such as {@code float.class}
   * @param owner whatever keeps the memory alive; it stays reachable during each call
   */
  public static View ofAddress(long address, long length, Class<?> elementType, Object owner) {
    ElementType type = ElementType.of(elementType);
    return new View(
        Stored.ofAddress(address, length, type, requireNonNull(owner, "owner is null")));
  }

  /** As {@link #range(long, long)}. */
  public View range(int from, int to) {
    return range((long) from, (long) to);
  }

  /**
   * Returns the part of the first axis from {@code from}, inclusive, to {@code to}, exclusive.
   *
   * @throws IndexOutOfBoundsException unless {@code 0 <= from <= to <= shape()[0]}
   * @throws IllegalArgumentException if this view has no axes
   */
  public View range(long from, long to) {
    if (rank() == 0) {
      throw new IllegalArgumentException("range needs a first axis, but the view has no axes");
    }
    return range(0, from, to);
  }

  /** As {@link #range(long, long)}, on any axis. A negative one counts from the end. */
  public View range(int axis, long from, long to) {
    return new View(elements.range(Checks.axis(axis, rank()), from, to));
  }

  /** As {@link #reshape(long...)}. */
  public View reshape(int... shape) {
    return reshape(widen(requireNonNull(shape, "shape is null")));
  }

  /**
   * Returns the same elements in another shape, row-major. One length may be -1, and is then
   * inferred. No axes make a scalar.
   *
   * @throws IllegalArgumentException if that needs a copy, since it joins axes that don't follow
   *     each other in memory, or {@code shape} has another negative length or another number of
   *     elements, or passes a limit
   */
  public View reshape(long... shape) {
    return new View(elements.reshape(requireNonNull(shape, "shape is null").clone()));
  }

  /** As {@link #strided(long, long[], long[])}. */
  public View strided(int offset, int[] shape, int[] strides) {
    return strided(
        offset,
        widen(requireNonNull(shape, "shape is null")),
        widen(requireNonNull(strides, "strides is null")));
  }

  /**
   * Returns the view whose element {@code (i, j, ...)} is number {@code offset + i * strides[0] + j
   * * strides[1] + ...} of this one, counted row-major. A stride of 0 broadcasts, and a negative
   * one reverses. A shape without elements fits any offset and strides.
   *
   * @throws IndexOutOfBoundsException if an element would lie outside this view
   * @throws IllegalArgumentException if this view is not contiguous and row-major, or {@code shape}
   *     has a negative length, passes a limit, or is not as long as {@code strides}
   */
  public View strided(long offset, long[] shape, long[] strides) {
    requireNonNull(shape, "shape is null");
    requireNonNull(strides, "strides is null");
    Stored stored = elements.stored("strided");
    return new View(stored.with(stored.layout().strided(offset, shape.clone(), strides.clone())));
  }

  /**
   * Returns the view whose axis {@code i} is axis {@code axes[i]} of this one.
   *
   * @param axes each axis once; a negative one counts from the end
   */
  public View permute(int... axes) {
    return new View(elements.permute(requireNonNull(axes, "axes is null")));
  }

  /** Returns the view with the axes in reverse order. */
  public View transpose() {
    int[] axes = new int[rank()];
    for (int axis = 0; axis < axes.length; axis++) {
      axes[axis] = -1 - axis;
    }
    return permute(axes);
  }

  /**
   * Reads these shorts as IEEE half-precision numbers, whose element type is {@code float}. As an
   * output, which a scatter refuses, they get the float result rounded once to nearest even.
   */
  public View asFloat16() {
    return new View(elements.stored("asFloat16").asHalves("asFloat16", Encoding.FLOAT16));
  }

  /** As {@link #asFloat16}, for shorts that hold the upper half of a float. */
  public View asBfloat16() {
    return new View(elements.stored("asBfloat16").asHalves("asBfloat16", Encoding.BFLOAT16));
  }

  /**
   * Reads these bytes, shorts or ints as unsigned, for input only. The element type is then {@code
   * short}, {@code int} or {@code long}.
   */
  public View asUnsigned() {
    return new View(elements.stored("asUnsigned").asUnsigned());
  }

  /** Returns a <a href="#derived">derived view</a> of the sums. */
  public View plus(View b) {
    return step(Step.PLUS, b);
  }

  /** As {@link #plus(View)}, with a constant. */
  public View plus(long c) {
    return new View(Steps.of(Step.PLUS, elements, c));
  }

  /** As {@link #plus(View)}, with a constant. */
  public View plus(double c) {
    return new View(Steps.of(Step.PLUS, elements, c));
  }

  /** Returns a <a href="#derived">derived view</a> of the differences. */
  public View minus(View b) {
    return step(Step.MINUS, b);
  }

  /** As {@link #minus(View)}, with a constant. */
  public View minus(long c) {
    return new View(Steps.of(Step.MINUS, elements, c));
  }

  /** As {@link #minus(View)}, with a constant. */
  public View minus(double c) {
    return new View(Steps.of(Step.MINUS, elements, c));
  }

  /** Returns a <a href="#derived">derived view</a> of the products. */
  public View times(View b) {
    return step(Step.TIMES, b);
  }

  /** As {@link #times(View)}, with a constant. */
  public View times(long c) {
    return new View(Steps.of(Step.TIMES, elements, c));
  }

  /** As {@link #times(View)}, with a constant. */
  public View times(double c) {
    return new View(Steps.of(Step.TIMES, elements, c));
  }

  /** Returns a <a href="#derived">derived view</a> of the quotients, which need a floating type. */
  public View dividedBy(View b) {
    return step(Step.DIVIDED_BY, b);
  }

  /** As {@link #dividedBy(View)}, with a constant. */
  public View dividedBy(long c) {
    return new View(Steps.of(Step.DIVIDED_BY, elements, c));
  }

  /** As {@link #dividedBy(View)}, with a constant. */
  public View dividedBy(double c) {
    return new View(Steps.of(Step.DIVIDED_BY, elements, c));
  }

  /**
   * Returns a <a href="#derived">derived view</a> of the lesser of each pair, as {@link
   * Math#min(double, double)} has it.
   */
  public View min(View b) {
    return step(Step.MIN, b);
  }

  /** As {@link #min(View)}, with a constant. */
  public View min(long c) {
    return new View(Steps.of(Step.MIN, elements, c));
  }

  /** As {@link #min(View)}, with a constant. */
  public View min(double c) {
    return new View(Steps.of(Step.MIN, elements, c));
  }

  /**
   * Returns a <a href="#derived">derived view</a> of the greater of each pair, as {@link
   * Math#max(double, double)} has it.
   */
  public View max(View b) {
    return step(Step.MAX, b);
  }

  /** As {@link #max(View)}, with a constant. */
  public View max(long c) {
    return new View(Steps.of(Step.MAX, elements, c));
  }

  /** As {@link #max(View)}, with a constant. */
  public View max(double c) {
    return new View(Steps.of(Step.MAX, elements, c));
  }

  /** Returns a <a href="#derived">derived view</a> of the values with the other sign. */
  public View negate() {
    return step(Step.NEGATE);
  }

  /** Returns a <a href="#derived">derived view</a> of the absolute values. */
  public View abs() {
    return step(Step.ABS);
  }

  /** Returns a <a href="#derived">derived view</a> of the values rounded down. */
  public View floor() {
    return step(Step.FLOOR);
  }

  /** Returns a <a href="#derived">derived view</a> of the values rounded up. */
  public View ceil() {
    return step(Step.CEIL);
  }

  /**
   * Returns a <a href="#derived">derived view</a> of the nearest whole numbers, and at a tie the
   * even ones.
   */
  public View rint() {
    return step(Step.RINT);
  }

  /** Returns a <a href="#derived">derived view</a> of the square roots, correctly rounded. */
  public View sqrt() {
    return step(Step.SQRT);
  }

  /** Returns a <a href="#derived">derived view</a> of the exponentials, within 2 units. */
  public View exp() {
    return step(Step.EXP);
  }

  /** Returns a <a href="#derived">derived view</a> of the natural logarithms, within 2 units. */
  public View log() {
    return step(Step.LOG);
  }

  /** Returns a <a href="#derived">derived view</a> of the hyperbolic tangents, within 4 units. */
  public View tanh() {
    return step(Step.TANH);
  }

  /** Returns a <a href="#derived">derived view</a> of {@code 1 / (1 + exp(-x))}, within 4 units. */
  public View sigmoid() {
    return step(Step.SIGMOID);
  }

  /** Returns a <a href="#derived">derived view</a> of the error function, within 4 units. */
  public View erf() {
    return step(Step.ERF);
  }

  /**
   * Returns a <a href="#derived">derived view</a> of x·Φ(x), within 16 units. It is not the {@code
   * tanh} approximation.
   */
  public View gelu() {
    return step(Step.GELU);
  }

  /**
   * Returns a <a href="#derived">derived view</a> of the elements in another type. A floating type
   * rounds once, to nearest even. From a floating type to an integer one, a value is cut toward
   * zero and stops at that type's limits, and NaN gives 0. Between integer types it is Java's cast.
   *
   * @param elementType one of the six numeric types, such as {@code float.class}
   */
  public View as(Class<?> elementType) {
    return new View(Steps.as(elements, ElementType.of(elementType)));
  }

  /** Returns a <a href="#derived">derived</a> mask of {@code x < b}. */
  public View lessThan(View b) {
    return step(Step.LESS_THAN, b);
  }

  /** As {@link #lessThan(View)}, with a constant. */
  public View lessThan(long c) {
    return new View(Steps.of(Step.LESS_THAN, elements, c));
  }

  /** As {@link #lessThan(View)}, with a constant. */
  public View lessThan(double c) {
    return new View(Steps.of(Step.LESS_THAN, elements, c));
  }

  /** Returns a <a href="#derived">derived</a> mask of {@code x <= b}. */
  public View atMost(View b) {
    return step(Step.AT_MOST, b);
  }

  /** As {@link #atMost(View)}, with a constant. */
  public View atMost(long c) {
    return new View(Steps.of(Step.AT_MOST, elements, c));
  }

  /** As {@link #atMost(View)}, with a constant. */
  public View atMost(double c) {
    return new View(Steps.of(Step.AT_MOST, elements, c));
  }

  /** Returns a <a href="#derived">derived</a> mask of {@code x > b}. */
  public View greaterThan(View b) {
    return step(Step.GREATER_THAN, b);
  }

  /** As {@link #greaterThan(View)}, with a constant. */
  public View greaterThan(long c) {
    return new View(Steps.of(Step.GREATER_THAN, elements, c));
  }

  /** As {@link #greaterThan(View)}, with a constant. */
  public View greaterThan(double c) {
    return new View(Steps.of(Step.GREATER_THAN, elements, c));
  }

  /** Returns a <a href="#derived">derived</a> mask of {@code x >= b}. */
  public View atLeast(View b) {
    return step(Step.AT_LEAST, b);
  }

  /** As {@link #atLeast(View)}, with a constant. */
  public View atLeast(long c) {
    return new View(Steps.of(Step.AT_LEAST, elements, c));
  }

  /** As {@link #atLeast(View)}, with a constant. */
  public View atLeast(double c) {
    return new View(Steps.of(Step.AT_LEAST, elements, c));
  }

  /** Returns a <a href="#derived">derived</a> mask of {@code x == b}. */
  public View equalTo(View b) {
    return step(Step.EQUAL_TO, b);
  }

  /** As {@link #equalTo(View)}, with a constant. */
  public View equalTo(long c) {
    return new View(Steps.of(Step.EQUAL_TO, elements, c));
  }

  /** As {@link #equalTo(View)}, with a constant. */
  public View equalTo(double c) {
    return new View(Steps.of(Step.EQUAL_TO, elements, c));
  }

  /** Returns a <a href="#derived">derived</a> mask of {@code x != b}. */
  public View notEqualTo(View b) {
    return step(Step.NOT_EQUAL_TO, b);
  }

  /** As {@link #notEqualTo(View)}, with a constant. */
  public View notEqualTo(long c) {
    return new View(Steps.of(Step.NOT_EQUAL_TO, elements, c));
  }

  /** As {@link #notEqualTo(View)}, with a constant. */
  public View notEqualTo(double c) {
    return new View(Steps.of(Step.NOT_EQUAL_TO, elements, c));
  }

  /** Returns a <a href="#derived">derived</a> mask of {@code low <= x && x <= high}. */
  public View between(double low, double high) {
    return new View(Steps.between(elements, low, high));
  }

  /** As {@link #between(double, double)}, where a {@code long} keeps all 64 bits. */
  public View between(long low, long high) {
    return new View(Steps.between(elements, low, high));
  }

  /** As {@link #between(double, double)}, where a {@code long} keeps all 64 bits. */
  public View between(long low, double high) {
    return new View(Steps.between(elements, low, high));
  }

  /** As {@link #between(double, double)}, where a {@code long} keeps all 64 bits. */
  public View between(double low, long high) {
    return new View(Steps.between(elements, low, high));
  }

  /**
   * Returns a <a href="#derived">derived</a> mask that is true where both masks are. It is absent
   * where either is.
   */
  public View and(View mask) {
    return new View(Steps.of(Step.AND, elements, elementsOf(mask, "mask")));
  }

  /**
   * Returns a <a href="#derived">derived</a> mask that is true where either mask is. It is absent
   * where either is.
   */
  public View or(View mask) {
    return new View(Steps.of(Step.OR, elements, elementsOf(mask, "mask")));
  }

  /** Returns a <a href="#derived">derived</a> mask that is true where this mask is false. */
  public View not() {
    return step(Step.NOT);
  }

  /**
   * Returns a <a href="#derived">derived view</a> whose row {@code i} is row {@code index[i]} of
   * this one. A call checks the present indices that it reads, and throws {@link
   * IndexOutOfBoundsException} for one that is negative or too large.
   *
   * @param index integers along one axis
   */
  public View rows(View index) {
    return new View(Steps.rows(elements, elementsOf(index, "index")));
  }

  /**
   * Returns a <a href="#derived">derived view</a> that picks along an axis, as NumPy's {@code
   * take_along_axis}. The indices are checked as in {@link #rows}, and an absent one gives an
   * absent element.
   *
   * @param index integers with this view's rank; the two broadcast on the other axes
   */
  public View take(View index, int axis) {
    return new View(Steps.take(elements, elementsOf(index, "index"), axis));
  }

  /**
   * Returns a <a href="#derived">derived view</a> whose elements are absent where {@code mask} is
   * zero.
   *
   * @param mask booleans or bytes, which broadcast with this view
   */
  public View where(View mask) {
    return new View(Steps.where(elements, elementsOf(mask, "mask")));
  }

  /** Returns a <a href="#derived">derived view</a> whose NaNs are absent. */
  public View skipNaN() {
    return step(Step.SKIP_NAN);
  }

  /**
   * Returns a <a href="#derived">derived view</a> that has {@code b} where this one is absent. So
   * {@code a.where(m).orElse(b)} is NumPy's {@code where(m, a, b)}. Two masks give a mask.
   */
  public View orElse(View b) {
    return step(Step.OR_ELSE, b);
  }

  /** As {@link #orElse(View)}, with a constant. */
  public View orElse(long c) {
    return new View(Steps.of(Step.OR_ELSE, elements, c));
  }

  /** As {@link #orElse(View)}, with a constant. */
  public View orElse(double c) {
    return new View(Steps.of(Step.OR_ELSE, elements, c));
  }

  /**
   * Returns a <a href="#derived">derived</a> mask of the elements that are present, which is never
   * absent itself.
   */
  public View present() {
    return step(Step.PRESENT);
  }

  /**
   * Writes the elements to {@code out}. An absent one leaves its place there untouched. A recipe
   * may be <a href="package-summary.html#rules">written over its own operand</a>.
   *
   * @param out of this shape, or flat for row-major order; its type may be wider. A mask may go to
   *     a mask
   */
  public void copyTo(View out) {
    Bridge.call(Routine.COPY, 0, 0, elements.input(), outputOrMask(out, "out"));
  }

  /** Returns the length of each axis, in a new array. */
  public long[] shape() {
    return elements.shape();
  }

  /** Returns the number of elements, which is the product of the shape. */
  public long size() {
    return elements.size;
  }

  /** Returns the primitive type of the elements, which for a mask is {@code boolean.class}. */
  public Class<?> elementType() {
    return elements.type.primitive;
  }

  /** Describes the type, shape and strides, but not the contents. The wording may change. */
  @Override
  public String toString() {
    return elements.toString();
  }

  /** Makes the argument {@code name} ready for one call that reads it. */
  static Operand input(View view, String name) {
    return elementsOf(view, name).input();
  }

  /** As {@link #input}, for any number of views. */
  static Operand inputs(View[] views, String name) {
    List<Elements> all = new ArrayList<>();
    for (View view : requireNonNull(views, name + " is null")) {
      all.add(elementsOf(view, view == null ? name + "[" + all.size() + "]" : name));
    }
    return Operand.list(all, true);
  }

  /** Makes the argument {@code name} ready for one call that writes it. */
  static Operand output(View view, String name) {
    return elementsOf(view, name).output(name, false);
  }

  /** As {@link #output}, for any number of views. */
  static Operand outputs(View[] views, String name) {
    List<Elements> all = new ArrayList<>();
    for (View view : views) {
      Elements elements = elementsOf(view, name);
      elements.output(name, false);
      all.add(elements);
    }
    return Operand.list(all, false);
  }

  /** As {@link #output}, for a call that can write a mask. */
  static Operand outputOrMask(View view, String name) {
    return elementsOf(view, name).output(name, true);
  }

  ElementType type() {
    return elements.type;
  }

  int rank() {
    return elements.rank();
  }

  boolean mayBeAbsent() {
    return elements.mayBeAbsent();
  }

  private View step(Step step) {
    return new View(Steps.of(step, elements));
  }

  private View step(Step step, View b) {
    return new View(Steps.of(step, elements, elementsOf(b, "b")));
  }

  private static Elements elementsOf(View view, String name) {
    if (view == null) {
      throw new NullPointerException(name + " is null");
    }
    return view.elements;
  }

  private static View ofBuffer(Buffer buffer, ElementType type, ByteOrder order) {
    return new View(Stored.ofBuffer(buffer, type, order));
  }

  private static long[] widen(int[] values) {
    long[] wide = new long[values.length];
    for (int i = 0; i < wide.length; i++) {
      wide[i] = values[i];
    }
    return wide;
  }
}
