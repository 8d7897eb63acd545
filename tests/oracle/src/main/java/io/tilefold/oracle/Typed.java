package io.tilefold.oracle;

import io.tilefold.View;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;

/** Calls the overload that suits the run-time types of the arguments. */
public final class Typed {
  private Typed() {}

  public static View view(Object array) {
    return (View) call(View.class, "of", array);
  }

  /** Calls a static method. A boxed argument stands for its primitive. */
  public static Object call(Class<?> facade, String method, Object... arguments) {
    return invoke(facade, null, method, arguments);
  }

  public static Object callOn(Object receiver, String method, Object... arguments) {
    return invoke(receiver.getClass(), receiver, method, arguments);
  }

  private static Object invoke(
      Class<?> facade, Object receiver, String method, Object[] arguments) {
    Class<?>[] classes = Arrays.stream(arguments).map(Object::getClass).toArray(Class<?>[]::new);
    Class<?>[] parameters = MethodType.methodType(void.class, classes).unwrap().parameterArray();
    try {
      return facade.getMethod(method, parameters).invoke(receiver, arguments);
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw (RuntimeException) e.getCause();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(method + Arrays.toString(parameters), e);
    }
  }
}
