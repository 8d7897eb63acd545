package io.tilefold;

import io.tilefold.bridge.NativeHandle;
import java.util.Arrays;

/** Keeps a device, and whatever else one call uses on it, from being freed until the call ends. */
final class GpuCall implements AutoCloseable {
  /** The address of the device. */
  final long gpu;

  private NativeHandle[] held = new NativeHandle[4];
  private int count;

  GpuCall(NativeHandle device) {
    gpu = use(device);
  }

  /** Returns the handle's address, which stays valid until this call is closed. */
  long use(NativeHandle handle) {
    // Grown first, so that running out of memory can't leave a handle acquired and forgotten.
    if (count == held.length) {
      held = Arrays.copyOf(held, 2 * count);
    }
    long address = handle.acquire();
    held[count++] = handle;
    return address;
  }

  /** Returns the array's address. Errors call it {@code name}. */
  long use(GpuArray array, String name) {
    if (array == null) {
      throw new NullPointerException(name + " is null");
    }
    return use(array.handle());
  }

  long[] useStreams(GpuArray[] streams) {
    if (streams == null) {
      throw new NullPointerException("streams is null");
    }
    long[] addresses = new long[streams.length];
    for (int i = 0; i < addresses.length; i++) {
      addresses[i] = use(streams[i], "streams[" + i + "]");
    }
    return addresses;
  }

  @Override
  public void close() {
    while (count > 0) {
      held[--count].release();
    }
  }
}
