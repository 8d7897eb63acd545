package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Rules that hold for whole classes of methods, which reflection finds so that none is missed. */
class EveryMethodTest {
  static Stream<Method> methods() {
    return Stream.of(
            View.class,
            Reduce.class,
            Stats.class,
            Normalize.class,
            Scan.class,
            Rolling.class,
            Sort.class,
            GroupBy.class,
            Scatter.class,
            ScatterPlan.class,
            Compact.class)
        .flatMap(facade -> Arrays.stream(facade.getDeclaredMethods()))
        .filter(method -> Modifier.isPublic(method.getModifiers()));
  }

  static Stream<Method> methodsWithAnOutputView() {
    return methods()
        .filter(
            method ->
                method.getParameterCount() > 2
                    || method.getDeclaringClass() == Compact.class
                    || method.getName().equals("copyTo"))
        .filter(method -> method.getParameterTypes()[method.getParameterCount() - 1] == View.class);
  }

  @ParameterizedTest
  @MethodSource("methods")
  void namesANullArgument(Method method) {
    for (int i = 0; i < method.getParameterCount(); i++) {
      if (!method.getParameterTypes()[i].isPrimitive()) {
        Throwable thrown = thrownBy(method, i, null);
        assertInstanceOf(NullPointerException.class, thrown);
        assertEquals(method.getParameters()[i].getName() + " is null", thrown.getMessage());
      }
    }
  }

  @Test
  void namesANullElement() {
    View one = View.of(new float[1]);
    View[] streams = {one, null};
    Class<NullPointerException> type = NullPointerException.class;
    assertRefused(type, () -> Compact.interleave(streams, one), "streams[1] is null");
    assertRefused(type, () -> Compact.dropInfinite(streams, one), "streams[1] is null");
    assertRefused(type, () -> Reduce.sum(new Float[] {1f, null}), "a[1] is null");
    assertRefused(type, () -> Reduce.sum(new Number[] {null}), "a[0] is null");
  }

  @ParameterizedTest
  @MethodSource("methodsWithAnOutputView")
  void refusesAnOutputThatCannotBeWritten(Method method) {
    int out = method.getParameterCount() - 1;
    for (ByteBuffer bytes : List.of(ByteBuffer.allocate(4), ByteBuffer.allocateDirect(4))) {
      View readOnly = View.of(bytes.asReadOnlyBuffer(), int.class, BIG_ENDIAN);
      assertInstanceOf(ReadOnlyBufferException.class, thrownBy(method, out, readOnly));
    }
    View one = View.of(new int[1]);
    for (View input : List.of(one.asUnsigned(), one.abs())) {
      Throwable thrown =
          assertInstanceOf(IllegalArgumentException.class, thrownBy(method, out, input));
      assertTrue(thrown.getMessage().endsWith("can only be an input"), thrown.getMessage());
    }
    for (View mask : List.of(View.of(new boolean[0]), View.ofBits(new byte[1], 0, 0))) {
      Throwable thrown =
          assertInstanceOf(IllegalArgumentException.class, thrownBy(method, out, mask));
      assertTrue(thrown.getMessage().contains(" is a mask"), thrown.getMessage());
    }
  }

  @Test
  void typedCallsAllocateNothing() {
    float[] a = new float[100];
    int[] ids = new int[100];
    int[] offsets = new int[101];
    boolean[] keep = new boolean[100];
    Runnable calls =
        () -> {
          a[0] = Reduce.sum(a) + Reduce.sum(a, 1, 50) + Reduce.max(a) + (float) Reduce.wideSum(a);
          ids[0] = Reduce.argMin(a) + Compact.filter(a, keep, a) + Compact.indices(keep, ids);
          Scan.inclusive(a, a);
          Compact.dropInfinite(a, a);
          Scatter.events(keep, offsets, ids, 1f, a);
        };
    calls.run();
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadAllocatedBytes();
    int rounds = 10_000;
    for (int i = 0; i < rounds; i++) {
      calls.run();
    }
    long bytes = threads.getCurrentThreadAllocatedBytes() - before;
    assertTrue(bytes < rounds, bytes + " bytes");
  }

  /** Calls the method with harmless arguments, but for the one at {@code position}. */
  private static Throwable thrownBy(Method method, int position, Object argument) {
    Object[] arguments =
        Arrays.stream(method.getParameters()).map(EveryMethodTest::sample).toArray();
    arguments[position] = argument;
    try (ScatterPlan plan = ScatterPlan.of(new int[0], new int[0], 0, 0)) {
      Class<?> facade = method.getDeclaringClass();
      Object receiver = facade == View.class || facade == GroupBy.class ? sample(facade) : plan;
      return assertThrows(InvocationTargetException.class, () -> method.invoke(receiver, arguments))
          .getCause();
    }
  }

  private static Object sample(Parameter parameter) {
    boolean isMask = parameter.getType() == View.class && parameter.getName().equals("keep");
    return isMask ? View.of(new boolean[0]) : sample(parameter.getType());
  }

  private static Object sample(Class<?> type) {
    if (type.isPrimitive()) {
      return 0;
    }
    if (type.isArray()) {
      return Array.newInstance(type.componentType(), 0);
    }
    if (type.isEnum()) {
      return type.getEnumConstants()[0];
    }
    if (type == View.class) {
      return View.of(new int[0]);
    }
    if (type == GroupBy.class) {
      return GroupBy.of(View.of(new int[0]), 0);
    }
    if (type == ByteOrder.class) {
      return BIG_ENDIAN;
    }
    return type == Class.class ? int.class : ByteBuffer.allocate(0);
  }
}
