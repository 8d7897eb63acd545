package io.tilefold.oracle;

import io.tilefold.Gpu;
import io.tilefold.GpuArray;
import io.tilefold.Op;
import io.tilefold.View;
import io.tilefold.oracle.Storage.Format;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;

/**
 * One call with its right outcome. Its arguments lie in random kinds of memory with random strides,
 * and its output sometimes shares memory with an input. It can be verified any number of times.
 */
public final class Trial {
  /** An argument of the call. */
  static final class Argument {
    final Dense contents;
    private final Region region;
    private final Placement placement;
    private final boolean distinct;

    private Argument(Region region, Placement placement, boolean distinct) {
      this.region = region;
      this.placement = placement;
      this.distinct = distinct;
      long[] values = Oracle.gather(region.before, 0, placement.positions());
      contents = new Dense(region.type, placement.shape, values);
    }

    View view() {
      return placement.on(region.view());
    }

    Object array() {
      return region.live().array();
    }

    void expect(long[] values) {
      region.expect(placement.positions(), values);
    }
  }

  final RandomGenerator random;

  private final Values values;
  private final List<Region> regions = new ArrayList<>();
  private final List<Argument> arguments = new ArrayList<>();
  private final StringBuilder description = new StringBuilder();
  private Supplier<?> call;
  private Object expectedResult;
  private boolean runsOnGpu = true;
  private UnaryOperator<View> place = view -> view;

  Trial(Enum<?> operation, Spec spec) {
    random = new SplittableRandom(spec.seed());
    values = Draw.values(random, spec.op());
    description.append(operation).append(' ').append(spec).append(' ').append(values);
  }

  /** Makes the call, and throws {@link AssertionError} unless all of its effects are right. */
  public void verify() {
    regions.forEach(Region::reset);
    run();
  }

  /**
   * As {@link #verify}, with the memory of every view on a device. Afterwards the trial is spent.
   */
  public void verifyOn(Gpu gpu) {
    List<GpuArray> arrays = new ArrayList<>();
    place =
        view -> {
          arrays.add(gpu.upload(view));
          return arrays.get(arrays.size() - 1).view();
        };
    try {
      regions.forEach(region -> region.moveTo(place));
      run();
    } finally {
      arrays.forEach(GpuArray::close);
    }
  }

  /**
   * Returns false if a random choice has turned a call that a device takes into one that it
   * doesn't.
   */
  public boolean runsOnGpu() {
    return runsOnGpu;
  }

  void needsHost() {
    runsOnGpu = false;
  }

  /** Returns a flat view that is no argument, where the arguments are. */
  View placed(View view) {
    return place.apply(view);
  }

  private void run() {
    explained(
        () -> {
          Object result = call.get();
          if (!Objects.deepEquals(result, expectedResult)) {
            throw new AssertionError(difference(result));
          }
          regions.forEach(Region::check);
        });
  }

  /** Adds the trial's choices to whatever the step throws. */
  void explained(Runnable step) {
    try {
      step.run();
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(e + "\n  in " + description, e);
    }
  }

  void runs(Runnable action) {
    call =
        () -> {
          action.run();
          return null;
        };
  }

  void returns(Object expected, Supplier<?> action) {
    expectedResult = expected;
    call = action;
  }

  /** Adds a choice to the message of a failure, and returns it. */
  <T> T note(T choice) {
    description.append(", ").append(choice instanceof int[] a ? Arrays.toString(a) : choice);
    return choice;
  }

  Dense draw(Type type, int... shape) {
    return new Dense(type, shape, values.draw(random, type, Dense.size(shape)));
  }

  /** Returns the input's type more often than any wider one. */
  Type outputType(Op op, Type input) {
    List<Type> types = input.outputs(op);
    return random.nextBoolean() ? types.get(0) : Draw.one(random, types);
  }

  /** Returns {@code axis}, or the same one counted from the end. */
  int spell(int axis, int axes) {
    return random.nextBoolean() ? axis : axis - axes;
  }

