package io.tilefold.bridge;

import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/**
 * The one way to compute in the native library.
 *
 * <p>A call names a {@link Routine}, and passes it two numbers and up to five operands, of which
 * the outputs come last. Each is a primitive array or an {@link Operand}, and a null is left out.
 * Nothing is allocated.
 *
 * <p>The library checks types, shapes, lengths and indices, and throws the documented exceptions
 * itself, so that Java and Rust users get one set of messages.
 */
public final class Bridge {
  private Bridge() {}

  /** Runs a routine on one operand. */
  public static long call(Routine routine, long p, long q, Object a) {
    return call(routine, p, q, a, null, null, null, null);
  }

  /** Runs a routine on two operands. */
  public static long call(Routine routine, long p, long q, Object a, Object b) {
    return call(routine, p, q, a, b, null, null, null);
  }

  /** Runs a routine on three operands. */
  public static long call(Routine routine, long p, long q, Object a, Object b, Object c) {
    return call(routine, p, q, a, b, c, null, null);
  }

  /** Runs a routine on those of five operands that are not null. */
  public static long call(
      Routine routine,
      long p,
      long q,
      @Nullable Object a,
      @Nullable Object b,
      @Nullable Object c,
      @Nullable Object d,
      @Nullable Object e) {
    if (isOnDevice(a) || isOnDevice(b) || isOnDevice(c) || isOnDevice(d) || isOnDevice(e)) {
      return Device.run(routine, p, q, a, b, c, d, e);
    }
    Library.require();
    return Native.call(
        routine.tag(),
        p,
        q,
        memory(a),
        head(a),
        shape(a),
        memory(b),
        head(b),
        shape(b),
        memory(c),
        head(c),
        shape(c),
        memory(d),
        head(d),
        shape(d),
        memory(e),
        head(e),
        shape(e));
  }

  /**
   * Runs a routine on {@code array[from]} to {@code array[to - 1]}, which the caller has checked.
   */
  public static long callOnRange(Routine routine, long p, long q, Object array, int from, int to) {
    Library.require();
    long head = Operand.headOf(array, from);
    return Native.call(
        routine.tag(),
        p,
        q,
        array,
        head,
        to - from,
        null,
        0,
        0,
        null,
        0,
        0,
        null,
        0,
        0,
        null,
        0,
        0);
  }

  private static boolean isOnDevice(@Nullable Object operand) {
    return operand instanceof Operand && ((Operand) operand).device != null;
  }

  private static @Nullable Object memory(@Nullable Object operand) {
    return operand instanceof Operand ? ((Operand) operand).memory : operand;
  }

  private static long head(@Nullable Object operand) {
    if (operand == null) {
      return 0;
    }
    return operand instanceof Operand ? ((Operand) operand).head : Operand.headOf(operand, 0);
  }

  private static long shape(@Nullable Object operand) {
    if (operand == null) {
      return 0;
    }
    return operand instanceof Operand ? ((Operand) operand).shape : Array.getLength(operand);
  }
}
