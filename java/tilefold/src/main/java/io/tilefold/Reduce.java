package io.tilefold;

import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.Bits;
import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Checks;
import io.tilefold.bridge.ElementType;
import io.tilefold.bridge.Library;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;
import io.tilefold.bridge.Slice;
import io.tilefold.small.Dots;
import io.tilefold.small.Folds;

/**
 * Sums, products, minima, maxima and means: of an array, along axes, or by segment. Products of
 * matrices too.
 *
 * <p>Sums and products are taken in <b>tile order</b>, which fixes their bits. No values give the
 * identity, and one value gives itself, untouched. More are cut into consecutive tiles of 128. Each
 * tile is combined from left to right, starting from the identity, and the tiles' results are then
 * combined by this same rule. Rounding error therefore grows with the logarithm of the length. A
 * floating product neither overflows nor underflows on the way. Integers wrap in the type of their
 * output, or of the typed method. A view's elements count in row-major order, whatever its strides.
 *
 * <p>The methods on primitive arrays allocate nothing on the Java heap. See the package's <a
 * href="package-summary.html#rules">rules for views</a> and its errors.
 */
public final class Reduce {
  private Reduce() {}

  /** Returns the sum of {@code a}, which wraps on overflow. */
  public static byte sum(byte[] a) {
    return sum(a, 0, nonNull(a).length);
  }

  /** Returns the sum of {@code a[from]} to {@code a[to - 1]}, which wraps on overflow. */
  public static byte sum(byte[] a, int from, int to) {
    return isOneTile(nonNull(a).length, from, to)
        ? Folds.sum(a, from, to - from)
        : (byte) sumRange(ElementType.BYTE, a, from, to);
  }

  /** Returns the sum of {@code a}, which wraps on overflow. */
  public static short sum(short[] a) {
    return sum(a, 0, nonNull(a).length);
  }

  /** Returns the sum of {@code a[from]} to {@code a[to - 1]}, which wraps on overflow. */
  public static short sum(short[] a, int from, int to) {
    return isOneTile(nonNull(a).length, from, to)
        ? Folds.sum(a, from, to - from)
        : (short) sumRange(ElementType.SHORT, a, from, to);
  }

  /** Returns the sum of {@code a}, which wraps on overflow. */
  public static int sum(int[] a) {
    return sum(a, 0, nonNull(a).length);
  }

  /** Returns the sum of {@code a[from]} to {@code a[to - 1]}, which wraps on overflow. */
  public static int sum(int[] a, int from, int to) {
    return isOneTile(nonNull(a).length, from, to)
        ? (int) Folds.sum(a, from, to - from, 1)
        : (int) sumRange(ElementType.INT, a, from, to);
  }

  /** Returns the sum of {@code a}, which wraps on overflow. */
  public static long sum(long[] a) {
    return sum(a, 0, nonNull(a).length);
  }

  /** Returns the sum of {@code a[from]} to {@code a[to - 1]}, which wraps on overflow. */
  public static long sum(long[] a, int from, int to) {
    return isOneTile(nonNull(a).length, from, to)
        ? Folds.sum(a, from, to - from, 1)
        : sumRange(ElementType.LONG, a, from, to);
  }

  /** Returns the sum of {@code a}, in tile order. */
  public static float sum(float[] a) {
    return sum(a, 0, nonNull(a).length);
  }

  /** Returns the sum of {@code a[from]} to {@code a[to - 1]}, as if they were the whole array. */
  public static float sum(float[] a, int from, int to) {
    return isOneTile(nonNull(a).length, from, to)
        ? Folds.sum(a, from, to - from, 1)
        : Bits.toFloat(sumRange(ElementType.FLOAT, a, from, to));
  }

  /** Returns the sum of {@code a}, in tile order. */
  public static double sum(double[] a) {
    return sum(a, 0, nonNull(a).length);
  }

  /** Returns the sum of {@code a[from]} to {@code a[to - 1]}, as if they were the whole array. */
  public static double sum(double[] a, int from, int to) {
    return isOneTile(nonNull(a).length, from, to)
        ? Folds.sum(a, from, to - from, 1)
        : Bits.toDouble(sumRange(ElementType.DOUBLE, a, from, to));
  }