  /** Returns a view of random values. */
  Argument input(Type type, int[] shape) {
    boolean mayOverlap = random.nextBoolean();
    Placement placement = Placement.random(random, shape, mayOverlap);
    return add(region(type, placement, true), placement, !mayOverlap);
  }

  Argument input(Dense contents) {
    Placement placement = Placement.random(random, contents.shape, false);
    Region region = region(contents.type, placement, true);
    int[] positions = placement.positions();
    for (int i = 0; i < positions.length; i++) {
      region.before[positions[i]] = contents.values[i];
    }
    return add(region, placement, true);
  }

  /** Returns a view in which to expect a result of this shape. Sometimes it is flat. */
  Argument output(Type type, int[] shape) {
    int size = Dense.size(shape);
    int[] form = size > 0 && random.nextInt(6) == 0 ? new int[] {size} : shape;
    return shapedOutput(type, form);
  }

  /**
   * Returns an output that must get the result's present elements, and keep its others. Floats
   * sometimes go into halves, unless there is a NaN, whose bits are open.
   */
  Supplier<View> output(Masked result) {
    boolean fitsHalves =
        result.type() == Type.FLOAT
            && Arrays.stream(result.orElse(0).values)
                .noneMatch(v -> Double.isNaN(Type.FLOAT.toDouble(v)));
    Half half = fitsHalves && random.nextInt(4) == 0 ? note(Draw.one(random, Half.values())) : null;
    Dense stored = half == null ? result.values() : half.encode(result.values());
    Argument out = output(stored.type, stored.shape);
    long[] expected = out.contents.values.clone();
    Arrays.setAll(expected, i -> result.has(i) ? stored.values[i] : expected[i]);
    out.expect(expected);
    return () -> half == null ? out.view() : half.on(out.view());
  }

  /** Returns an output that shares memory with nothing. */
  Argument separateOutput(Type type, int[] form) {
    Placement placement = Placement.random(random, form, false);
    return add(region(type, placement, false), placement, true);
  }

  Argument shapedOutput(Type type, int[] form) {
    Placement placement = Placement.random(random, form, false);
    Argument other = Draw.one(random, arguments);
    if (other.region.type != type || other.region.format.readOnly() || random.nextInt(3) > 0) {
      return add(region(type, placement, false), placement, true);
    }
    note("in place");
    if (other.distinct && Arrays.equals(other.placement.shape, form) && random.nextInt(3) > 0) {
      return add(other.region, other.placement, true);
    }
    long[] before = other.region.before;
    other.region.before = Arrays.copyOf(before, Math.max(before.length, placement.end()));
    return add(other.region, placement, true);
  }

  Argument array(Dense contents) {
    Region region = new Region(contents.type, Format.ARRAY, contents.values);
    regions.add(region);
    return add(region, Placement.rowMajor(0, new int[] {contents.values.length}), true);
  }

  /** Returns a new array, or sometimes an input that fits. */
  Argument outputArray(Type type, int length) {
    Argument other = Draw.one(random, arguments);
    if (other.region.type == type && other.region.before.length == length && random.nextBoolean()) {
      note("in place");
      return other;
    }
    return array(draw(type, length));
  }

  private Region region(Type type, Placement placement, boolean mayBeReadOnly) {
    Format format = Draw.format(random, type, mayBeReadOnly);
    int length = placement.end() + random.nextInt(70);
    Region region = new Region(type, format, values.draw(random, type, length));
    regions.add(region);
    return region;
  }

  private Argument add(Region region, Placement placement, boolean distinct) {
    description.append("\n    ").append(region).append(' ').append(placement);
    Argument argument = new Argument(region, placement, distinct);
    arguments.add(argument);
    return argument;
  }

  private String difference(Object result) {
    if (!result.getClass().isArray()) {
      return "returned the %s %s, not %s".formatted(result.getClass(), result, expectedResult);
    }
    int at = Arrays.mismatch(Dense.of(result).values, Dense.of(expectedResult).values);
    return "returned %s at %d, not %s"
        .formatted(Array.get(result, at), at, Array.get(expectedResult, at));
  }
}
