package io.tilefold.bridge;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;

/**
 * Makes actions for a cleaner that don't keep this library loaded.
 *
 * <p>A cleaner's thread holds its actions, an action its class, and that class its loader with
 * every static field. So an object in such a field would never be cleaned, and its application
 * never be unloaded. These actions are put together from the JDK's classes alone.
 */
final class WeakAction {
  private WeakAction() {}

  /** Returns what runs {@code action} if that is still alive, and else throws. */
  static Runnable of(Runnable action) {
    Thread thread = Thread.currentThread();
    try {
      MethodHandle run = Handles.RUN_REFERENT.bindTo(new WeakReference<>(action));
      // Up to JDK 21, the context's loader would define the class of the result.
      ClassLoader context = thread.getContextClassLoader();
      thread.setContextClassLoader(ClassLoader.getSystemClassLoader());
      try {
        return MethodHandleProxies.asInterfaceInstance(Runnable.class, run);
      } finally {
        thread.setContextClassLoader(context);
      }
    } catch (RuntimeException | Error e) {
      // A security manager may forbid this, and a native image can't define classes.
      return action;
    }
  }

  private static final class Handles {
    static final MethodHandle RUN_REFERENT;

    static {
      MethodHandles.Lookup lookup = MethodHandles.publicLookup();
      try {
        RUN_REFERENT =
            MethodHandles.filterReturnValue(
                lookup
                    .findVirtual(Reference.class, "get", methodType(Object.class))
                    .asType(methodType(Runnable.class, Reference.class)),
                lookup.findVirtual(Runnable.class, "run", methodType(void.class)));
      } catch (ReflectiveOperationException e) {
        throw new LinkageError(e.getMessage(), e);
      }
    }

    private Handles() {}
  }
}
