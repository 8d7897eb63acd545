package io.tilefold.bridge;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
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

  private static final AtomicLong OPEN_BYTES = new AtomicLong();

  /** What was still in use after the last collection that this class asked for. */
  private static volatile long liveBytes;

  private static @Nullable Cleaner cleaner;

  private final String name;
  private final Resource resource;
  private final Cleaner.Cleanable cleanable;

  /**
   * Takes ownership of {@code address}, even if it throws.
   *
   * @param name what errors call the object, such as "plan"
   * @param bytes about how much memory it holds, which the collector can't see
   */
  public NativeHandle(String name, long address, long bytes) {
    this(name, address, bytes, Native::free);
    if (OPEN_BYTES.get() > Math.max(Runtime.getRuntime().maxMemory(), 2 * liveBytes)) {
      freeForgotten();
    }
  }

  /** {@code free} runs on any thread, and must not refer to this handle or its owner. */
  NativeHandle(String name, long address, long bytes, LongConsumer free) {
    this.name = name;
    Resource made = null;
    try {
      made = new Resource(this, address, bytes, free);
      resource = made;
      OPEN.add(made);
      cleanable = cleaner().register(this, WeakAction.of(made));
      OPEN_BYTES.addAndGet(bytes);
    } catch (OutOfMemoryError e) {
      if (made != null) {
        OPEN.remove(made);
      }
      free.accept(address);
      throw e;
    }
  }

  /** Asks for a collection, and frees what it finds unreachable without waiting for the cleaner. */
  static void freeForgotten() {
    System.gc();
    for (Resource resource : OPEN) {
      if (resource.handle.get() == null) {
        resource.run();
      }
    }
    liveBytes = OPEN_BYTES.get();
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
  }

  /**
   * Has {@code dependent} closed with this handle, and returns it.
   *
   * @throws IllegalStateException if this is closed already, and then so is {@code dependent}
   */
  public NativeHandle own(NativeHandle dependent) {
    synchronized (resource.dependents) {
      if (resource.isClosed()) {
        dependent.close();
        throw closed();
      }
      resource.dependents.add(dependent.resource);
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

  /** What outlives the handle. Running it closes it. */
  private static final class Resource implements Runnable {
    private static final int CLOSED = Integer.MIN_VALUE;

    private final WeakReference<NativeHandle> handle;
    private final long address;
    private final long bytes;
    private final LongConsumer free;

    /** The number of running calls, plus {@link #CLOSED} once closed. */
    private final AtomicInteger state = new AtomicInteger();

    /** What is closed with this. Weak, so that those which are closed before it don't pile up. */
    private final Set<Resource> dependents = Collections.newSetFromMap(new WeakHashMap<>());

    Resource(NativeHandle handle, long address, long bytes, LongConsumer free) {
      this.handle = new WeakReference<>(handle);
      this.bytes = bytes;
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
      if (OPEN.remove(this)) {
        OPEN_BYTES.addAndGet(-bytes);
        add(CLOSED);
        synchronized (dependents) {
          dependents.forEach(Resource::run);
          dependents.clear();
        }
      }
    }

    private void add(int change) {
      if (state.addAndGet(change) == CLOSED) {
        free.accept(address);
      }
    }
  }
}
