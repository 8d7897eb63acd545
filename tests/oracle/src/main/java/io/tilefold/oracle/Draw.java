package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.oracle.Storage.Format;
import io.tilefold.oracle.Storage.Kind;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;

/** Random choices of the small parts of a call. */
public final class Draw {
  private Draw() {}

  public static <T> T one(RandomGenerator random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  public static <T> T one(RandomGenerator random, T[] choices) {
    return choices[random.nextInt(choices.length)];
  }

  /** Returns a shape of up to four axes, some long, short or empty, with at most this size. */
  public static int[] shape(RandomGenerator random, int maxSize) {
    int[] shape = new int[random.nextInt(1, 5)];
    int room = maxSize;
    for (int axis : permutation(random, shape.length)) {
      shape[axis] = random.nextInt(30) == 0 ? 0 : upTo(random, room);
      room /= Math.max(shape[axis], 1);
    }
    return shape;
  }

  /** Returns 1 to {@code max}, with each order of magnitude as likely as any other. */
  public static int upTo(RandomGenerator random, int max) {
    return (int) Math.pow(max + 1.0, random.nextDouble());
  }

  public static Format format(RandomGenerator random, Type type, boolean mayBeReadOnly) {
    if (type == Type.BOOLEAN || random.nextBoolean()) {
      return Format.ARRAY;
    }
    return new Format(
        one(random, Kind.values()),
        random.nextInt(3) == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN,
        random.nextBoolean() ? 0 : random.nextInt(8),
        mayBeReadOnly && random.nextInt(4) == 0);
  }

  static Values values(RandomGenerator random, Op op) {
    Values usual = op == Op.PRODUCT ? Values.FACTORS : Values.ROUGH;
    return random.nextInt(3) == 0 ? one(random, Values.values()) : usual;
  }

  static Type indexType(RandomGenerator random) {
    return random.nextBoolean() ? Type.INT : Type.LONG;
  }

  /** Returns the offsets of few or many segments, which may leave out rows at either end. */
  static Dense offsets(RandomGenerator random, int rows) {
    long[] offsets = random.longs(upTo(random, rows / 2 + 3), 0, rows + 1L).toArray();
    Arrays.sort(offsets);
    if (random.nextBoolean()) {
      offsets[0] = 0;
      offsets[offsets.length - 1] = rows;
    }
    return Dense.flat(indexType(random), offsets);
  }

  /** Returns a mask that keeps none, few, half, most or all. A true byte is any but 0. */
  static Dense mask(RandomGenerator random, Type type, int length) {
    int percent = one(random, List.of(0, 1, 50, 50, 50, 99, 100));
    return Dense.generate(
        type,
        length,
        i ->
            random.nextInt(100) >= percent
                ? 0
                : type == Type.BYTE ? (byte) random.nextInt(1, 256) : 1);
  }

  public static int[] permutation(RandomGenerator random, int length) {
    int[] order = new int[length];
    for (int i = 0; i < length; i++) {
      int other = random.nextInt(i + 1);
      order[i] = order[other];
      order[other] = i;
    }
    return order;
  }
}
