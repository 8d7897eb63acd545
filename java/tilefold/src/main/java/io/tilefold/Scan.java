package io.tilefold;

import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.Bits;
import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;
import io.tilefold.small.Scans;
import java.lang.reflect.Array;

/**
 * Prefix sums, and running products, minima and maxima.
 *
 * <p>Element {@code i} of an inclusive scan has the bits of the {@linkplain Reduce tile-order}
 * reduction of elements 0 to {@code i}. So a scan ends on the sum and is as accurate, and a forward
 * sum of non-negative floating values never decreases. Integers wrap.
 *
 * <p>The output may be the input, at no extra cost. See the package's <a
 * href="package-summary.html#rules">rules for views</a> and its errors.
 */
public final class Scan {
  /** Which elements each output covers. The examples scan {@code [3, 1, 4]} for its sums. */
  public enum Mode {
    /** Its own and all before it: {@code [3, 4, 8]}. */
    INCLUSIVE,

    /** All before it, so that the first output is the identity: {@code [0, 3, 4]}. */
    EXCLUSIVE,

    /** Its own and all after it, taken from the far end: {@code [8, 5, 4]}. */
    REVERSE_INCLUSIVE,

    /** All after it, taken from the far end: {@code [5, 4, 0]}. */
    REVERSE_EXCLUSIVE;

    /** Returns the number by which the native library knows {@code mode}. */
    @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
    static int tag(Mode mode) {
      return requireNonNull(mode, "mode is null").ordinal();
    }
  }

  private Scan() {}

  /**
   * Sets {@code out[i]} to the sum of {@code in[0]} to {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static byte inclusive(byte[] in, byte[] out) {
    return (byte) scan(Mode.INCLUSIVE, in, out);
  }

  /**
   * Sets {@code out[i]} to the sum of {@code in[0]} to {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static short inclusive(short[] in, short[] out) {
    return (short) scan(Mode.INCLUSIVE, in, out);
  }

  /**
   * Sets {@code out[i]} to the sum of {@code in[0]} to {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static int inclusive(int[] in, int[] out) {
    return (int) scan(Mode.INCLUSIVE, in, out);
  }

  /**
   * Sets {@code out[i]} to the sum of {@code in[0]} to {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static long inclusive(long[] in, long[] out) {
    return scan(Mode.INCLUSIVE, in, out);
  }

  /**
   * Sets {@code out[i]} to the sum of {@code in[0]} to {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static float inclusive(float[] in, float[] out) {
    return Bits.toFloat(scan(Mode.INCLUSIVE, in, out));
  }

  /**
   * Sets {@code out[i]} to the sum of {@code in[0]} to {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static double inclusive(double[] in, double[] out) {
    return Bits.toDouble(scan(Mode.INCLUSIVE, in, out));
  }

  /**
   * Sets {@code out[i]} to the sum of all elements before {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static byte exclusive(byte[] in, byte[] out) {
    return (byte) scan(Mode.EXCLUSIVE, in, out);
  }

  /**
   * Sets {@code out[i]} to the sum of all elements before {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static short exclusive(short[] in, short[] out) {
    return (short) scan(Mode.EXCLUSIVE, in, out);
  }

  /**
   * Sets {@code out[i]} to the sum of all elements before {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static int exclusive(int[] in, int[] out) {
    return (int) scan(Mode.EXCLUSIVE, in, out);
  }

  /**
   * Sets {@code out[i]} to the sum of all elements before {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static long exclusive(long[] in, long[] out) {
    return scan(Mode.EXCLUSIVE, in, out);
  }

  /**
   * Sets {@code out[i]} to the sum of all elements before {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static float exclusive(float[] in, float[] out) {
    return Bits.toFloat(scan(Mode.EXCLUSIVE, in, out));
  }

  /**
   * Sets {@code out[i]} to the sum of all elements before {@code in[i]}.
   *
   * @param out as long as {@code in}
   * @return the sum of all of {@code in}
   */
  public static double exclusive(double[] in, double[] out) {
    return Bits.toDouble(scan(Mode.EXCLUSIVE, in, out));
  }

  /**
   * Scans each line of {@code in} that runs along {@code axis}.
   *
   * @param op any but {@link Op#MEAN}
   * @param out shaped as {@code in}, or flat; its type may be wider
   */
  public static void along(Op op, Mode mode, View in, int axis, View out) {
    Operand source = View.input(in, "in");
    Operand target = View.output(out, "out");
    Bridge.call(Routine.SCAN_ALONG, Op.tag(op), (long) axis << 32 | Mode.tag(mode), source, target);
  }

  /**
   * Scans along the first axis, starting afresh in each segment. Segment {@code s} is the rows from
   * {@code offsets[s]}, inclusive, to {@code offsets[s + 1]}, exclusive. Rows of {@code out} in no
   * segment are untouched.
   *
   * @param op any but {@link Op#MEAN}
   * @param offsets one more than there are segments, never decreasing
   * @param out shaped as {@code in}, or flat; its type may be wider
   */
  public static void segments(Op op, Mode mode, View in, View offsets, View out) {
    Operand source = View.input(in, "in");
    Operand bounds = View.input(offsets, "offsets");
    Operand target = View.output(out, "out");
    Bridge.call(Routine.SCAN_SEGMENTS, Op.tag(op), Mode.tag(mode), source, bounds, target);
  }

  /**
   * Writes the recurrence {@code h = a·h + b} along {@code axis}, from {@code h = 0}. Each output
   * is rounded from the serial loop in {@code double}. The exclusive modes give {@code h} before
   * the step.
   *
   * <pre>{@code
   * Scan.linear(Mode.REVERSE_INCLUSIVE, View.of(new float[] {0.99f}), rewards, 0, returns);
   * }</pre>
   *
   * @param a broadcast to the shape of {@code b}. Neither may have absent elements
   * @param out of {@code float} or {@code double}, shaped as {@code b}, or flat
   */
  public static void linear(Mode mode, View a, View b, int axis, View out) {
    Operand factors = View.input(a, "a");
    Operand terms = View.input(b, "b");
    Bridge.call(Routine.LINEAR, Mode.tag(mode), axis, terms, factors, View.output(out, "out"));
  }

  private static long scan(Mode mode, Object in, Object out) {
    int length = Array.getLength(requireNonNull(in, "in is null"));
    int room = Array.getLength(requireNonNull(out, "out is null"));
    if (room != length) {
      throw new IllegalArgumentException(
          "out has length " + room + ", but must have that of in, " + length);
    }
    return Scans.takes(in, length)
        ? Scans.scan(in, out, mode == Mode.EXCLUSIVE)
        : Bridge.call(Routine.SCAN_TO_TOTAL, Op.tag(Op.SUM), Mode.tag(mode), in, out);
  }
}
