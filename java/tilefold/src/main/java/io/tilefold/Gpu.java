package io.tilefold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.Device;
import io.tilefold.bridge.ElementType;
import io.tilefold.bridge.GpuCall;
import io.tilefold.bridge.GpuNative;
import io.tilefold.bridge.Library;
import java.util.ArrayList;
import java.util.List;

/**
 * An OpenCL device, on which calls give the bits that they give on the CPU.
 *
 * <pre>{@code
 * try (Gpu gpu = Gpu.open();
 *     GpuArray logits = gpu.upload(View.of(floats))) {
 *   View rows = logits.view().reshape(-1, 1000);
 *   Normalize.softmax(rows, 1, rows);
 *   float peak = Reduce.whole(Op.MAX, rows).floatValue();
 * }
 * }</pre>
 *
 * <p>A call runs where its views live. These take {@linkplain GpuArray#view device views}, in any
 * layout and with any derived steps: {@link Reduce#whole}, {@link Reduce#along along}, {@link
 * Reduce#argAlong argAlong} and {@link Reduce#segments segments}, {@link Reduce#matMul matMul} and
 * squared {@link Reduce#distances distances} into floating outputs, {@link Scan#along}, {@link
 * Stats} but for quantiles and histograms, {@link Normalize}, {@link ScatterPlan#into} and {@link
 * View#copyTo}. Any other call throws an {@link UnsupportedOperationException}. Only {@code copyTo}
 * takes a view on the host together with one on a device. The methods of this class work on whole
 * arrays.
 *
 * <p>Uploading an array takes longer than summing it on the CPU, so a device pays only for data
 * that stays there over many calls. The first use of an operation on a type, or on a derived view's
 * steps, compiles its kernels.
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
 *   <li>{@link UnsupportedOperationException} if the device could not give the CPU's bits
 *   <li>{@link OutOfMemoryError} if the device has no room
 * </ul>
 */
public final class Gpu implements AutoCloseable {
  private final String name;
  private final Device device;

  private Gpu(int number) {
    device = new Device(number);
    name = nameOf(number);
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
    return Reduce.whole(op, own(in, "in").view());
  }

  /**
   * Computes the strided sums of {@link Reduce#partials}.
   *
   * @param factor how many elements go into each sum; it divides the length of {@code in}
   * @param pack how many of them are adjacent; it divides {@code factor}
   * @param out has {@code in.length() / factor} elements
   */
  public void partials(GpuArray in, int factor, int pack, GpuArray out) {
    device.call(
        call -> {
          GpuNative.partials(call.gpu, use(call, in, "in"), factor, pack, use(call, out, "out"));
          return 0;
        });
  }

  /**
   * Writes the running results of {@link Scan#along}.
   *
   * @param op any but {@link Op#MEAN}
   * @param out as long as {@code in}. If it is {@code in}, nothing is copied
   */
  public void scan(Op op, Scan.Mode mode, GpuArray in, GpuArray out) {
    if (own(in, "in").length() != own(out, "out").length()) {
      throw new IllegalArgumentException(
          "out has " + out.length() + " elements, and must have " + in.length());
    }
    Scan.along(op, mode, in.view(), 0, out.view());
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
    plan.into(op, own(values, "values").view(), own(out, "out").view());
  }

  /**
   * Writes one stream after another to {@code out}, without their infinite elements, and fills the
   * rest of {@code out} with positive infinity. All hold floats, or all doubles.
   *
   * @return how many elements stayed
   * @throws IndexOutOfBoundsException if {@code out} is too short for them
   */
  public long dropInfinite(GpuArray[] streams, GpuArray out) {
    return device.call(
        call -> GpuNative.dropInfinite(call.gpu, use(call, streams), use(call, out, "out")));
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
    return device.call(
        call ->
            GpuNative.repeat(
                call.gpu, use(call, in, "in"), use(call, counts, "counts"), use(call, out, "out")));
  }

  /**
   * Writes element {@code p / k} of stream {@code p % k} to {@code out[p]}, for {@code k} streams
   * of one length and type. The rest of {@code out} is untouched.
   *
   * @return how many elements were written
   * @throws IndexOutOfBoundsException if {@code out} is too short for them
   */
  public long interleave(GpuArray[] streams, GpuArray out) {
    return device.call(
        call -> GpuNative.interleave(call.gpu, use(call, streams), use(call, out, "out")));
  }

  /**
   * Frees the device and all that is on it, as soon as the calls now running have finished. Closing
   * twice is harmless.
   */
  @Override
  public void close() {
    device.close();
  }

  /** Returns the device's name, as {@link #devices} lists it. */
  @Override
  public String toString() {
    return name;
  }

  private GpuArray newArray(ElementType type, long length) {
    return new GpuArray(this, device.allocate(type, length), type, length);
  }

  /** Checks that the argument {@code name} is an array of this device. */
  private GpuArray own(GpuArray array, String name) {
    if (array == null) {
      throw new NullPointerException(name + " is null");
    }
    if (array.gpu() != this) {
      throw new IllegalArgumentException(name + " belongs to another Gpu");
    }
    return array;
  }

  private long use(GpuCall call, GpuArray array, String name) {
    return call.use(own(array, name).handle());
  }

  private long[] use(GpuCall call, GpuArray[] streams) {
    long[] addresses = new long[requireNonNull(streams, "streams is null").length];
    for (int i = 0; i < addresses.length; i++) {
      addresses[i] = use(call, streams[i], "streams[" + i + "]");
    }
    return addresses;
  }

  private static String nameOf(int device) {
    byte[] name = new byte[GpuNative.deviceName(device, new byte[0])];
    GpuNative.deviceName(device, name);
    return new String(name, UTF_8);
  }
}
