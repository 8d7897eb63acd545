package io.tilefold.bench;

import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * The data that every contender gets: the same on each call and in each JVM. Integers cover their
 * whole range, and floating values lie between 0 and 1.
 */
public final class Inputs {
  // Each role has its own seed, so that no array is correlated with one that it is used with.
  private static final long VALUES = 1;
  private static final long MASK = 2;
  private static final long TARGETS = 3;
  private static final long SOURCES = 4;
  private static final long FACTORS = 5;

  private Inputs() {}

  public static byte[] bytes(int size) {
    byte[] values = new byte[size];
    new SplittableRandom(VALUES).nextBytes(values);
    return values;
  }

  public static int[] ints(int size) {
    return new SplittableRandom(VALUES).ints(size).toArray();
  }

  public static float[] floats(int size) {
    return floats(size, VALUES);
  }

  /** Returns the values to multiply {@link #floats} with. */
  static float[] factors(int size) {
    return floats(size, FACTORS);
  }

  private static float[] floats(int size, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    float[] values = new float[size];
    for (int i = 0; i < size; i++) {
      values[i] = random.nextFloat();
    }
    return values;
  }

  public static double[] doubles(int size) {
    return new SplittableRandom(VALUES).doubles(size).toArray();
  }

  /** Returns values that are scaled by powers of two, over this many exponents. */
  static double[] doubles(int size, int exponents) {
    SplittableRandom random = new SplittableRandom(exponents);
    return Arrays.stream(doubles(size))
        .map(value -> Math.scalb(value, random.nextInt(exponents + 1) - exponents / 2))
        .toArray();
  }

  /** As {@link #mask}, but keeps the last row, which a loop without a branch writes anyway. */
  static boolean[] rowMask(int rows, double percent) {
    boolean[] mask = mask(rows, percent);
    mask[rows - 1] = true;
    return mask;
  }

  /** Returns a mask in which each element is true with the given chance. */
  public static boolean[] mask(int size, double percent) {
    SplittableRandom random = new SplittableRandom(MASK);
    boolean[] mask = new boolean[size];
    for (int i = 0; i < size; i++) {
      mask[i] = random.nextDouble() * 100 < percent;
    }
    return mask;
  }

  /** Returns a node for each edge to end at, chosen uniformly. */
  public static int[] targets(int edges, int nodes) {
    return new SplittableRandom(TARGETS).ints(edges, 0, nodes).toArray();
  }

  /** As {@link #targets}, but node {@code k} is chosen in proportion to about {@code 1 / k}. */
  static int[] powerLawTargets(int edges, int nodes) {
    return new SplittableRandom(TARGETS)
        .doubles(edges, 0, Math.log(nodes))
        .mapToInt(exponent -> (int) Math.exp(exponent) - 1)
        .toArray();
  }

  /** Returns a node for each edge to start at, chosen uniformly. */
  static int[] sources(int edges, int nodes) {
    return new SplittableRandom(SOURCES).ints(edges, 0, nodes).toArray();
  }
}