  /** Returns the sum of {@code a}, which wraps on overflow. */
  public static char sum(char[] a) {
    return (char) sumRange(ElementType.SHORT, nonNull(a), 0, a.length);
  }

  /** Returns how many elements of {@code a} are true. */
  public static int sum(boolean[] a) {
    return (int) sumRange(ElementType.INT, nonNull(a), 0, a.length);
  }

  /**
   * Returns the sum of boxed numbers.
   *
   * <p>A {@code Byte[]}, {@code Short[]}, {@code Integer[]}, {@code Long[]}, {@code Float[]} or
   * {@code Double[]} gives the sum of the primitive array, boxed. Any other array, {@code Number[]}
   * included, gives the tile-order sum of each {@link Number#doubleValue}, as a {@code Double},
   * except that it is -0.0 if they all are, and that a lone element is returned itself.
   */
  public static <N extends Number> Number sum(N[] a) {
    Library.require();
    return Boxes.sum(requireNonNull(a, "a is null"));
  }

  /** Returns the sum of {@code a} as a {@code long}, where it can't overflow. */
  public static long wideSum(byte[] a) {
    return sumRange(ElementType.LONG, nonNull(a), 0, a.length);
  }

  /** Returns the sum of {@code a} as a {@code long}, where it can't overflow. */
  public static long wideSum(short[] a) {
    return sumRange(ElementType.LONG, nonNull(a), 0, a.length);
  }

  /** Returns the sum of {@code a} as a {@code long}, where it can't overflow. */
  public static long wideSum(int[] a) {
    return sumRange(ElementType.LONG, nonNull(a), 0, a.length);
  }

  /** Returns the tile-order sum of {@code a}, with every addition made in {@code double}. */
  public static double wideSum(float[] a) {
    return Bits.toDouble(sumRange(ElementType.DOUBLE, nonNull(a), 0, a.length));
  }

  /** Returns the true sum of {@code a}, rounded once, under the rules of {@link ExactSum}. */
  public static float exactSum(float[] a) {
    return Bits.toFloat(Bridge.call(Routine.EXACT_SUM, 0, 0, nonNull(a)));
  }

  /** Returns the true sum of {@code a}, rounded once, under the rules of {@link ExactSum}. */
  public static double exactSum(double[] a) {
    return Bits.toDouble(Bridge.call(Routine.EXACT_SUM, 0, 0, nonNull(a)));
  }

  /**
   * Returns the tile-order sum of the products {@code a[i] * b[i]}, each rounded to {@code float}.
   *
   * @throws IllegalArgumentException if the lengths differ
   */
  public static float dot(float[] a, float[] b) {
    return Dots.takes(commonLength(nonNull(a).length, requireNonNull(b, "b is null").length))
        ? Dots.dot(a, b)
        : Bits.toFloat(Bridge.call(Routine.DOT, 0, 0, a, b));
  }

  /**
   * Returns the tile-order sum of the products {@code a[i] * b[i]}, each rounded to {@code double}.
   *
   * @throws IllegalArgumentException if the lengths differ
   */
  public static double dot(double[] a, double[] b) {
    return Dots.takes(commonLength(nonNull(a).length, requireNonNull(b, "b is null").length))
        ? Dots.dot(a, b)
        : Bits.toDouble(Bridge.call(Routine.DOT, 0, 0, a, b));
  }

  /**
   * Returns the exact sum of the products {@code a[i] * b[i]}.
   *
   * @throws IllegalArgumentException if the lengths differ
   */
  public static long dot(byte[] a, byte[] b) {
    return Dots.takesBytes(commonLength(nonNull(a).length, requireNonNull(b, "b is null").length))
        ? Dots.dot(a, b)
        : Bridge.call(Routine.DOT, 0, 0, a, b);
  }

