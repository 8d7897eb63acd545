package io.tilefold;

import io.tilefold.bridge.Bits;
import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Routine;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamField;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * A running sum that never rounds. Its value does not depend on the order of the terms, nor on how
 * they were split among sums that were then {@linkplain #merge merged}.
 *
 * <pre>{@code
 * new ExactSum().add(1e100).add(1.0).add(-1e100).doubleValue(); // 1.0
 * }</pre>
 *
 * <p>A NaN, or both infinities, make the sum NaN. One infinity makes it that infinity. Finite terms
 * never overflow, though the final rounding can. A sum of zero is {@code +0.0}.
 *
 * <p>An instance is mutable, for one thread at a time. It holds no native memory, and its size
 * follows the range of its terms: under 100 bytes for terms of like size, and about 600 for the
 * whole range of {@code double}. Only {@link #add(View)} uses the native library.
 */
public final class ExactSum implements Serializable {
  /** The native library gives signed digits, of which digit i stands for 2^(32 i - 1074). */
  private static final int NATIVE_DIGITS = 68;

  private static final long serialVersionUID = 1;

  // The serialized form is toBytes(). The fields are left out this way, and not by being transient,
  // because serializers that copy fields, such as Kryo, would then silently read back a zero.
  @SuppressWarnings("UnusedVariable") // Serialization reads it by reflection.
  private static final ObjectStreamField[] serialPersistentFields = {};

  private static final int FRACTION_BITS = 52;
  private static final int NON_FINITE_EXPONENT = 0x7ff;
  private static final int LIMB_BITS = 32;
  private static final long LIMB_MASK = 0xffff_ffffL;
  private static final long[] NO_LIMBS = {};

  /** An addition moves a limb by at most 2^52, so this many leave it far from overflow. */
  private static final int ADDS_PER_CARRY = 1024;

  /**
   * The finite terms, in fixed point: bit position 0 stands for the smallest double, and {@code
   * limbs[i]} for position {@code 32 * (firstLimb + i)}. A limb is signed and has 32 bits to spare,
   * so carries can wait.
   */
  private long[] limbs = NO_LIMBS;

  private int firstLimb;
  private int addsSinceCarry;

  /** The floating-point sum of the infinite and NaN terms, which follows the rules for them. */
  private double nonFinite;

  /** Creates a sum of zero. */
  public ExactSum() {}

  /**
   * Adds a value. A {@code float} converts to {@code double} exactly.
   *
   * @param value the term
   * @return this sum
   */
  public ExactSum add(double value) {
    long bits = Double.doubleToRawLongBits(value);
    int exponent = (int) (bits >>> FRACTION_BITS) & NON_FINITE_EXPONENT;
    long fraction = bits & ((1L << FRACTION_BITS) - 1);
    long sign = bits >> (Long.SIZE - 1);
    if (exponent == NON_FINITE_EXPONENT) {
      nonFinite += value;
    } else if (exponent != 0) {
      addAt(((fraction | (1L << FRACTION_BITS)) ^ sign) - sign, exponent - 1);
    } else if (fraction != 0) {
      addAt((fraction ^ sign) - sign, 0);
    }
    return this;
  }

  /**
   * Adds an integer, with all of its 64 bits.
   *
   * @param value the term
   * @return this sum
   */
  public ExactSum add(long value) {
    if (value != 0) {
      addAt(value, -ExactValue.MIN_EXPONENT);
    }
    return this;
  }

  /**
   * Adds every element of a view, of any type and shape, in one native call. A long view is shared
   * among threads.
   *
   * @param values the terms; a mask counts as zeros and ones
   * @return this sum
   */
  public ExactSum add(View values) {
    long[] digits = new long[NATIVE_DIGITS];
    nonFinite +=
        Bits.toDouble(
            Bridge.call(Routine.EXACT_DIGITS, 0, 0, View.input(values, "values"), digits));
    addLimbs(digits, 0);
    return this;
  }

  /**
   * Adds all the terms of another sum.
   *
   * @param other the sum to add, which is left as it is unless it is this one
   * @return this sum
   */
  public ExactSum merge(ExactSum other) {
    Objects.requireNonNull(other, "other is null");
    addLimbs(other.limbs.clone(), other.firstLimb);
    nonFinite += other.nonFinite;
    return this;
  }

  /**
   * Rounds the sum once, to nearest with ties to even. More terms can be added afterwards.
   *
   * @return the double nearest to the sum
   */
  public double doubleValue() {
    return value().divideToDouble(1);
  }

  /**
   * Rounds the sum once, to nearest with ties to even. Casting {@link #doubleValue} would round
   * twice.
   *
   * @return the float nearest to the sum
   */
  public float floatValue() {
    return value().toFloat();
  }

  /**
   * Returns the sum as an integer, without rounding or wrapping. Only the total has to fit, and not
   * the sums on the way to it.
   *
   * @return the true sum
   * @throws ArithmeticException unless the sum is a whole number in the range of {@code long}
   */
  public long longValueExact() {
    return value().toLongExact();
  }

  /**
   * Returns the sum with all of its digits. As with {@link BigDecimal#BigDecimal(double)}, the
   * scale is the smallest that holds them, and never negative.
   *
   * @return the true sum
   * @throws ArithmeticException if the sum is NaN, or a term was infinite
   */
  public BigDecimal toBigDecimal() {
    return value().toBigDecimal();
  }

  /**
   * Divides the sum by a count, and rounds only the quotient. The mean of finite doubles is
   * therefore finite, even where their {@link #doubleValue} is not.
   *
   * @param count the divisor, usually the number of terms
   * @return the double nearest to the quotient, or NaN if {@code count} is 0
   * @throws IllegalArgumentException if {@code count} is negative
   */
  public double mean(long count) {
    if (count < 0) {
      throw new IllegalArgumentException("count = " + count + " must be 0 or more");
    }
    return count == 0 ? Double.NaN : value().divideToDouble(count);
  }

  /**
   * Encodes the sum in a versioned, checksummed format that all later releases will read. Equal
   * sums give equal bytes.
   *
   * @return a new array, for {@link #fromBytes}
   */
  public byte[] toBytes() {
    return ExactSumFormat.encode(value());
  }

  /**
   * Decodes a sum.
   *
   * @param bytes what {@link #toBytes} returned
   * @return a new sum
   * @throws IllegalArgumentException if the bytes are truncated, corrupt or of a newer format
   */
  public static ExactSum fromBytes(byte[] bytes) {
    ExactSum sum = new ExactSum();
    sum.load(ExactSumFormat.decode(Objects.requireNonNull(bytes, "bytes is null")));
    return sum;
  }

  /** Returns {@link #doubleValue} as text. */
  @Override
  public String toString() {
    return Double.toString(doubleValue());
  }

  /** Adds {@code value << position}. A value of over 53 bits needs {@code position % 32 <= 21}. */
  private void addAt(long value, int position) {
    int limb = position / LIMB_BITS;
    int shift = position % LIMB_BITS;
    if (limb < firstLimb || limb + 2 > firstLimb + limbs.length) {
      cover(limb, limb + 2);
    }
    limbs[limb - firstLimb] += (value << shift) & LIMB_MASK;
    limbs[limb - firstLimb + 1] += value >> (LIMB_BITS - shift);
    if (++addsSinceCarry == ADDS_PER_CARRY) {
      carry();
    }
  }

  private void addLimbs(long[] terms, int first) {
    for (int i = 0; i < terms.length; i++) {
      if (terms[i] != 0) {
        addAt(terms[i], (first + i) * LIMB_BITS);
      }
    }
  }

  /** Widens the window of limbs to include {@code from} up to, but not including, {@code to}. */
  private void cover(int from, int to) {
    if (limbs.length == 0) {
      limbs = new long[to - from];
      firstLimb = from;
      return;
    }
    int first = Math.min(from, firstLimb);
    long[] wider = new long[Math.max(to, firstLimb + limbs.length) - first];
    System.arraycopy(limbs, 0, wider, firstLimb - first, limbs.length);
    limbs = wider;
    firstLimb = first;
  }

  /** Brings each limb into the range of an int. Being signed, it needs no sign extension above. */
  private void carry() {
    long carry = 0;
    for (int i = 0; i < limbs.length || carry != 0; i++) {
      if (i == limbs.length) {
        cover(firstLimb, firstLimb + i + 1);
      }
      long total = limbs[i] + carry;
      limbs[i] = (int) total;
      carry = (total - limbs[i]) >> LIMB_BITS;
    }
    addsSinceCarry = 0;
  }

  private ExactValue value() {
    if (!Double.isFinite(nonFinite)) {
      return ExactValue.nonFinite(nonFinite);
    }
    ByteBuffer bigEndian = ByteBuffer.allocate((limbs.length + 1) * Integer.BYTES);
    long carry = 0;
    for (int i = 0; i < limbs.length; i++) {
      carry += limbs[i];
      bigEndian.putInt((limbs.length - i) * Integer.BYTES, (int) carry);
      carry >>= LIMB_BITS;
    }
    bigEndian.putInt(0, (int) carry);
    return ExactValue.finite(
        new BigInteger(bigEndian.array()), firstLimb * LIMB_BITS + ExactValue.MIN_EXPONENT);
  }

  private void load(ExactValue value) {
    nonFinite = value.nonFinite;
    limbs = NO_LIMBS;
    if (value.significand.signum() == 0) {
      return;
    }
    int position = value.exponent - ExactValue.MIN_EXPONENT;
    byte[] bigEndian = value.significand.shiftLeft(position % LIMB_BITS).toByteArray();
    firstLimb = position / LIMB_BITS;
    limbs = new long[(bigEndian.length + Integer.BYTES - 1) / Integer.BYTES];
    for (int i = 0; i < bigEndian.length; i++) {
      long digit = i == 0 ? bigEndian[i] : Byte.toUnsignedInt(bigEndian[i]);
      int fromEnd = bigEndian.length - 1 - i;
      limbs[fromEnd / Integer.BYTES] += digit << (fromEnd % Integer.BYTES * Byte.SIZE);
    }
  }

  /**
   * Writes the serialized form.
   *
   * @serialData the length of {@link #toBytes} as an {@code int}, then those bytes
   */
  private void writeObject(ObjectOutputStream out) throws IOException {
    byte[] bytes = toBytes();
    out.defaultWriteObject();
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    int length = in.readInt();
    try {
      // This allocates as bytes arrive, so a damaged length cannot exhaust the heap.
      byte[] bytes = in.readNBytes(Math.max(0, length));
      if (bytes.length != length) {
        throw ExactSumFormat.wrongLength(bytes.length, length);
      }
      load(ExactSumFormat.decode(bytes));
    } catch (IllegalArgumentException e) {
      InvalidObjectException refusal = new InvalidObjectException(e.getMessage());
      refusal.initCause(e);
      throw refusal;
    }
  }
}
