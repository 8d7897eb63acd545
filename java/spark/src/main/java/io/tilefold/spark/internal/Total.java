package io.tilefold.spark.internal;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The state of a {@link ScalarAggregate} for one group. */
final class Total {
  private long count;
  private final Sum sum;

  /** The sum of the squares, or null where the function does not need it. */
  private @Nullable ExactNumber squares;

  Total(long count, Sum sum, @Nullable ExactNumber squares) {
    this.count = count;
    this.sum = sum;
    this.squares = squares;
  }

  void add(Object term) {
    count++;
    sum.addBoxed(term);
    if (squares != null) {
      ExactNumber value = Sum.valueOf(term);
      squares = squares.plus(value.times(value));
    }
  }

  Total merge(Total other) {
    count += other.count;
    sum.merge(other.sum);
    if (squares != null && other.squares != null) {
      squares = squares.plus(other.squares);
    }
    return this;
  }

  @Nullable Double result(ExactFunction function) {
    if (count < (squares == null ? 1 : 2)) {
      return null;
    }
    if (squares == null) {
      return sum.roundedQuotient(function == ExactFunction.EXACT_AVG ? count : 1);
    }
    if (!sum.isFinite()) {
      return Double.NaN;
    }
    // The textbook formula cancels badly in floating point, but nothing has been rounded here.
    ExactNumber total = sum.value();
    ExactNumber spread = squares.times(ExactNumber.of(count)).minus(total.times(total));
    ExactNumber pairs = ExactNumber.of(count).times(ExactNumber.of(count - 1));
    return function == ExactFunction.EXACT_STDDEV
        ? spread.roundedRootOfQuotient(pairs)
        : spread.roundedQuotient(pairs);
  }

  /**
   * The count, the squares if there are any, and the sum. Streaming checkpoints hold this layout,
   * so it must not change.
   */
  byte[] toBytes() {
    byte[] squaresBytes = squares == null ? new byte[0] : squares.toBytes();
    byte[] sumBytes = sum.toBytes();
    return ByteBuffer.allocate(Long.BYTES + squaresBytes.length + sumBytes.length)
        .putLong(count)
        .put(squaresBytes)
        .put(sumBytes)
        .array();
  }

  static Total fromBytes(byte[] bytes, boolean hasSquares) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    long count = in.getLong();
    ExactNumber squares = hasSquares ? ExactNumber.read(in) : null;
    Sum sum = in.hasRemaining() ? Sum.read(in, in.remaining()) : null;
    if (sum == null || in.hasRemaining()) {
      throw ExactNumber.foreignState();
    }
    return new Total(count, sum, squares);
  }
}
