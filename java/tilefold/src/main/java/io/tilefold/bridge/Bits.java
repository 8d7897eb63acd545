package io.tilefold.bridge;

/** Floating values as they cross the bridge: as their raw bits, in the low end of a long. */
public final class Bits {
  private Bits() {}

  /** Returns the bits of a float. */
  public static long of(float value) {
    return Integer.toUnsignedLong(Float.floatToRawIntBits(value));
  }

  /** Returns the bits of a double. */
  public static long of(double value) {
    return Double.doubleToRawLongBits(value);
  }

  /** Returns the float with these bits. */
  public static float toFloat(long bits) {
    return Float.intBitsToFloat((int) bits);
  }

  /** Returns the double with these bits. */
  public static double toDouble(long bits) {
    return Double.longBitsToDouble(bits);
  }
}
