package io.tilefold.spark.internal;

import io.tilefold.ExactSum;
import java.nio.ByteBuffer;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.jspecify.annotations.Nullable;

/** An exact sum of Spark's numbers. */
final class Sum {
  /** The floats and integers that came one by one, and every NaN and infinity. */
  private @Nullable ExactSum binary;

  /** The decimals, and the totals that came from {@link Digits}. */
  private ExactNumber rest = ExactNumber.ZERO;

  Sum() {}

  Sum(ExactSum binary) {
    this.binary = binary;
  }

  Sum(ExactNumber rest) {
    this.rest = rest;
  }

  static boolean accepts(DataType type) {
    return type instanceof NumericType || type instanceof NullType;
  }

  void add(double term) {
    binary().add(term);
  }

  /** Adds a value of an accepted type. Of those, a long or a decimal may not fit a double. */
  void addBoxed(Object term) {
    if (term instanceof Decimal) {
      rest = rest.plus(valueOf(term));
    } else if (term instanceof Long) {
      binary().add(((Long) term).longValue());
    } else {
      add(((Number) term).doubleValue());
    }
  }

  /** Returns a value of an accepted type, or zero for NaN or an infinity. */
  static ExactNumber valueOf(Object term) {
    if (term instanceof Decimal) {
      return ExactNumber.of(((Decimal) term).toJavaBigDecimal());
    }
    if (term instanceof Long) {
      return ExactNumber.of(((Long) term).longValue());
    }
    double value = ((Number) term).doubleValue();
    return Double.isFinite(value) ? ExactNumber.of(value) : ExactNumber.ZERO;
  }

  void merge(Sum other) {
    if (other.binary != null) {
      binary().merge(other.binary);
    }
    rest = rest.plus(other.rest);
  }

  /** Tells whether every term was finite. Their mean then is, even where their sum overflows. */
  boolean isFinite() {
    return binary == null || Double.isFinite(binary.mean(Long.MAX_VALUE));
  }

  /** The sum must be finite. */
  ExactNumber value() {
    return binary == null ? rest : rest.plus(ExactNumber.of(binary.toBigDecimal()));
  }

  double roundedQuotient(long divisor) {
    return isBinary() ? binary().mean(divisor) : value().roundedQuotient(ExactNumber.of(divisor));
  }

  /** The bytes of an {@link ExactSum} or of an {@link ExactNumber}. */
  byte[] toBytes() {
    return isBinary() ? binary().toBytes() : value().toBytes();
  }

  /** Reads a sum that takes up the next {@code length} bytes. */
  static Sum read(ByteBuffer in, int length) {
    if (in.get(in.position()) == ExactNumber.TAG) {
      return new Sum(ExactNumber.read(in));
    }
    byte[] bytes = new byte[length];
    in.get(bytes);
    return new Sum(ExactSum.fromBytes(bytes));
  }

  /** Tells whether {@link #binary} alone decides the sum. */
  private boolean isBinary() {
    return binary != null && (rest.isZero() || !isFinite());
  }

  private ExactSum binary() {
    if (binary == null) {
      binary = new ExactSum();
    }
    return binary;
  }
}
