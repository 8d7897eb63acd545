package io.tilefold.spark.internal;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.jspecify.annotations.Nullable;

/** The state of {@code exact_vector_sum} for one group. */
final class VectorTotal {
  /** Null until the first array arrives. An element is null until its first value arrives. */
  private @Nullable Sum @Nullable [] sums;

  VectorTotal add(ArrayData array, DataType elementType) {
    @Nullable Sum[] targets = sumsOfLength(array.numElements());
    for (int i = 0; i < targets.length; i++) {
      if (array.isNullAt(i)) {
        continue;
      }
      Sum sum = startedSum(targets, i);
      if (elementType instanceof FloatType) {
        sum.add(array.getFloat(i));
      } else if (elementType instanceof DoubleType) {
        sum.add(array.getDouble(i));
      } else {
        sum.addBoxed(array.get(i, elementType));
      }
    }
    return this;
  }

  VectorTotal merge(VectorTotal other) {
    if (other.sums != null) {
      @Nullable Sum[] targets = sumsOfLength(other.sums.length);
      for (int i = 0; i < targets.length; i++) {
        Sum sum = other.sums[i];
        if (sum != null) {
          startedSum(targets, i).merge(sum);
        }
      }
    }
    return this;
  }

  int length() {
    return sums == null ? 0 : sums.length;
  }

  @Nullable ArrayData rounded() {
    if (sums == null) {
      return null;
    }
    @Nullable Object[] rounded = new Object[sums.length];
    for (int i = 0; i < rounded.length; i++) {
      Sum sum = sums[i];
      rounded[i] = sum == null ? null : sum.roundedQuotient(1);
    }
    return new GenericArrayData(rounded);
  }

  /**
   * No bytes before the first array. Then the length, and for each position a count of bytes (0 for
   * null) and those bytes. Streaming checkpoints hold this layout, so it must not change.
   */
  byte[] toBytes() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    if (sums != null) {
      out.writeBytes(bytesOf(sums.length));
      for (Sum sum : sums) {
        byte[] bytes = sum == null ? new byte[0] : sum.toBytes();
        out.writeBytes(bytesOf(bytes.length));
        out.writeBytes(bytes);
      }
    }
    return out.toByteArray();
  }

  static VectorTotal fromBytes(byte[] bytes) {
    VectorTotal total = new VectorTotal();
    ByteBuffer in = ByteBuffer.wrap(bytes);
    if (in.hasRemaining()) {
      @Nullable Sum[] targets = total.sumsOfLength(in.getInt());
      for (int i = 0; i < targets.length; i++) {
        int length = in.getInt();
        targets[i] = length == 0 ? null : Sum.read(in, length);
      }
    }
    return total;
  }

  private @Nullable Sum[] sumsOfLength(int length) {
    if (sums == null) {
      sums = new Sum[length];
    } else if (sums.length != length) {
      throw new IllegalArgumentException(
          String.format(
              "exact_vector_sum needs arrays of one length, but a group has lengths %s and %s",
              sums.length, length));
    }
    return sums;
  }

  private static Sum startedSum(@Nullable Sum[] sums, int position) {
    Sum sum = sums[position];
    if (sum == null) {
      sum = new Sum();
      sums[position] = sum;
    }
    return sum;
  }

  private static byte[] bytesOf(int value) {
    return ByteBuffer.allocate(Integer.BYTES).putInt(value).array();
  }
}
