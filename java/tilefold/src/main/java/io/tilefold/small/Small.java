package io.tilefold.small;

import io.tilefold.bridge.Library;

/** When a Java loop may stand in for a native call. */
final class Small {
  /** Up to here tile order is the plain loop, which no vector can speed up for floats. */
  static final int TILE = 128;

  /** Up to here a native call on two arrays or more costs more than its vectors save. */
  static final int WITH_TWO_ARRAYS = 1024;

  // Not final, so that the JIT leaves the arithmetic on it to the moment of the call.
  @SuppressWarnings({"FieldCanBeFinal", "NonFinalStaticField"})
  private static float leastSubnormal = Float.MIN_VALUE;

  @SuppressWarnings({"FieldCanBeFinal", "NonFinalStaticField"})
  private static float one = 1;

  private Small() {}

  /**
   * Returns whether {@code length} numbers are at most the {@code limit}, and Java adds rightly.
   */
  static boolean admits(long length, int limit) {
    Library.require();
    return length <= limit && isModeDefault();
  }

  /** Returns whether this is of a type that all of the loops take. */
  static boolean isCommon(Object array) {
    return array instanceof float[]
        || array instanceof double[]
        || array instanceof int[]
        || array instanceof long[];
  }

  /**
   * Returns whether this thread keeps subnormals and rounds to the nearest. Another library may
   * have changed that, which only native code can undo.
   */
  private static boolean isModeDefault() {
    return Float.floatToRawIntBits(leastSubnormal + leastSubnormal) == 2
        && (one + 0x3p-25f) - (one + 0x1p-25f) == 0x1p-23f;
  }
}
