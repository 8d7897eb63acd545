package io.tilefold.stress;

import static io.tilefold.stress.Crowd.require;

import io.tilefold.Compact;
import io.tilefold.ExactSum;
import io.tilefold.GroupBy;
import io.tilefold.Normalize;
import io.tilefold.Reduce;
import io.tilefold.Rolling;
import io.tilefold.Scan;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import io.tilefold.Sort;
import io.tilefold.Stats;
import io.tilefold.View;
import io.tilefold.oracle.Dense;
import io.tilefold.oracle.Draw;
import io.tilefold.oracle.Placement;
import io.tilefold.oracle.Storage;
import io.tilefold.oracle.Type;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ReadOnlyBufferException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/**
 * Calls every computing method with random arguments. A call returns, or it throws one of the
 * documented exceptions and has changed nothing.
 */
final class BadArguments {
  private static final Set<Class<?>> DOCUMENTED =
      Set.of(
          NullPointerException.class,
          IndexOutOfBoundsException.class,
          IllegalArgumentException.class,
          ArithmeticException.class,
          ReadOnlyBufferException.class);

  private static final List<Method> METHODS =
      Stream.of(
              Reduce.class,
              Stats.class,
              Normalize.class,
              GroupBy.class,
              Sort.class,
              Rolling.class,
              Scan.class,
              Scatter.class,
              ScatterPlan.class,
              Compact.class,
              ExactSum.class)
          .flatMap(facade -> Arrays.stream(facade.getDeclaredMethods()))
          .filter(method -> Modifier.isPublic(method.getModifiers()))
          .sorted(Comparator.comparing(Method::toString))
          .toList();

  /** These have far more ways to go wrong than the many overloads on plain arrays. */
  private static final List<Method> VIEW_METHODS =
      METHODS.stream().filter(m -> List.of(m.getParameterTypes()).contains(View.class)).toList();

  private static final List<Long> EXTREMES =
      List.of(-1L, 1L << 31, (1L << 31) - 1, (1L << 32) + 1, Long.MIN_VALUE, Long.MAX_VALUE);

  private static final LongAdder RETURNED = new LongAdder();
  private static final LongAdder REFUSED = new LongAdder();

  private final RandomGenerator random;

  /** Arguments favour one type and length, or nearly all calls would fail the first check. */
  private final Type usualType;

  private final int usualLength;
  private final List<BooleanSupplier> unchanged = new ArrayList<>();

  private BadArguments(RandomGenerator random) {
    this.random = random;
    usualType = Draw.one(random, Type.NUMBERS);
    usualLength = random.nextInt(5);
  }

  public static void main(String[] args) throws InterruptedException {
    new Crowd()
        .add(2, random -> new BadArguments(random).call())
        .runFor(Crowd.seconds(args[0]), () -> RETURNED.sum() >= 3000 && REFUSED.sum() >= 10_000);
    System.out.printf("%,d calls returned, %,d refused cleanly%n", RETURNED.sum(), REFUSED.sum());
  }

  private void call() {
    Method method = Draw.one(random, random.nextInt(4) == 0 ? METHODS : VIEW_METHODS);
    Object[] arguments = Arrays.stream(method.getParameterTypes()).map(this::argument).toArray();
    int[] edges = new int[usualLength];
    try (ScatterPlan plan = ScatterPlan.of(edges, edges, usualLength, usualLength)) {
      if (method.invoke(receiver(method, plan), arguments) instanceof GroupBy folds) {
        folds.run();
      }
      RETURNED.increment();
    } catch (InvocationTargetException | RuntimeException e) {
      Throwable thrown = e instanceof InvocationTargetException ? e.getCause() : e;
      String call = method + " with " + Arrays.deepToString(arguments);
      if (!DOCUMENTED.contains(thrown.getClass())) {
        throw new AssertionError(call, thrown);
      }
      require(
          unchanged.stream().allMatch(BooleanSupplier::getAsBoolean), call + " wrote and threw");
      REFUSED.increment();
    } catch (IllegalAccessException e) {
      throw new LinkageError(method.toString(), e);
    }
  }

  private Object receiver(Method method, ScatterPlan plan) {
    if (method.getDeclaringClass() == GroupBy.class) {
      return GroupBy.of(View.of((int[]) array(Type.INT)), usualLength);
    }
    return method.getDeclaringClass() == ExactSum.class ? new ExactSum() : plan;
  }

  private Object argument(Class<?> parameter) {
    if (parameter == int.class) {
      // Never a huge size, which is a fair request for gigabytes.
      return random.nextInt(20) == 0 ? Integer.MIN_VALUE : random.nextInt(-2, 5);
    }
    if (parameter.isPrimitive()) {
      return Type.of(parameter).box(random.nextLong());
    }
    if (random.nextInt(50) == 0) {
      return null;
    }
    if (parameter.isEnum()) {
      return Draw.one(random, parameter.getEnumConstants());
    }
    if (parameter == View.class) {
      return view();
    }
    if (parameter == View[].class) {
      return Stream.generate(() -> argument(View.class))
          .limit(random.nextInt(4))
          .toArray(View[]::new);
    }
    if (parameter == Number[].class) {
      return Arrays.copyOf(new Number[] {1, 2.0}, length());
    }
    if (parameter == char[].class) {
      return new char[length()];
    }
    return parameter == ExactSum.class ? new ExactSum() : array(Type.of(parameter.componentType()));
  }

  private Object array(Type type) {
    Dense contents = contents(type, length());
    Object array = contents.toArray();
    unchanged.add(() -> Arrays.equals(contents.values, Dense.of(array).values));
    return array;
  }

  private View view() {
    Type type =
        Draw.one(random, List.of(usualType, usualType, Type.INT, Draw.one(random, Type.values())));
    int[] shape = new int[Draw.one(random, List.of(0, 1, 1, 1, 1, 1, 2, 2, 3))];
    Arrays.setAll(shape, axis -> length());
    Placement placement = Placement.random(random, shape, true);
    long[] values = contents(type, placement.end()).values;
    Storage storage = new Storage(Draw.format(random, type, true), type, values);
    unchanged.add(() -> Arrays.equals(values, storage.values()));
    return placement.on(storage.view());
  }

  private int length() {
    return random.nextInt(3) == 0 ? random.nextInt(6) : usualLength;
  }

  /** Returns values that are mostly fit to be indices, offsets or counts. */
  private Dense contents(Type type, int length) {
    return Dense.generate(
        type,
        length,
        i ->
            type.fromLong(
                random.nextInt(12) == 0
                    ? Draw.one(random, EXTREMES)
                    : random.nextInt(usualLength + 1)));
  }
}
