package io.tilefold.bridge;

/** Memory on a {@link Device}. Its views refer to this, so it is not collected before them. */
public final class DeviceArray {
  /** Frees the memory. */
  public final NativeHandle handle;

  final Device device;

  /** The handle's address, which is valid only while a call holds that. */
  final long address;

  DeviceArray(Device device, NativeHandle handle, long address) {
    this.device = device;
    this.handle = handle;
    this.address = address;
  }
}
