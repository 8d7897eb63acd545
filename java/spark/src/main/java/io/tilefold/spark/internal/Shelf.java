package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.SparkVersions.toScala;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection$;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * A task's states of one function, which are too wide for the rows of Spark's hash aggregate. A row
 * holds a long handle instead, and each addition returns the next handle. Like a {@link TaskTotal},
 * a shelf lies in the plan, and its methods are static for a {@link Call}.
 *
 * <p>The first groups keep their states in memory, and have positive handles. What is added to any
 * later group is appended to a {@link SpillFile} with the group's old handle, and the new handle is
 * the complement of that position. So memory is bounded however many groups there are.
 *
 * @param <S> the function's state
 */
public final class Shelf<S> implements Serializable {
  /** The handle of a state to which nothing was added. */
  static final long EMPTY = 0;

  private static final long serialVersionUID = 1;

  /** What the shelves of one operator hold in memory together: commonly 5 MB. */
  private static final int SUMS_IN_MEMORY = 1 << 15;

  /** As many states as Spark's object aggregate holds, however large they are. */
  private static final int MIN_STATES_IN_MEMORY = 128;

  /** The low half of a positive handle numbers the state, and the high half its additions. */
  private static final long ONE_ADDITION = 1L << Integer.SIZE;

  // A record is the old handle, one of these kinds, and then the bytes of that kind.
  private static final byte ROW = 0;
  private static final byte STATE = 1;
  private static final int HEADER_BYTES = Long.BYTES + 1;

  /** Reads its argument from a row of one column. */
  final ExactAggregate<S> function;

  /** Tells one operator's shelves apart, as it does the {@link TaskTotal}s. */
  private final int slot;

  private final int shelves;

  private final transient List<Entry<S>> entries = new ArrayList<>();
  private transient long sumsInMemory;
  private transient @Nullable SpillFile file;
  private transient @Nullable UnsafeProjection rowWriter;

  /** Creates a shelf for an operator that has at most so many. */
  Shelf(ExactAggregate<S> function, int slot, int shelves) {
    this.function = function.copy(new BoundReference(0, function.argument.dataType(), true), 0, 0);
    this.slot = slot;
    this.shelves = shelves;
  }

  /** Adds the only column of a row, which must not be null. */
  public static <S> long addRow(Shelf<S> shelf, long handle, InternalRow row) {
    return shelf.fitsInMemory(handle)
        ? shelf.keep(handle, shelf.function.update(shelf.get(handle), row))
        : shelf.spill(handle, ROW, shelf.bytesOf(row));
  }

  /** Adds a serialized state. */
  public static <S> long addState(Shelf<S> shelf, long handle, byte[] state) {
    // A vector sum without an array would take a place before its size is known.
    if (state.length == 0) {
      return handle;
    }
    return shelf.fitsInMemory(handle)
        ? shelf.keep(handle, shelf.plusState(shelf.get(handle), state))
        : shelf.spill(handle, STATE, state);
  }

  /** Adds the state of another handle, which must not be used again. */
  public static <S> long merge(Shelf<S> shelf, long handle, long other) {
    if (handle == EMPTY || other == EMPTY) {
      return handle == EMPTY ? other : handle;
    }
    return addState(shelf, handle, state(shelf, other));
  }

  /** Returns the state, serialized. */
  public static <S> byte[] state(Shelf<S> shelf, long handle) {
    return shelf.function.serialize(shelf.get(handle));
  }

  /** Returns the function's result in a row of one column, since it may be null. */
  public static <S> InternalRow result(Shelf<S> shelf, long handle) {
    return new GenericInternalRow(new Object[] {shelf.function.eval(shelf.get(handle))});
  }

  Expression literal() {
    return Literal$.MODULE$.fromObject(this);
  }

  /** Returns a call of one of the static methods on this shelf. */
  Expression call(String method, DataType type, Expression... values) {
    List<Expression> arguments = new ArrayList<>(List.of(values));
    arguments.add(0, literal());
    return new Call(Shelf.class, method, type, toScala(arguments));
  }

  S get(long handle) {
    if (handle > EMPTY) {
      return entry(handle).state;
    }
    S state = function.createAggregationBuffer();
    for (long next = handle; next != EMPTY; ) {
      ByteBuffer record = ByteBuffer.wrap(file().read(~next));
      next = record.getLong();
      byte[] bytes = Arrays.copyOfRange(record.array(), HEADER_BYTES, record.limit());
      state = record.get() == ROW ? function.update(state, rowOf(bytes)) : plusState(state, bytes);
    }
    return state;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Shelf
        && slot == ((Shelf<?>) other).slot
        && function.equals(((Shelf<?>) other).function);
  }

  @Override
  public int hashCode() {
    return slot;
  }

  @Override
  public String toString() {
    return function.prettyName();
  }

  private boolean fitsInMemory(long handle) {
    return handle == EMPTY
        ? entries.size() < MIN_STATES_IN_MEMORY || sumsInMemory < SUMS_IN_MEMORY / shelves
        : handle > EMPTY;
  }

  private long keep(long handle, S state) {
    if (handle == EMPTY) {
      sumsInMemory += Math.max(1, function.sumsIn(state));
      entries.add(new Entry<>(state, entries.size() + 1));
      return entries.size();
    }
    Entry<S> entry = entry(handle);
    entry.state = state;
    entry.handle = (handle + ONE_ADDITION) & Long.MAX_VALUE;
    return entry.handle;
  }

  /** If Spark added a row twice, or to another copy of the shelf, no wrong sum must come of it. */
  private Entry<S> entry(long handle) {
    int index = (int) handle - 1;
    if (index >= entries.size() || entries.get(index).handle != handle) {
      throw new IllegalStateException(
          String.format(
              "tilefold-spark got an outdated state from Spark. Please report this, and set"
                  + " %s=false meanwhile",
              FusedSumStrategy.SETTING));
    }
    return entries.get(index);
  }

  private S plusState(S state, byte[] other) {
    return function.merge(state, function.deserialize(other));
  }

  private long spill(long handle, byte kind, byte[] bytes) {
    ByteBuffer record = ByteBuffer.allocate(HEADER_BYTES + bytes.length);
    return ~file().append(record.putLong(handle).put(kind).put(bytes).array());
  }

  private SpillFile file() {
    if (file == null) {
      file = SpillFile.forTask(shelves);
    }
    return file;
  }

  private byte[] bytesOf(InternalRow row) {
    if (rowWriter == null) {
      rowWriter = UnsafeProjection$.MODULE$.create(function.argument);
    }
    return rowWriter.apply(row).getBytes();
  }

  private static InternalRow rowOf(byte[] bytes) {
    UnsafeRow row = new UnsafeRow(1);
    row.pointTo(bytes, bytes.length);
    return row;
  }

  /** Each attempt at a task starts with an empty shelf. */
  private Object readResolve() {
    return new Shelf<>(function, slot, shelves);
  }

  private static final class Entry<S> {
    S state;

    /** The only handle that is still good. */
    long handle;

    Entry(S state, long handle) {
      this.state = state;
      this.handle = handle;
    }
  }
}
