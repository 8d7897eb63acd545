package io.tilefold.oracle;

import io.tilefold.View;

/**
 * The two floating formats of 16 bits, by their definitions in arithmetic and not by bit tricks.
 */
public enum Half {
  FLOAT16(10),
  BFLOAT16(7);

  private static final int SIGN = 0x8000;

  private final int fractionBits;

  Half(int fractionBits) {
    this.fractionBits = fractionBits;
  }

  public View on(View shorts) {
    return this == FLOAT16 ? shorts.asFloat16() : shorts.asBfloat16();
  }

  /**
   * Returns the bits of +∞. Those of the finite values that are not negative lie below, in order.
   */
  public int infinity() {
    return SIGN - (1 << fractionBits);
  }

  public float toFloat(short bits) {
    int magnitude = bits & (SIGN - 1);
    double special = magnitude == infinity() ? Double.POSITIVE_INFINITY : Double.NaN;
    double value = magnitude < infinity() ? unbounded(magnitude) : special;
    return (float) (bits < 0 ? -value : value);
  }

  /** Returns the value of these bits if the format had no infinity and no NaN. */
  public double unbounded(int magnitude) {
    int exponent = magnitude >> fractionBits;
    int fraction = magnitude - (exponent << fractionBits);
    int significand = exponent == 0 ? fraction : fraction + (1 << fractionBits);
    return Math.scalb((double) significand, Math.max(exponent, 1) - bias() - fractionBits);
  }

  /** Rounds to nearest, and a tie to even. */
  public short round(float value) {
    if (Float.isNaN(value)) {
      return (short) (SIGN - 1);
    }
    int exponent = Math.max(Math.getExponent(value), 1 - bias());
    double steps = Math.rint(Math.scalb((double) Math.abs(value), fractionBits - exponent));
    double magnitude = Math.min(((exponent + bias() - 1) << fractionBits) + steps, infinity());
    return (short) ((int) magnitude + (Math.copySign(1, value) < 0 ? SIGN : 0));
  }

  Dense decode(Dense shorts) {
    return shorts.map(Type.FLOAT, bits -> Type.FLOAT.fromDouble(toFloat((short) bits)));
  }

  Dense encode(Dense floats) {
    return floats.map(Type.SHORT, value -> round((float) Type.FLOAT.toDouble(value)));
  }

  private int bias() {
    return (1 << (14 - fractionBits)) - 1;
  }
}
