package io.tilefold.bridge;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Owns a native object, and frees it once: when it is closed or unreachable, and no call uses it.
 *
 * <pre>{@code
 * long address = handle.acquire();
 * try {
 *   Native.use(address);
 * } finally {
 *   handle.release();
 * }
 * }</pre>
 */
public final class NativeHandle {
  /** The cleaner holds these only weakly. The library frees what is left as it is unloaded. */
  private static final Set<Resource> OPEN = ConcurrentHashMap.newKeySet();

  private static @Nullable Cleaner cleaner;

  private final String name;
  private final Resource resource;
  private final Cleaner.Cleanable cleanable;

  /** What is closed with this. Weak, so that forgotten ones are still collected. */
  private final Set<NativeHandle> dependents = Collections.newSetFromMap(new WeakHashMap<>());

  /**
   * Takes ownership of {@code address}, even if it throws.
   *
   * @param name what errors call the object, such as "plan"
   */
  public NativeHandle(String name, long address) {
    this(name, address, Native::free);
  }

  /** {@code free} runs on any thread, and must not refer to this handle or its owner. */
  NativeHandle(String name, long address, LongConsumer free) {
    this.name = name;
    Resource made = null;
    try {
      made = new Resource(address, free);
      resource = made;
      OPEN.add(made);
      cleanable = cleaner().register(this, WeakAction.of(made));
    } catch (OutOfMemoryError e) {
      if (made != null) {
        OPEN.remove(made);
      }
      free.accept(address);
      throw e;
    }
  }

  /**
   * Returns the address, which stays valid until the matching {@link #release}.
   *
   * @throws IllegalStateException if the handle is closed
   */
  public long acquire() {
    try {
      if (!resource.enter()) {
        throw closed();
      }
      return resource.address;
    } finally {
      Reference.reachabilityFence(this); // Or the cleaner could close it before enter().
    }
  }

  /** Ends one use. */
  public void release() {
    resource.leave();
  }

  /** Refuses new calls, and lets running ones finish. Never waits. Closing twice is harmless. */
  public void close() {
    cleanable.clean();
    synchronized (dependents) {
      for (NativeHandle dependent : dependents) {
        dependent.close();
      }
      dependents.clear();
    }
  }

  /**
   * Has {@code dependent} closed with this handle, and returns it.
   *
   * @throws IllegalStateException if this is closed already, and then so is {@code dependent}
   */
  public NativeHandle own(NativeHandle dependent) {
    synchronized (dependents) {
      if (resource.isClosed()) {
        dependent.close();
        throw closed();
      }
      dependents.add(dependent);
    }
    return dependent;
  }

  private IllegalStateException closed() {
    return new IllegalStateException("the " + name + " is closed");
  }

  // Not in a static initializer, where one failure to start the thread would last for ever.
  private static synchronized Cleaner cleaner() {
    if (cleaner == null) {
      cleaner = Cleaner.create();
    }
    return cleaner;
  }

  /** What outlives the handle. The cleaner runs it at most once, to close it. */
  private static final class Resource implements Runnable {
    private static final int CLOSED = Integer.MIN_VALUE;

    private final long address;
    private final LongConsumer free;

    /** The number of running calls, plus {@link #CLOSED} once closed. */
    private final AtomicInteger state = new AtomicInteger();

    Resource(long address, LongConsumer free) {
      this.address = address;
      this.free = free;
    }

    boolean enter() {
      for (int calls = state.get(); calls >= 0; calls = state.get()) {
        if (state.compareAndSet(calls, calls + 1)) {
          return true;
        }
      }
      return false;
    }

    boolean isClosed() {
      return state.get() < 0;
    }

    void leave() {
      add(-1);
    }

    @Override
    public void run() {
      OPEN.remove(this);
      add(CLOSED);
    }

    private void add(int change) {
      if (state.addAndGet(change) == CLOSED) {
        free.accept(address);
      }
    }
  }
}
