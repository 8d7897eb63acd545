package io.tilefold.small;

/** Filters of short arrays. */
public final class Filters {
  private Filters() {}

  /** Returns whether {@link #filter} takes such an array. */
  public static boolean takes(Object in, int length) {
    return Small.admits(length, Small.WITH_TWO_ARRAYS) && Small.isCommon(in);
  }

  /**
   * Filters by a flag for each element, into an output of the same type with room for all.
   *
   * <p>It has no branch: it writes every element, and advances past the kept ones. So it stops at
   * the last of those, which leaves the rest of the output alone.
   */
  public static int filter(Object in, boolean[] keep, Object out) {
    int end = keep.length;
    while (end > 0 && !keep[end - 1]) {
      end--;
    }
    int count = 0;
    // The JIT takes these tests out of the loop.
    for (int i = 0; i < end; i++) {
      if (in instanceof float[]) {
        ((float[]) out)[count] = ((float[]) in)[i];
      } else if (in instanceof double[]) {
        ((double[]) out)[count] = ((double[]) in)[i];
      } else if (in instanceof int[]) {
        ((int[]) out)[count] = ((int[]) in)[i];
      } else {
        ((long[]) out)[count] = ((long[]) in)[i];
      }
      count += keep[i] ? 1 : 0;
    }
    return count;
  }
}
