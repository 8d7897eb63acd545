package io.tilefold;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Typed;
import java.util.Arrays;
import java.util.function.Consumer;

/** Gives a test its few values as they are, or spread through a long array of neutral ones. */
record Padding(boolean isLong) {
  /** Even two operands of bytes then wake the pool. */
  private static final int LENGTH = 1_600_003;

  static void inBothSizes(Consumer<Padding> check) {
    Configurations.small(() -> check.accept(new Padding(false)));
    Configurations.inEachAccessMode(() -> check.accept(new Padding(true)));
  }

  /** Returns where value {@code i} of {@code count} is. */
  int place(int i, int count) {
    return isLong && count > 1 ? (int) ((LENGTH - 1L) * i / (count - 1)) : i;
  }

  View of(Object array, double neutral) {
    Dense few = Dense.of(array);
    long[] all = new long[isLong ? LENGTH : few.values.length];
    Arrays.fill(all, few.type.fromDouble(neutral));
    for (int i = 0; i < few.values.length; i++) {
      all[place(i, few.values.length)] = few.values[i];
    }
    return Typed.view(Dense.flat(few.type, all).toArray());
  }

  View bytes(int... values) {
    return of(Dense.of(values).as(Type.BYTE).toArray(), 0);
  }
}
