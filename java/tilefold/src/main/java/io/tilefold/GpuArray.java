package io.tilefold;

import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.DeviceArray;
import io.tilefold.bridge.ElementType;
import io.tilefold.bridge.NativeHandle;
import io.tilefold.bridge.Stored;
import java.nio.ReadOnlyBufferException;

/**
 * A flat array in the memory of a {@link Gpu}, which makes it with {@link Gpu#upload} or {@link
 * Gpu#allocate}.
 *
 * <p>It holds that memory until it or its device is closed or, failing that, until it is collected.
 * A device that runs out of memory asks for a collection first, which takes time, so close large
 * arrays.
 */
public final class GpuArray implements AutoCloseable {
  private final Gpu gpu;
  private final DeviceArray memory;
  private final View view;

  /** The elements as they are stored, which for a mask is as bytes. */
  private final View stored;

  GpuArray(Gpu gpu, DeviceArray memory, ElementType type, long length) {
    this.gpu = gpu;
    this.memory = memory;
    view = new View(Stored.ofDevice(memory, type, length));
    stored = new View(Stored.ofDevice(memory, type.asNumber(), length));
  }

  /**
   * Returns the elements as a view of one axis, to shape and derive from like any other. Calls on
   * it run on the device: see {@link Gpu} for which do. It keeps the array from being collected.
   */
  public View view() {
    return view;
  }

  /** Returns the number of elements. */
  public long length() {
    return view.size();
  }

  /** Returns {@code float.class} and so on, or {@code boolean.class} for an uploaded mask. */
  public Class<?> elementType() {
    return view.elementType();
  }

  /**
   * Copies the elements to {@code out} in row-major order.
   *
   * @param out a view of any shape, with this array's length and type. A mask may come back as
   *     bytes
   * @throws IllegalArgumentException if {@code out} has another size or type
   * @throws ReadOnlyBufferException if {@code out} is read-only
   * @throws IllegalStateException if the array or its device is closed
   */
  public void download(View out) {
    requireNonNull(out, "out is null");
    View source = out.type() == view.type() ? view : stored;
    checkFits(out, "out", source.type());
    source.reshape(out.shape()).copyTo(out);
  }

  /**
   * Overwrites the elements with those of {@code values}, in row-major order.
   *
   * @param values a view of any shape, with this array's length and type
   * @throws IllegalArgumentException if {@code values} has another size or type
   * @throws IllegalStateException if the array or its device is closed
   */
  public void upload(View values) {
    requireNonNull(values, "values is null");
    checkFits(values, "values", view.type());
    if (values.mayBeAbsent()) {
      throw new IllegalArgumentException(
          "values has a where or a skipNaN in it, but this call needs every element of it:"
              + " use orElse");
    }
    values.copyTo(stored);
  }

  /** Frees the array as soon as the calls now running have finished. Closing twice is harmless. */
  @Override
  public void close() {
    memory.handle.close();
  }

  @Override
  public String toString() {
    return elementType() + "[" + length() + "] on " + gpu;
  }

  NativeHandle handle() {
    return memory.handle;
  }

  private void checkFits(View other, String name, ElementType type) {
    if (other.type() != type) {
      throw new IllegalArgumentException(
          name + " holds " + other.elementType() + ", but must hold " + type);
    }
    if (other.size() != length()) {
      throw new IllegalArgumentException(
          name + " has " + other.size() + " elements, but must have " + length());
    }
  }

  Gpu gpu() {
    return gpu;
  }
}
