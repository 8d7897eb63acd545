package io.tilefold.bridge;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Elements that one {@link Step} makes of others, when a call reads them.
 *
 * <p>Types, shapes, constants and limits are checked here, so that a mistake shows where it is
 * made.
 */
public final class Derived extends Elements {
  private static final int MAX_SOURCES = 16;
  private static final int MAX_STEPS = 64;

  /** Where a table can't be pinned, one copy of it beats fetching more than this share by rows. */
  private static final int DENSE_GATHER = 8;

  // What a step's two numbers are.
  private static final int NO_NUMBERS = 0;
  private static final int LONGS = 1;
  private static final int DOUBLES = 2;

  private final Step step;
  private final Elements first;
  private final @Nullable Elements second;
  private final long[] numbers;
  private final int sources;
  private final int steps;

  private Derived(
      Step step,
      ElementType type,
      long[] shape,
      Elements first,
      @Nullable Elements second,
      long[] numbers) {
    super(type, shape, Layout.checkedSize(shape), first.device);
    if (second != null) {
      Device.checkSame(device, second.device, step.method);
    }
    this.step = step;
    this.first = first;
    this.second = second;
    this.numbers = numbers;
    sources = first.sources() + (second == null ? 0 : second.sources());
    steps = 1 + first.steps() + (second == null ? 0 : second.steps());
    checkLimit(sources, MAX_SOURCES, " stored views");
    checkLimit(steps, MAX_STEPS, " steps");
  }

  /** Returns one of the four arithmetic steps on two views. */
  public static Derived arithmetic(Step step, Elements a, Elements b) {
    boolean widensB = b.type.widensTo(a.type);
    if (!widensB && !a.type.widensTo(b.type)) {
      throw new IllegalArgumentException(
          step.method
              + " can't combine "
              + a.type
              + " with "
              + b.type
              + ": widen one of them first, with as("
              + (a.type == ElementType.BOOLEAN ? "byte" : "double")
              + ".class)");
    }
    ElementType type = checkDivision(step, widensB ? a.type : b.type);
    return binary(step, type, broadcast(step, a, b), a, b);
  }

  /** Returns one of the four arithmetic steps with a constant. */
  public static Derived arithmetic(Step step, Elements a, long c) {
    ElementType type = checkDivision(step, a.type.asNumber());
    long greatest = Long.MAX_VALUE >> (64 - 8 * type.width);
    if (!type.isFloating() && (c > greatest || c < ~greatest)) {
      throw unfit(String.valueOf(c), type);
    }
    return unary(step, type, a, LONGS, c, 0);
  }

  /** Returns one of the four arithmetic steps with a constant. */
  public static Derived arithmetic(Step step, Elements a, double c) {
    ElementType type = checkDivision(step, a.type.asNumber());
    if (type.isFloating()) {
      return unary(step, type, a, DOUBLES, Bits.of(c), 0);
    }
    if (c != Math.rint(c) || c < -0x1p63 || c >= 0x1p63) {
      throw unfit(String.valueOf(c), type);
    }
    return arithmetic(step, a, (long) c);
  }

  /** Returns a step that keeps the type, and has no argument. */
  public static Derived of(Step step, Elements a) {
    return unary(step, a.type, a, NO_NUMBERS, 0, 0);
  }

  /** Returns the elements in a type that they widen to. */
  public static Derived widened(Elements a, ElementType type) {
    if (!a.type.widensTo(type)) {
      throw new IllegalArgumentException(
          "elementType = " + type + " can't hold every " + a.type + ", and as only widens");
    }
    return unary(Step.AS, type, a, LONGS, type.tag(), 0);
  }

  /** Returns the mask of the elements within two bounds. */
  public static Derived between(Elements a, long low, long high) {
    return unary(Step.BETWEEN, ElementType.BOOLEAN, a, LONGS, low, high);
  }

  /** Returns the mask of the elements within two bounds. */
  public static Derived between(Elements a, double low, double high) {
    return unary(Step.BETWEEN, ElementType.BOOLEAN, a, DOUBLES, Bits.of(low), Bits.of(high));
  }

