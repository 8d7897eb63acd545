package io.tilefold;

import static java.util.Objects.requireNonNull;

/**
 * Sums, products, minima, maxima and means: of an array, along axes, or by segment.
 *
 * <p>Sums and products are taken in <b>tile order</b>, which fixes their bits. No values give the
 * identity, and one value gives itself, untouched. More are cut into consecutive tiles of 128. Each
 * tile is combined from left to right, starting from the identity, and the tiles' results are then
 * combined by this same rule. Rounding error therefore grows with the logarithm of the length.
 * Integers wrap. A view's elements count in row-major order, whatever its strides.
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
        ? OneTile.sum(a, from, to)
        : (byte) sumRange(Types.BYTE, a, from, to);
  }

  /** Returns the sum of {@code a}, which wraps on overflow. */
  public static short sum(short[] a) {
    return sum(a, 0, nonNull(a).length);
  }

  /** Returns the sum of {@code a[from]} to {@code a[to - 1]}, which wraps on overflow. */
  public static short sum(short[] a, int from, int to) {
    return isOneTile(nonNull(a).length, from, to)
        ? OneTile.sum(a, from, to)
        : (short) sumRange(Types.SHORT, a, from, to);
  }

  /** Returns the sum of {@code a}, which wraps on overflow. */
  public static int sum(int[] a) {
    return sum(a, 0, nonNull(a).length);
  }

  /** Returns the sum of {@code a[from]} to {@code a[to - 1]}, which wraps on overflow. */
  public static int sum(int[] a, int from, int to) {
    return isOneTile(nonNull(a).length, from, to)
        ? OneTile.sum(a, from, to)
        : (int) sumRange(Types.INT, a, from, to);
  }

  /** Returns the sum of {@code a}, which wraps on overflow. */
  public static long sum(long[] a) {
    return sum(a, 0, nonNull(a).length);
  }

  /** Returns the sum of {@code a[from]} to {@code a[to - 1]}, which wraps on overflow. */
  public static long sum(long[] a, int from, int to) {
    return isOneTile(nonNull(a).length, from, to)
        ? OneTile.sum(a, from, to)
        : sumRange(Types.LONG, a, from, to);
  }

  /** Returns the sum of {@code a}, in tile order. */
  public static float sum(float[] a) {
    return sum(a, 0, nonNull(a).length);
  }

  /** Returns the sum of {@code a[from]} to {@code a[to - 1]}, as if they were the whole array. */
  public static float sum(float[] a, int from, int to) {
    return isOneTile(nonNull(a).length, from, to)
        ? OneTile.sum(a, from, to)
        : Types.toFloat(sumRange(Types.FLOAT, a, from, to));
  }

  /** Returns the sum of {@code a}, in tile order. */
  public static double sum(double[] a) {
    return sum(a, 0, nonNull(a).length);
  }

  /** Returns the sum of {@code a[from]} to {@code a[to - 1]}, as if they were the whole array. */
  public static double sum(double[] a, int from, int to) {
    return isOneTile(nonNull(a).length, from, to)
        ? OneTile.sum(a, from, to)
        : Types.toDouble(sumRange(Types.DOUBLE, a, from, to));
  }

  /** Returns the sum of {@code a}, which wraps on overflow. */
  public static char sum(char[] a) {
    return (char) reduce(Op.SUM, Types.CHAR, Types.SHORT, nonNull(a), a.length);
  }

  /** Returns how many elements of {@code a} are true. */
  public static int sum(boolean[] a) {
    return (int) reduce(Op.SUM, Types.BOOLEAN, Types.INT, nonNull(a), a.length);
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
    return reduce(Op.SUM, Types.BYTE, Types.LONG, nonNull(a), a.length);
  }

  /** Returns the sum of {@code a} as a {@code long}, where it can't overflow. */
  public static long wideSum(short[] a) {
    return reduce(Op.SUM, Types.SHORT, Types.LONG, nonNull(a), a.length);
  }

  /** Returns the sum of {@code a} as a {@code long}, where it can't overflow. */
  public static long wideSum(int[] a) {
    return reduce(Op.SUM, Types.INT, Types.LONG, nonNull(a), a.length);
  }

  /** Returns the tile-order sum of {@code a}, with every addition made in {@code double}. */
  public static double wideSum(float[] a) {
    return Types.toDouble(reduce(Op.SUM, Types.FLOAT, Types.DOUBLE, nonNull(a), a.length));
  }

  /** Returns the true sum of {@code a}, rounded once, under the rules of {@link ExactSum}. */
  public static float exactSum(float[] a) {
    return Types.toFloat(sumExactly(Types.FLOAT, nonNull(a)));
  }

  /** Returns the true sum of {@code a}, rounded once, under the rules of {@link ExactSum}. */
  public static double exactSum(double[] a) {
    return Types.toDouble(sumExactly(Types.DOUBLE, nonNull(a)));
  }

  /**
   * Returns the least element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static byte min(byte[] a) {
    return (byte) reduce(Op.MIN, Types.BYTE, Types.BYTE, nonNull(a), a.length);
  }

  /**
   * Returns the least element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static short min(short[] a) {
    return (short) reduce(Op.MIN, Types.SHORT, Types.SHORT, nonNull(a), a.length);
  }

  /**
   * Returns the least element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int min(int[] a) {
    return (int) reduce(Op.MIN, Types.INT, Types.INT, nonNull(a), a.length);
  }

  /**
   * Returns the least element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static long min(long[] a) {
    return reduce(Op.MIN, Types.LONG, Types.LONG, nonNull(a), a.length);
  }

  /**
   * Returns the least element, as {@link Math#min(float, float)} has it: NaN wins, and -0.0 is
   * below +0.0.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static float min(float[] a) {
    return Types.toFloat(reduce(Op.MIN, Types.FLOAT, Types.FLOAT, nonNull(a), a.length));
  }

  /**
   * Returns the least element, as {@link Math#min(double, double)} has it: NaN wins, and -0.0 is
   * below +0.0.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static double min(double[] a) {
    return Types.toDouble(reduce(Op.MIN, Types.DOUBLE, Types.DOUBLE, nonNull(a), a.length));
  }

  /**
   * Returns the greatest element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static byte max(byte[] a) {
    return (byte) reduce(Op.MAX, Types.BYTE, Types.BYTE, nonNull(a), a.length);
  }

  /**
   * Returns the greatest element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static short max(short[] a) {
    return (short) reduce(Op.MAX, Types.SHORT, Types.SHORT, nonNull(a), a.length);
  }

  /**
   * Returns the greatest element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int max(int[] a) {
    return (int) reduce(Op.MAX, Types.INT, Types.INT, nonNull(a), a.length);
  }

  /**
   * Returns the greatest element.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static long max(long[] a) {
    return reduce(Op.MAX, Types.LONG, Types.LONG, nonNull(a), a.length);
  }

  /**
   * Returns the greatest element, as {@link Math#max(float, float)} has it: NaN wins, and -0.0 is
   * below +0.0.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static float max(float[] a) {
    return Types.toFloat(reduce(Op.MAX, Types.FLOAT, Types.FLOAT, nonNull(a), a.length));
  }

  /**
   * Returns the greatest element, as {@link Math#max(double, double)} has it: NaN wins, and -0.0 is
   * below +0.0.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static double max(double[] a) {
    return Types.toDouble(reduce(Op.MAX, Types.DOUBLE, Types.DOUBLE, nonNull(a), a.length));
  }

  /**
   * Returns the first index that holds {@link #min(byte[]) min(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(byte[] a) {
    return arg(Op.MIN, Types.BYTE, a);
  }

  /**
   * Returns the first index that holds {@link #min(short[]) min(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(short[] a) {
    return arg(Op.MIN, Types.SHORT, a);
  }

  /**
   * Returns the first index that holds {@link #min(int[]) min(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(int[] a) {
    return arg(Op.MIN, Types.INT, a);
  }

  /**
   * Returns the first index that holds {@link #min(long[]) min(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(long[] a) {
    return arg(Op.MIN, Types.LONG, a);
  }

  /**
   * Returns the first index that holds {@link #min(float[]) min(a)}, which is that of the first NaN
   * if there is one.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(float[] a) {
    return arg(Op.MIN, Types.FLOAT, a);
  }

  /**
   * Returns the first index that holds {@link #min(double[]) min(a)}, which is that of the first
   * NaN if there is one.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMin(double[] a) {
    return arg(Op.MIN, Types.DOUBLE, a);
  }

  /**
   * Returns the first index that holds {@link #max(byte[]) max(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(byte[] a) {
    return arg(Op.MAX, Types.BYTE, a);
  }

  /**
   * Returns the first index that holds {@link #max(short[]) max(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(short[] a) {
    return arg(Op.MAX, Types.SHORT, a);
  }

  /**
   * Returns the first index that holds {@link #max(int[]) max(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(int[] a) {
    return arg(Op.MAX, Types.INT, a);
  }

  /**
   * Returns the first index that holds {@link #max(long[]) max(a)}.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(long[] a) {
    return arg(Op.MAX, Types.LONG, a);
  }

  /**
   * Returns the first index that holds {@link #max(float[]) max(a)}, which is that of the first NaN
   * if there is one.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(float[] a) {
    return arg(Op.MAX, Types.FLOAT, a);
  }

  /**
   * Returns the first index that holds {@link #max(double[]) max(a)}, which is that of the first
   * NaN if there is one.
   *
   * @throws IllegalArgumentException if {@code a} is empty
   */
  public static int argMax(double[] a) {
    return arg(Op.MAX, Types.DOUBLE, a);
  }

  /**
   * Reduces all of {@code in} to one number. An empty view gives the {@linkplain Op identity}.
   *
   * @return a box of the view's type, except that a mask gives a {@code Long}, and the mean of
   *     integers or of a mask a {@code Double}
   */
  public static Number whole(Op op, View in) {
    Library.require();
    Operand source = Operand.input(in, "in");
    int type = Types.wholeResult(op, in.type());
    return Types.box(type, Native.whole(Op.tag(op), type, source.memory, source.layout));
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
    Library.require();
    Operand source = Operand.input(in, "in");
    Operand target = Operand.output(out, "out");
    Native.along(
        Op.tag(op),
        source.memory,
        source.layout,
        requireNonNull(axes, "axes is null"),
        target.memory,
        target.layout);
    target.commit();
  }

  /**
   * Finds the first position of each minimum or maximum along one axis.
   *
   * @param op {@link Op#MIN} or {@link Op#MAX}
   * @param out of {@code int} or {@code long}, shaped as for {@link #along}
   * @throws IllegalArgumentException if a group is empty
   */
  public static void argAlong(Op op, View in, int axis, View out) {
    Library.require();
    Operand source = Operand.input(in, "in");
    Operand target = Operand.output(out, "out");
    Native.argAlong(Op.tag(op), source.memory, source.layout, axis, target.memory, target.layout);
    target.commit();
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
    Library.require();
    Operand source = Operand.input(in, "in");
    Operand bounds = Operand.input(offsets, "offsets");
    Operand target = Operand.output(out, "out");
    Native.segments(
        Op.tag(op),
        source.memory,
        source.layout,
        bounds.memory,
        bounds.layout,
        target.memory,
        target.layout);
    target.commit();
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
    Library.require();
    Operand source = Operand.input(in, "in");
    Operand target = Operand.output(out, "out");
    Native.partials(source.memory, source.layout, factor, pack, target.memory, target.layout);
    target.commit();
  }

  private static long reduce(Op op, int type, int resultType, Object a, int length) {
    Library.require();
    return Native.reduceArray(Op.tag(op), type, resultType, a, 0, length);
  }

  private static long sumExactly(int type, Object a) {
    Library.require();
    return ExactNative.sumArray(type, a);
  }

  /** Checks a range of an array, and returns whether it is too short for a native call to pay. */
  private static boolean isOneTile(int length, int from, int to) {
    Library.require();
    Checks.range(from, to, length);
    return to - from <= OneTile.LENGTH;
  }

  private static long sumRange(int type, Object a, int from, int to) {
    return Native.reduceArray(Op.tag(Op.SUM), type, type, a, from, to);
  }

  private static int arg(Op op, int type, Object a) {
    Library.require();
    return Native.argArray(Op.tag(op), type, nonNull(a));
  }

  private static <A> A nonNull(A a) {
    return requireNonNull(a, "a is null");
  }
}