  /**
   * Returns the least element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static byte min(byte[] a) {
    return (byte) extreme(Op.MIN, ElementType.BYTE, nonNull(a), a.length);
  }

  /**
   * Returns the least element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static short min(short[] a) {
    return (short) extreme(Op.MIN, ElementType.SHORT, nonNull(a), a.length);
  }

  /**
   * Returns the least element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int min(int[] a) {
    return (int) extreme(Op.MIN, ElementType.INT, nonNull(a), a.length);
  }

  /**
   * Returns the least element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static long min(long[] a) {
    return extreme(Op.MIN, ElementType.LONG, nonNull(a), a.length);
  }

  /**
   * Returns the least element, as {@link Math#min(float, float)} has it: NaN wins, and -0.0 is
   * below +0.0.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static float min(float[] a) {
    return Bits.toFloat(extreme(Op.MIN, ElementType.FLOAT, nonNull(a), a.length));
  }

  /**
   * Returns the least element, as {@link Math#min(double, double)} has it: NaN wins, and -0.0 is
   * below +0.0.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static double min(double[] a) {
    return Bits.toDouble(extreme(Op.MIN, ElementType.DOUBLE, nonNull(a), a.length));
  }

  /**
   * Returns the greatest element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static byte max(byte[] a) {
    return (byte) extreme(Op.MAX, ElementType.BYTE, nonNull(a), a.length);
  }

  /**
   * Returns the greatest element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static short max(short[] a) {
    return (short) extreme(Op.MAX, ElementType.SHORT, nonNull(a), a.length);
  }

  /**
   * Returns the greatest element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int max(int[] a) {
    return (int) extreme(Op.MAX, ElementType.INT, nonNull(a), a.length);
  }

  /**
   * Returns the greatest element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static long max(long[] a) {
    return extreme(Op.MAX, ElementType.LONG, nonNull(a), a.length);
  }

  /**
   * Returns the greatest element, as {@link Math#max(float, float)} has it: NaN wins, and -0.0 is
   * below +0.0.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static float max(float[] a) {
    return Bits.toFloat(extreme(Op.MAX, ElementType.FLOAT, nonNull(a), a.length));
  }

  /**
   * Returns the greatest element, as {@link Math#max(double, double)} has it: NaN wins, and -0.0 is
   * below +0.0.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static double max(double[] a) {
    return Bits.toDouble(extreme(Op.MAX, ElementType.DOUBLE, nonNull(a), a.length));
  }

  /**
   * Returns the first index that holds {@link #min(byte[]) min(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(byte[] a) {
    return arg(Op.MIN, a);
  }

  /**
   * Returns the first index that holds {@link #min(short[]) min(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(short[] a) {
    return arg(Op.MIN, a);
  }

  /**
   * Returns the first index that holds {@link #min(int[]) min(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(int[] a) {
    return arg(Op.MIN, a);
  }

  /**
   * Returns the first index that holds {@link #min(long[]) min(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(long[] a) {
    return arg(Op.MIN, a);
  }

  /**
   * Returns the first index that holds {@link #min(float[]) min(a)}, which is that of the first NaN
   * if there is one.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(float[] a) {
    return arg(Op.MIN, a);
  }

  /**
   * Returns the first index that holds {@link #min(double[]) min(a)}, which is that of the first
   * NaN if there is one.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(double[] a) {
    return arg(Op.MIN, a);
  }

  /**
   * Returns the first index that holds {@link #max(byte[]) max(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(byte[] a) {
    return arg(Op.MAX, a);
  }

  /**
   * Returns the first index that holds {@link #max(short[]) max(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(short[] a) {
    return arg(Op.MAX, a);
  }

  /**
   * Returns the first index that holds {@link #max(int[]) max(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(int[] a) {
    return arg(Op.MAX, a);
  }

  /**
   * Returns the first index that holds {@link #max(long[]) max(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(long[] a) {
    return arg(Op.MAX, a);
  }

  /**
   * Returns the first index that holds {@link #max(float[]) max(a)}, which is that of the first NaN
   * if there is one.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(float[] a) {
    return arg(Op.MAX, a);
  }

  /**
   * Returns the first index that holds {@link #max(double[]) max(a)}, which is that of the first
   * NaN if there is one.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(double[] a) {
    return arg(Op.MAX, a);
  }

  /**
   * Reduces all of {@code in} to one number. An empty view gives the {@linkplain Op identity}.
   *
   * @return a box of the view's type. Integers are computed in {@code long}, and a result that
   *     doesn't fit their type is a {@code Long}, as is that of a mask. Their mean is a {@code
   *     Double}
   */
  public static Number whole(Op op, View in) {
    Operand source = View.input(in, "in");
    ElementType type = in.type().ofWhole(op == Op.MEAN);
    int tag = Op.tag(op);
    Slice slice = source.slice;
    long bits =
        slice != null && Folds.takes(op, slice.array, slice.size)
            ? Folds.fold(op, slice.array, slice.first, slice.size, 1)
            : Bridge.call(Routine.WHOLE, tag, type.tag(), source);
    if (type != ElementType.LONG) {
      return type.box(bits);
    }
    boolean isIdentity =
        (op == Op.MIN && bits == Long.MAX_VALUE) || (op == Op.MAX && bits == Long.MIN_VALUE);
    if (isIdentity && in.type() != type && Stats.whole(Stat.COUNT, in).longValue() == 0) {
      bits >>= Long.SIZE - Byte.SIZE * in.type().width;
    }
    return in.type().boxIfFits(bits);
  }

