package io.tilefold.small;

import io.tilefold.bridge.Slice;
import org.jspecify.annotations.Nullable;

/**
 * Scatter-add of a few floating values, between whole arrays. With offsets into them, the loops
 * would be no quicker than a native call.
 */
public final class Scatters {
  private Scatters() {}

  /** Adds the values into an output of their type, and returns whether the arguments allow that. */
  public static boolean add(@Nullable Slice values, @Nullable Slice index, @Nullable Slice out) {
    if (values == null || index == null || out == null || !(index.array instanceof int[])) {
      return false;
    }
    boolean fits =
        values.isWhole
            && index.isWhole
            && out.isWhole
            && index.size == values.size
            && out.canTake(values);
    int[] slots = (int[]) index.array;
    if (!fits || !Small.admits(slots.length, Small.WITH_TWO_ARRAYS)) {
      return false;
    } else if (out.array instanceof float[]) {
      return add((float[]) values.array, slots, (float[]) out.array);
    }
    return out.array instanceof double[]
        && add((double[]) values.array, slots, (double[]) out.array);
  }

  private static boolean add(float[] values, int[] slots, float[] out) {
    if (!areBelow(slots, out.length)) {
      return false;
    }
    for (int i = 0; i < slots.length; i++) {
      out[slots[i]] += values[i];
    }
    return true;
  }

  private static boolean add(double[] values, int[] slots, double[] out) {
    if (!areBelow(slots, out.length)) {
      return false;
    }
    for (int i = 0; i < slots.length; i++) {
      out[slots[i]] += values[i];
    }
    return true;
  }

  private static boolean areBelow(int[] slots, int limit) {
    for (int slot : slots) {
      if (slot < 0 || slot >= limit) {
        return false;
      }
    }
    return true;
  }
}
