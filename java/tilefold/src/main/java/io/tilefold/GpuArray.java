package io.tilefold;

import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.ElementType;
import io.tilefold.bridge.NativeHandle;
import io.tilefold.bridge.Operand;
import java.nio.ReadOnlyBufferException;
import java.util.function.ObjLongConsumer;

/**
 * A flat array in the memory of a {@link Gpu}, which makes it with {@link Gpu#upload} or {@link
 * Gpu#allocate}.
 *
 * <p>It holds that memory until it or its device is closed or, failing that, until it is collected.
 * The collector doesn't see device memory running short, so close large arrays.
 */
public final class GpuArray implements AutoCloseable {
  /** Transfers go through native memory in pieces, so no Java array is pinned during a wait. */
  private static final int PIECE_BYTES = 4 << 20;

  private final Gpu gpu;
  private final NativeHandle handle;
  private final ElementType type;
  private final long length;

  GpuArray(Gpu gpu, GpuCall call, ElementType type, long length) {
    this.gpu = gpu;
    this.type = type;
    this.length = length;
    long address = GpuNative.allocate(call.gpu, type.tag(), length);
    handle = gpu.own(new NativeHandle("array", address));
  }

  /** Returns the number of elements. */
  public long length() {
    return length;
  }

  /** Returns {@code float.class} and so on, or {@code boolean.class} for an uploaded mask. */
  public Class<?> elementType() {
    return type.primitive;
  }

  /**
   * Copies the elements to {@code out} in row-major order.
   *
   * @param out a view of any shape, with this array's length and type. A mask comes back as bytes
   * @throws IllegalArgumentException if {@code out} has another size or type
   * @throws ReadOnlyBufferException if {@code out} is read-only
   * @throws IllegalStateException if the array or its device is closed
   */
  public void download(View out) {
    requireNonNull(out, "out is null");
    try (GpuCall call = gpu.call()) {
      long array = call.use(handle);
      checkFits(out, "out", type.asNumber());
      inPieces(
          out,
          (piece, start) -> {
            Operand target = View.output(piece, "out");
            GpuNative.read(
                call.gpu, array, start, piece.size(), target.memory, target.head, target.shape);
          });
    }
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
    try (GpuCall call = gpu.call()) {
      long array = call.use(handle);
      checkFits(values, "values", type);
      if (values.mayBeAbsent()) {
        throw new IllegalArgumentException(
            "values has a where or a skipNaN in it, but this call needs every element of it");
      }
      inPieces(
          values,
          (piece, start) -> {
            Operand source = View.input(piece, "values");
            GpuNative.write(
                call.gpu, array, start, piece.size(), source.memory, source.head, source.shape);
          });
    }
  }

  /** Frees the array as soon as the calls now running have finished. Closing twice is harmless. */
  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return elementType() + "[" + length + "] on " + gpu;
  }

  NativeHandle handle() {
    return handle;
  }

  ElementType type() {
    return type;
  }

  private void checkFits(View view, String name, ElementType viewType) {
    if (view.type() != viewType) {
      throw new IllegalArgumentException(
          name + " holds " + view.elementType() + ", but must hold " + viewType);
    }
    if (view.size() != length) {
      throw new IllegalArgumentException(
          name + " has " + view.size() + " elements, but must have " + length);
    }
  }

  /**
   * Hands over consecutive pieces of a view, each with the index of its first element. A strided or
   * derived view stays whole.
   */
  private void inPieces(View view, ObjLongConsumer<View> transfer) {
    long step = PIECE_BYTES / type.width;
    if (length <= step || !view.isContiguous()) {
      transfer.accept(view, 0);
      return;
    }
    View flat = view.reshape(length);
    for (long start = 0; start < length; start += step) {
      transfer.accept(flat.range(start, Math.min(start + step, length)), start);
    }
  }
}