  /**
   * Reduces {@code in} over some of its axes. Each output is the result of its own elements, taken
   * in row-major order, or the {@linkplain Op identity} if it has none.
   *
   * <pre>{@code
   * Reduce.along(Op.SUM, View.of(matrix).reshape(rows, columns), new int[] {1}, View.of(rowSums));
   * }</pre>
   *
   * @param axes the axes to reduce, in any order, each at most once; with none, each element is its
   *     own group
   * @param out shaped as {@code in} without those axes, or with length 1 for them, or flat; its
   *     type may be wider
   */
  public static void along(Op op, View in, int[] axes, View out) {
    Operand source = View.input(in, "in");
    Operand target = View.output(out, "out");
    int tag = Op.tag(op);
    long set = Checks.axes(axes, in.rank());
    if (!Folds.along(op, source.slice, set, target.slice)) {
      Bridge.call(Routine.ALONG, tag, set, source, target);
    }
  }

  /**
   * Finds the first position of each minimum or maximum along one axis.
   *
   * @param op {@link Op#MIN} or {@link Op#MAX}
   * @param out of {@code int} or {@code long}, shaped as for {@link #along}
   * @throws IllegalArgumentException if a group is empty
   */
  public static void argAlong(Op op, View in, int axis, View out) {
    Bridge.call(Routine.ARG_ALONG, Op.tag(op), axis, View.input(in, "in"), View.output(out, "out"));
  }

  /**
   * Finds the positions of the {@code k} least or greatest elements along one axis, the best first.
   * The order is that of {@link Double#compare}, so NaNs come first for {@link Op#MAX} and last for
   * {@link Op#MIN}. Ties come in order of position, and -1 follows the last element that is
   * present.
   *
   * @param op {@link Op#MIN} or {@link Op#MAX}
   * @param out of {@code int} or {@code long}, shaped as {@code in} but for a length of {@code k}
   *     on that axis, which is at most that of {@code in}
   */
  public static void top(Op op, View in, int axis, View out) {
    Bridge.call(Routine.TOP, Op.tag(op), axis, View.input(in, "in"), View.output(out, "out"));
  }

  /**
   * Finds the positions of the {@code k} least or greatest elements of each segment, as {@link
   * #top(Op, View, int, View)} orders them.
   *
   * @param op {@link Op#MIN} or {@link Op#MAX}
   * @param in of one axis
   * @param offsets one more than there are segments, never decreasing
   * @param out of {@code int} or {@code long}, with a row of {@code k} for each segment. It gets
   *     positions in {@code in}, and -1 where a segment has no more
   */
  public static void top(Op op, View in, View offsets, View out) {
    Operand source = View.input(in, "in");
    Operand bounds = View.input(offsets, "offsets");
    Bridge.call(Routine.SEGMENT_TOP, Op.tag(op), 0, source, bounds, View.output(out, "out"));
  }

