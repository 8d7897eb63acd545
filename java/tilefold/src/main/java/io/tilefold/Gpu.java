package io.tilefold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.ElementType;
import io.tilefold.bridge.Library;
import io.tilefold.bridge.NativeHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * An OpenCL device, on which sums, scans, scatter and compaction give the bits that they give on
 * the CPU.
 *
 * <pre>{@code
 * try (Gpu gpu = Gpu.open();
 *     GpuArray values = gpu.upload(View.of(floats))) {
 *   gpu.scan(Op.SUM, Scan.Mode.INCLUSIVE, values, values);
 *   float peak = gpu.whole(Op.MAX, values).floatValue();
 * }
 * }</pre>
 *
 * <p>Uploading an array takes longer than summing it on the CPU, so a device pays only for data
 * that stays there over many calls. The first use of an operation on a type compiles its kernels.
 *
 * <p>Any number of threads may use one device; their calls take turns. A call returns when its
 * result is complete. An output may also be an input, and then gets the result of reading every
 * input first. Where values are combined, the output may have a wider type, as in {@link Reduce}.
 *
 * <p>Besides the exceptions that it names, each operation throws these, and has then changed no
 * array:
 *
 * <ul>
 *   <li>{@link IllegalArgumentException} if types or lengths don't fit, or an array belongs to
 *       another {@code Gpu}
 *   <li>{@link IllegalStateException} if the device, an array or a plan is closed
 *   <li>{@link UnsupportedOperationException} if the device lacks the type, or subnormals in it
 *   <li>{@link OutOfMemoryError} if the device has no room
 * </ul>
 */
public final class Gpu implements AutoCloseable {
  private final String name;
  private final NativeHandle handle;

  /** The copy of each plan on this device, which goes when its plan or the device does. */
  private final Map<NativeHandle, NativeHandle> planCopies = new WeakHashMap<>();

  private Gpu(int device) {
    handle = new NativeHandle("device", GpuNative.open(device));
    name = nameOf(device);
  }

  /** Returns the names of the devices of all platforms. It is empty where there is no OpenCL. */
  public static List<String> devices() {
    Library.require();
    List<String> names = new ArrayList<>();
    for (int device = 0; device < GpuNative.deviceCount(); device++) {
      names.add(nameOf(device));
    }
    return List.copyOf(names);
  }

  /**
   * Opens the first GPU of any platform, or another device if there is none.
   *
   * @throws UnsupportedOperationException if there is no device; the message says what to install
   */
  public static Gpu open() {
    Library.require();
    return new Gpu(GpuNative.preferredDevice());
  }

  /**
   * Opens the device with that index in {@link #devices}.
   *
   * @throws IndexOutOfBoundsException if there is no such device
   */
  public static Gpu open(int device) {
    Library.require();
    return new Gpu(device);
  }

  /** Copies the elements of a view to a new array on the device, in row-major order. */
  public GpuArray upload(View values) {
    requireNonNull(values, "values is null");
    GpuArray array = newArray(values.type(), values.size());
    try {
      array.upload(values);
      return array;
    } catch (RuntimeException | Error e) {
      array.close();
      throw e;
    }
  }

  /**
   * Returns a new array of zeros.
   *
   * @param elementType {@code float.class} and so on
   * @param length from 0 to 2<sup>35</sup>
   */
  public GpuArray allocate(Class<?> elementType, long length) {
    return newArray(ElementType.of(elementType), length);
  }

  /** Reduces all elements to one number, of the type and bits that {@link Reduce#whole} gives. */
  public Number whole(Op op, GpuArray in) {
    try (GpuCall call = call()) {
      long array = call.use(in, "in");
      ElementType type = in.type().ofWhole(op == Op.MEAN);
      return type.box(GpuNative.whole(call.gpu, Op.tag(op), type.tag(), array));
    }
  }

  /**
   * Computes the strided sums of {@link Reduce#partials}.
   *
   * @param factor how many elements go into each sum; it divides the length of {@code in}
   * @param pack how many of them are adjacent; it divides {@code factor}
   * @param out has {@code in.length() / factor} elements
   */
  public void partials(GpuArray in, int factor, int pack, GpuArray out) {
    try (GpuCall call = call()) {
      GpuNative.partials(call.gpu, call.use(in, "in"), factor, pack, call.use(out, "out"));
    }
  }

