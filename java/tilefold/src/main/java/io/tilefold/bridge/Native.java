package io.tilefold.bridge;

import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** The entry points of the native library, which registers them as it loads. */
final class Native {
  private Native() {}

  static native void configure(int threads, int simd, int access);

  static native int simd();

  static native long tokenPins();

  /** Called by the library, the first time that the answer would spare it a copy. */
  static int collector() {
    return GarbageCollector.running().tag();
  }

  /** Returns the address of a direct buffer's element 0. */
  static native long address(Buffer buffer);

  /**
   * Returns the array of a heap buffer of {@code type} that doesn't show it, and sets {@code
   * start[0]} to the byte at which element 0 lies.
   */
  static native Object hiddenArray(Buffer buffer, int type, long[] start);

  /** Frees the object behind a handle. */
  static native void free(long handle);

  /** See {@link Bridge}, and {@link Operand} for the three parts of each operand. */
  static native long call(
      int routine,
      long p,
      long q,
      @Nullable Object a,
      long aHead,
      long aShape,
      @Nullable Object b,
      long bHead,
      long bShape,
      @Nullable Object c,
      long cHead,
      long cShape,
      @Nullable Object d,
      long dHead,
      long dShape,
      @Nullable Object e,
      long eHead,
      long eShape);
}