  /**
   * Multiplies matrices of the shapes (…, m, k) and (…, k, n), as NumPy's {@code matmul} does:
   * leading axes broadcast, and an operand of one axis is a row or a column that the result drops.
   *
   * <p>Both operands are converted to the output's type. Each result then has the bits of {@link
   * #dot(float[], float[]) dot} of its row and column, whatever else is in the batch. Integers wrap
   * in the output's type.
   *
   * <pre>{@code
   * Reduce.matMul(x.reshape(m, k), weights.reshape(n, k).transpose(), View.of(y));
   * }</pre>
   *
   * @param out of the shape (…, m, n), or flat
   * @throws IllegalArgumentException if the shapes don't fit, or an element may be absent
   */
  public static void matMul(View a, View b, View out) {
    Bridge.call(
        Routine.MAT_MUL, 0, 0, View.input(a, "a"), View.input(b, "b"), View.output(out, "out"));
  }

  /**
   * Writes the distance of each row of {@code a} from each row of {@code b}, under the rules of
   * {@link #matMul}.
   *
   * @param a of the shape (m, k), or one row of k
   * @param b of the shape (n, k)
   * @param out of the shape (m, n), or flat
   */
  public static void distances(Metric metric, View a, View b, View out) {
    int tag = Metric.tag(metric);
    Bridge.call(
        Routine.DISTANCES, tag, 0, View.input(a, "a"), View.input(b, "b"), View.output(out, "out"));
  }

  /**
   * Reduces runs of rows: row {@code s} of {@code out} combines the rows of {@code in} from {@code
   * offsets[s]}, inclusive, to {@code offsets[s + 1]}, exclusive, element by element. An empty
   * segment gives the {@linkplain Op identity}.
   *
   * @param offsets one more than there are segments, never decreasing; they need not cover every
   *     row
   */
  public static void segments(Op op, View in, View offsets, View out) {
    Operand source = View.input(in, "in");
    Operand bounds = View.input(offsets, "offsets");
    Bridge.call(Routine.SEGMENTS, Op.tag(op), 0, source, bounds, View.output(out, "out"));
  }

  /**
   * Shrinks {@code n} elements to {@code n / factor} strided partial sums. This is {@link #along}
   * over the shape {@code (factor / pack, n / factor, pack)} and the axes 0 and 2. For 1 to 8 with
   * factor 4, the packs 1, 2 and 4 give {@code [16, 20]}, {@code [14, 22]} and {@code [10, 26]}.
   *
   * @param factor how many elements each sum takes; it divides {@code n}
   * @param pack how many of those are adjacent; it divides {@code factor}
   */
  public static void partials(View in, int factor, int pack, View out) {
    Bridge.call(Routine.PARTIALS, factor, pack, View.input(in, "in"), View.output(out, "out"));
  }

  private static long extreme(Op op, ElementType type, Object a, int length) {
    if (length == 0) {
      throw new IllegalArgumentException("a is empty, but " + op + " needs at least 1 element");
    }
    return Folds.takes(op, a, length)
        ? Folds.fold(op, a, 0, length, 1)
        : Bridge.call(Routine.WHOLE, Op.tag(op), type.tag(), a);
  }

  /** Returns the length of two factors, which must be the same. */
  private static int commonLength(int aLength, int bLength) {
    if (aLength != bLength) {
      throw new IllegalArgumentException(
          "b has length " + bLength + ", but must have that of a, " + aLength);
    }
    return aLength;
  }

  /** Checks a range of an array, and returns whether it is too short for a native call to pay. */
  private static boolean isOneTile(int length, int from, int to) {
    Library.require();
    Checks.range(from, to, length);
    return Folds.takes(to - from);
  }

  /** Sums in {@code type}. */
  private static long sumRange(ElementType type, Object a, int from, int to) {
    return Bridge.callOnRange(Routine.WHOLE, Op.tag(Op.SUM), type.tag(), a, from, to);
  }

  private static int arg(Op op, Object a) {
    return (int) Bridge.call(Routine.ARG, Op.tag(op), 0, nonNull(a));
  }

  private static <A> A nonNull(A a) {
    return requireNonNull(a, "a is null");
  }
}