  /**
   * Writes the running results of {@link Scan#along}.
   *
   * @param op any but {@link Op#MEAN}
   * @param out as long as {@code in}. If it is {@code in}, nothing is copied
   */
  public void scan(Op op, Scan.Mode mode, GpuArray in, GpuArray out) {
    try (GpuCall call = call()) {
      GpuNative.scan(
          call.gpu, Op.tag(op), Scan.Mode.tag(mode), call.use(in, "in"), call.use(out, "out"));
    }
  }

  /**
   * Combines the value of each edge into what {@code out} holds, as {@link ScatterPlan#into} does.
   *
   * <p>The first call with a plan copies its edges to the device. They stay there until the plan or
   * the device is closed.
   *
   * @param op any but {@link Op#MEAN}
   * @param values has the plan's {@code inSize} elements
   * @param out has the plan's {@code outSize} elements
   */
  public void scatter(Op op, ScatterPlan plan, GpuArray values, GpuArray out) {
    requireNonNull(plan, "plan is null");
    try (GpuCall call = call()) {
      int tag = Op.tag(op);
      long source = call.use(values, "values");
      long target = call.use(out, "out");
      long edges = call.use(copyOf(plan.handle(), call));
      GpuNative.scatter(call.gpu, tag, edges, source, target);
    }
  }

  /**
   * Writes one stream after another to {@code out}, without their infinite elements, and fills the
   * rest of {@code out} with positive infinity. All hold floats, or all doubles.
   *
   * @return how many elements stayed
   * @throws IndexOutOfBoundsException if {@code out} is too short for them
   */
  public long dropInfinite(GpuArray[] streams, GpuArray out) {
    try (GpuCall call = call()) {
      return GpuNative.dropInfinite(call.gpu, call.useStreams(streams), call.use(out, "out"));
    }
  }

  /**
   * Writes element {@code i} of {@code in} to {@code out}, {@code counts[i]} times. The rest of
   * {@code out} is untouched.
   *
   * @param counts ints or longs, one for each element, and none negative
   * @return how many elements were written
   * @throws IndexOutOfBoundsException if {@code out} is too short for them
   */
  public long repeat(GpuArray in, GpuArray counts, GpuArray out) {
    try (GpuCall call = call()) {
      return GpuNative.repeat(
          call.gpu, call.use(in, "in"), call.use(counts, "counts"), call.use(out, "out"));
    }
  }

  /**
   * Writes element {@code p / k} of stream {@code p % k} to {@code out[p]}, for {@code k} streams
   * of one length and type. The rest of {@code out} is untouched.
   *
   * @return how many elements were written
   * @throws IndexOutOfBoundsException if {@code out} is too short for them
   */
  public long interleave(GpuArray[] streams, GpuArray out) {
    try (GpuCall call = call()) {
      return GpuNative.interleave(call.gpu, call.useStreams(streams), call.use(out, "out"));
    }
  }

  /**
   * Frees the device and all that is on it, as soon as the calls now running have finished. Closing
   * twice is harmless.
   */
  @Override
  public void close() {
    handle.close();
  }

  /** Returns the device's name, as {@link #devices} lists it. */
  @Override
  public String toString() {
    return name;
  }

  GpuCall call() {
    return new GpuCall(handle);
  }

  /** Has {@code resident} closed with this device, which is at once if that is closed. */
  NativeHandle own(NativeHandle resident) {
    return handle.own(resident);
  }

  /** Returns the copy of {@code plan} on this device, and uploads it if there is none. */
  private NativeHandle copyOf(NativeHandle plan, GpuCall call) {
    long address = call.use(plan);
    synchronized (planCopies) {
      NativeHandle copy = planCopies.get(plan);
      if (copy == null) {
        copy = new NativeHandle("plan or its device", GpuNative.uploadPlan(call.gpu, address));
        planCopies.put(plan, plan.own(own(copy)));
      }
      return copy;
    }
  }

  private GpuArray newArray(ElementType type, long length) {
    try (GpuCall call = call()) {
      return new GpuArray(this, call, type, length);
    }
  }

  private static String nameOf(int device) {
    byte[] name = new byte[GpuNative.deviceName(device, new byte[0])];
    GpuNative.deviceName(device, name);
    return new String(name, UTF_8);
  }
}
