package io.tilefold;

import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;
import io.tilefold.small.Filters;
import java.lang.reflect.Array;

/**
 * Stream compaction and expansion: dropping, repeating and interleaving rows, in their order.
 *
 * <p>Each method returns how many rows it wrote. The output has the input's type, and need only be
 * long enough for the result; a shorter one throws {@link IndexOutOfBoundsException} and is left
 * unchanged. Past the result, {@code dropInfinite} fills it with +∞, and the others leave it alone.
 *
 * <p>{@code filter} and {@code dropInfinite} work in place at no extra cost. See the package's <a
 * href="package-summary.html#rules">rules for views</a> and its errors.
 */
public final class Compact {
  private Compact() {}

  /** Copies each {@code in[i]} whose {@code keep[i]} is true to the front of {@code out}. */
  public static int filter(byte[] in, boolean[] keep, byte[] out) {
    return filterArray(in, keep, out);
  }

  /** Copies each {@code in[i]} whose {@code keep[i]} is true to the front of {@code out}. */
  public static int filter(short[] in, boolean[] keep, short[] out) {
    return filterArray(in, keep, out);
  }

  /** Copies each {@code in[i]} whose {@code keep[i]} is true to the front of {@code out}. */
  public static int filter(int[] in, boolean[] keep, int[] out) {
    return filterArray(in, keep, out);
  }

  /** Copies each {@code in[i]} whose {@code keep[i]} is true to the front of {@code out}. */
  public static int filter(long[] in, boolean[] keep, long[] out) {
    return filterArray(in, keep, out);
  }

  /** Copies each {@code in[i]} whose {@code keep[i]} is true to the front of {@code out}. */
  public static int filter(float[] in, boolean[] keep, float[] out) {
    return filterArray(in, keep, out);
  }

  /** Copies each {@code in[i]} whose {@code keep[i]} is true to the front of {@code out}. */
  public static int filter(double[] in, boolean[] keep, double[] out) {
    return filterArray(in, keep, out);
  }

  /**
   * Copies the rows of {@code in} that {@code keep} selects to the front of {@code out}.
   *
   * @param keep a boolean or byte for each row; any byte but 0 is true
   * @param out of the type of {@code in}. For a mask it is a mask, or bytes
   */
  public static long filter(View in, View keep, View out) {
    Operand source = View.input(in, "in");
    Operand mask = View.input(keep, "keep");
    return Bridge.call(Routine.FILTER, 0, 0, source, mask, View.outputOrMask(out, "out"));
  }

  /** Writes each {@code i} whose {@code keep[i]} is true to the front of {@code out}. */
  public static int indices(boolean[] keep, int[] out) {
    requireNonNull(keep, "keep is null");
    requireNonNull(out, "out is null");
    return (int) Bridge.call(Routine.INDICES, 0, 0, keep, out);
  }

  /**
   * Writes the position of each true element of {@code mask} to the front of {@code out}. An absent
   * one is false.
   *
   * @param mask booleans or bytes along one axis
   * @param out of {@code int} or {@code long}, with one axis
   */
  public static long indices(View mask, View out) {
    return Bridge.call(Routine.INDICES, 0, 0, View.input(mask, "mask"), View.output(out, "out"));
  }

  /**
   * Copies all of {@code in} but ±∞ to the front of {@code out}, and fills the rest with +∞. NaN is
   * kept.
   */
  public static int dropInfinite(float[] in, float[] out) {
    return dropInfiniteArray(in, out);
  }

  /**
   * Copies all of {@code in} but ±∞ to the front of {@code out}, and fills the rest with +∞. NaN is
   * kept.
   */
  public static int dropInfinite(double[] in, double[] out) {
    return dropInfiniteArray(in, out);
  }

  /**
   * Copies one stream after another to {@code out}, without the rows whose first component is ±∞,
   * and fills the rest with +∞.
   *
   * @param streams of {@code float} or {@code double}, with rows of one shape
   */
  public static long dropInfinite(View[] streams, View out) {
    Operand sources = View.inputs(streams, "streams");
    // Only a single stream can be compacted in place.
    Routine routine = streams.length == 1 ? Routine.DROP_INFINITE : Routine.DROP_INFINITE_STREAMS;
    return Bridge.call(routine, 0, 0, sources, View.output(out, "out"));
  }

  /**
   * Writes row {@code i} of {@code in} to {@code out} {@code counts[i]} times, for each {@code i}
   * in turn.
   *
   * @param counts one for each row, none negative
   */
  public static long repeat(View in, View counts, View out) {
    Operand source = View.input(in, "in");
    Operand times = View.input(counts, "counts");
    return Bridge.call(Routine.REPEAT, 0, 0, source, times, View.output(out, "out"));
  }

  /**
   * Takes a row from each of {@code k} streams in turn: row {@code p} of {@code out} is row {@code
   * p / k} of stream {@code p % k}.
   *
   * @param streams of one type and shape
   */
  public static long interleave(View[] streams, View out) {
    Operand sources = View.inputs(streams, "streams");
    return Bridge.call(Routine.INTERLEAVE, 0, 0, sources, View.output(out, "out"));
  }

  private static int filterArray(Object in, boolean[] keep, Object out) {
    int length = Array.getLength(requireNonNull(in, "in is null"));
    requireNonNull(keep, "keep is null");
    int room = Array.getLength(requireNonNull(out, "out is null"));
    return keep.length == length && room >= length && Filters.takes(in, length)
        ? Filters.filter(in, keep, out)
        : (int) Bridge.call(Routine.FILTER, 0, 0, in, keep, out);
  }

  private static int dropInfiniteArray(Object in, Object out) {
    requireNonNull(in, "in is null");
    requireNonNull(out, "out is null");
    return (int) Bridge.call(Routine.DROP_INFINITE, 0, 0, in, out);
  }
}
