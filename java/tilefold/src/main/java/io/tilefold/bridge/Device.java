package io.tilefold.bridge;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.ToLongFunction;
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
    handle = new NativeHandle("device", GpuNative.open(number), 0);
  }

  /**
   * Runs {@code body}, which changes nothing if it fails. If memory runs out, it frees what was
   * forgotten and tries again.
   */
  public long call(ToLongFunction<GpuCall> body) {
    try (GpuCall call = new GpuCall(handle)) {
      try {
        return body.applyAsLong(call);
      } catch (OutOfMemoryError e) {
        NativeHandle.freeForgotten();
        return body.applyAsLong(call);
      }
    }
  }

  /** Makes an array of zeros, which is closed with this device. */
  public DeviceArray allocate(ElementType type, long length) {
    DeviceArray[] array = new DeviceArray[1];
    call(
        call -> {
          long address = GpuNative.allocate(call.gpu, type.tag(), length);
          array[0] =
              new DeviceArray(
                  this,
                  handle.own(new NativeHandle("array", address, length * type.width)),
                  address);
          return 0;
        });
    return array[0];
  }

  /** Returns the copy of {@code plan} on this device, and uploads it if there is none. */
  public NativeHandle copyOf(NativeHandle plan) {
    synchronized (planCopies) {
      call(
          call -> {
            long address = call.use(plan);
            if (!planCopies.containsKey(plan)) {
              NativeHandle copy =
                  new NativeHandle(
                      "plan or its device", GpuNative.uploadPlan(call.gpu, address), 0);
              planCopies.put(plan, plan.own(handle.own(copy)));
            }
            return 0;
          });
      return requireNonNull(planCopies.get(plan));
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
    return requireNonNull(device)
        .call(call -> GpuNative.call(call.gpu, routine.tag(), p, q, hold(call, operands)));
  }

  private static void transfer(@Nullable Operand in, @Nullable Operand out) {
    boolean isUpload = of(in) == null;
    Operand near = requireNonNull(isUpload ? in : out);
    Operand far = requireNonNull(isUpload ? out : in);
    requireNonNull(far.device)
        .call(
            call -> {
              if (isUpload) {
                GpuNative.upload(call.gpu, hold(call, far), near.memory, near.head, near.shape);
              } else {
                GpuNative.download(call.gpu, hold(call, far), near.memory, near.head, near.shape);
              }
              return 0;
            });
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
    if (GpuNative.runs(routine.tag()) == 0) {
      throw new UnsupportedOperationException(
          routine.call + " does not take views on a Gpu: copy them to the host first, with copyTo");
    }
  }
}