  /** Returns the rows of {@code table} that {@code index} names. */
  public static Derived rows(Stored table, Elements index) {
    if (table.rank() == 0) {
      throw new IllegalArgumentException("rows needs a first axis, but the view has no axes");
    }
    if (index.rank() != 1) {
      throw new IllegalArgumentException(
          "index has shape " + Arrays.toString(index.shape) + ", but must have one axis");
    }
    if (index.type.isFloating() || index.type == ElementType.BOOLEAN) {
      throw new IllegalArgumentException("index holds " + index.type + ", but must hold integers");
    }
    long[] shape = table.shape();
    shape[0] = index.size;
    return binary(Step.ROWS, table.type, shape, table, index);
  }

  /** Returns the elements, absent where {@code mask} is zero. */
  public static Derived where(Elements a, Elements mask) {
    if (mask.type.asNumber() != ElementType.BYTE) {
      throw new IllegalArgumentException(
          "mask holds " + mask.type + ", but must hold boolean or byte: between makes a mask");
    }
    return binary(Step.WHERE, a.type, broadcast(Step.WHERE, a, mask), a, mask);
  }

  @Override
  public Operand output(String name) {
    throw new IllegalArgumentException(name + " is a derived view, which can only be an input");
  }

  @Override
  public Stored stored(String method) {
    throw new IllegalArgumentException(
        method
            + " needs a stored view, but this one is derived. Shape first, then derive,"
            + " or store it with copyTo");
  }

  @Override
  public boolean mayBeAbsent() {
    return step == Step.WHERE
        || step == Step.SKIP_NAN
        || first.mayBeAbsent()
        || (second != null && second.mayBeAbsent());
  }

  @Override
  public String toString() {
    return "derived " + type + " view with shape " + Arrays.toString(shape);
  }

  @Override
  int sources() {
    return sources;
  }

  @Override
  int steps() {
    return steps;
  }

  @Override
  void describe(Description description) {
    if (step == Step.ROWS) {
      // A copy of the gathered rows couldn't say which are absent.
      int sparse = mayBeAbsent() ? 0 : Operand.SPARSELY_GATHERED;
      boolean isDense = first.size / DENSE_GATHER <= size;
      first.stored(step.method).describe(description, isDense ? Operand.DENSELY_GATHERED : sparse);
    } else {
      first.describe(description);
    }
    if (second != null) {
      second.describe(description);
    }
    description.add(step.tag());
    description.add(numbers);
  }

  private static Derived unary(Step step, ElementType type, Elements a, long... numbers) {
    return new Derived(step, type, a.shape, a, null, numbers);
  }

  private static Derived binary(Step step, ElementType type, long[] shape, Elements a, Elements b) {
    return new Derived(step, type, shape, a, b, new long[] {NO_NUMBERS, b.sources(), 0});
  }

  /** Lines the last axes up, and stretches those of length 1, as NumPy does. */
  private static long[] broadcast(Step step, Elements a, Elements b) {
    long[] shape = (a.rank() < b.rank() ? b : a).shape();
    long[] shorter = (a.rank() < b.rank() ? a : b).shape;
    for (int i = 0, axis = shape.length - shorter.length; i < shorter.length; i++, axis++) {
      if (shape[axis] == 1) {
        shape[axis] = shorter[i];
      } else if (shorter[i] != 1 && shorter[i] != shape[axis]) {
        throw new IllegalArgumentException(
            step.method
                + " can't broadcast the shapes "
                + Arrays.toString(a.shape)
                + " and "
                + Arrays.toString(b.shape)
                + ": from the last axis on, their lengths must be equal or 1");
      }
    }
    return shape;
  }

  private static ElementType checkDivision(Step step, ElementType type) {
    if (step == Step.DIVIDED_BY && !type.isFloating()) {
      throw new IllegalArgumentException(
          "dividedBy needs float or double, but the view reads as " + type + widenFirst(type));
    }
    return type;
  }

  private static IllegalArgumentException unfit(String constant, ElementType type) {
    return new IllegalArgumentException(
        "c = " + constant + " is not a whole number that " + type + " holds" + widenFirst(type));
  }

  private static String widenFirst(ElementType type) {
    String floating = type.widensTo(ElementType.FLOAT) ? "float" : "double";
    return ": widen first, such as with as(" + floating + ".class)";
  }

  private static void checkLimit(int count, int limit, String what) {
    if (count > limit) {
      throw new IllegalArgumentException(
          count + what + " pass the limit of " + limit + " in one derived view, each use counted");
    }
  }
}
