package io.tilefold.bridge;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An open OpenCL device, as the place of some views. {@link Bridge} sends their calls here.
 *
 * <p>Such views always cross in the general form, and a call joins their {@link Description}s into
 * one program. A start in it is the address of an array, which the call holds meanwhile.
 */
public final class Device {
  private final NativeHandle handle;

  /** The copy of each plan on this device, which goes when its plan or the device does. */
  private final Map<NativeHandle, NativeHandle> planCopies = new WeakHashMap<>();

  /** Opens the device with that number. */
  public Device(int number) {
    handle = new NativeHandle("device", GpuNative.open(number));
  }

  /** Starts a call. */
  public GpuCall call() {
    return new GpuCall(handle);
  }

  /** Makes an array of zeros, which is closed with this device. */
  public DeviceArray allocate(ElementType type, long length) {
    try (GpuCall call = call()) {
      long address = GpuNative.allocate(call.gpu, type.tag(), length);
      return new DeviceArray(this, handle.own(new NativeHandle("array", address)), address);
    }
  }

  /** Returns the copy of {@code plan} on this device, and uploads it if there is none. */
  public NativeHandle copyOf(NativeHandle plan) {
    try (GpuCall call = call()) {
      long address = call.use(plan);
      synchronized (planCopies) {
        NativeHandle copy = planCopies.get(plan);
        if (copy == null) {
          copy = new NativeHandle("plan or its device", GpuNative.uploadPlan(call.gpu, address));
          planCopies.put(plan, plan.own(handle.own(copy)));
        }
        return copy;
      }
    }
  }

  /** Frees the device and all that is on it, as soon as the calls now running have finished. */
  public void close() {
    handle.close();
  }

  /** Returns where an operand of {@link Bridge#call} is: null stands for the host. */
  static @Nullable Device of(@Nullable Object operand) {
    return operand instanceof Operand ? ((Operand) operand).device : null;
  }

  /** Refuses the views of {@code what} unless both places are the same. */
  static void checkSame(@Nullable Device a, @Nullable Device b, String what) {
    if (a != b) {
      String places = a == null || b == null ? "the host and a Gpu" : "one Gpu and another Gpu";
      throw new IllegalArgumentException(
          what + " has views from two places, " + places + ": copyTo moves data through the host");
    }
  }

  /** As {@link Bridge#call}, where at least one of the operands is on a device. */
  static long run(Routine routine, long p, long q, @Nullable Object... operands) {
    checkRuns(routine);
    Device device = of(operands[0]);
    if (routine == Routine.COPY && (device == null || of(operands[1]) == null)) {
      transfer((Operand) operands[0], (Operand) operands[1]);
      return 0;
    }
    for (Object operand : operands) {
      if (operand != null) {
        checkSame(device, of(operand), "the call");
      }
    }
    try (GpuCall call = requireNonNull(device).call()) {
      return GpuNative.call(call.gpu, routine.tag(), p, q, hold(call, operands));
    }
  }

  private static void transfer(@Nullable Operand in, @Nullable Operand out) {
    boolean isUpload = of(in) == null;
    Operand near = requireNonNull(isUpload ? in : out);
    Operand far = requireNonNull(isUpload ? out : in);
    try (GpuCall call = requireNonNull(far.device).call()) {
      if (isUpload) {
        GpuNative.upload(call.gpu, hold(call, far), near.memory, near.head, near.shape);
      } else {
        GpuNative.download(call.gpu, hold(call, far), near.memory, near.head, near.shape);
      }
    }
  }

  /** Holds the arrays of those operands that are not null, and returns their joint program. */
  private static long[] hold(GpuCall call, @Nullable Object... operands) {
    long[] program = {};
    for (Object each : operands) {
      if (each != null) {
        Operand operand = (Operand) each;
        Object[] parts = (Object[]) operand.memory;
        for (int i = 1; i < parts.length; i++) {
          call.use(((DeviceArray) parts[i]).handle);
        }
        int start = program.length;
        program = Arrays.copyOf(program, start + (int) operand.shape);
        System.arraycopy(parts[0], 0, program, start, (int) operand.shape);
      }
    }
    return program;
  }

  private static void checkRuns(Routine routine) {
    String call = hostOnlyName(routine);
    if (call != null) {
      throw new UnsupportedOperationException(
          call + " does not take views on a Gpu: copy them to the host first, with copyTo");
    }
  }

  /** Returns the public name of a call that takes views, but none on a device. */
  private static @Nullable String hostOnlyName(Routine routine) {
    switch (routine) {
      case PARTIALS:
        return "Reduce.partials";
      case TOP:
        return "Reduce.top";
      case EXACT_DIGITS:
        return "ExactSum.add";
      case SCAN_SEGMENTS:
        return "Scan.segments";
      case FILTER:
        return "Compact.filter";
      case DROP_INFINITE:
      case DROP_INFINITE_STREAMS:
        return "Compact.dropInfinite";
      case REPEAT:
        return "Compact.repeat";
      case INTERLEAVE:
        return "Compact.interleave";
      case SCATTER_INTO:
        return "Scatter.into";
      case SCATTER_REDUCE:
        return "Scatter.reduce";
      case SCATTER_ARG:
        return "Scatter.arg";
      case GROUP:
        return "Scatter.group";
      case PLAN_REDUCE:
        return "ScatterPlan.reduce";
      default:
        return null;
    }
  }
}
