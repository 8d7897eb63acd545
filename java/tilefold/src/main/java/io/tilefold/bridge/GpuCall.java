package io.tilefold.bridge;

import java.util.Arrays;

/** Keeps a device, and whatever else one call uses on it, from being freed until the call ends. */
public final class GpuCall implements AutoCloseable {
  /** The address of the device. */
  public final long gpu;

  private NativeHandle[] held = new NativeHandle[4];
  private int count;

  GpuCall(NativeHandle device) {
    gpu = use(device);
  }

  /** Returns the handle's address, which stays valid until this call is closed. */
  public long use(NativeHandle handle) {
    // Grown first, so that running out of memory can't leave a handle acquired and forgotten.
    if (count == held.length) {
      held = Arrays.copyOf(held, 2 * count);
    }
    long address = handle.acquire();
    held[count++] = handle;
    return address;
  }

  @Override
  public void close() {
    while (count > 0) {
      held[--count].release();
    }
  }
}
