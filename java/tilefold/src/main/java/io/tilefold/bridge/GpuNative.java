package io.tilefold.bridge;

/**
 * The entry points of the GPU back end. The caller keeps each handle from being freed while a call
 * uses it, and a {@code program} is as {@link Device} describes.
 */
public final class GpuNative {
  private GpuNative() {}

  /** Returns how many devices there are. */
  public static native int deviceCount();

  /** Fills a {@code byte[]} with the device's name in UTF-8, if it fits, and returns the length. */
  public static native int deviceName(int device, byte[] bytes);

  /** Returns the number of the first GPU, or of another device if there is none. */
  public static native int preferredDevice();

  static native long open(int device);

  static native long allocate(long gpu, int type, long length);

  /** Takes the handle of a plan, and returns that of its copy on the device. */
  static native long uploadPlan(long gpu, long plan);

  /** Returns 1 if a {@link Routine} runs on a device, and else 0. */
  static native int runs(int routine);

  /** Runs a {@link Routine} on the views of a program. */
  static native long call(long gpu, int routine, long p, long q, long[] program);

  /** Copies an {@link Operand} on the host to the view of a program. */
  static native void upload(long gpu, long[] program, Object in, long head, long shape);

  /** Copies the view of a program to an {@link Operand} on the host. */
  static native void download(long gpu, long[] program, Object out, long head, long shape);

  /** Is {@code Gpu.partials}. */
  public static native void partials(long gpu, long in, int factor, int pack, long out);

  /** Is {@code Gpu.dropInfinite}. */
  public static native long dropInfinite(long gpu, long[] streams, long out);

  /** Is {@code Gpu.repeat}. */
  public static native long repeat(long gpu, long in, long counts, long out);

  /** Is {@code Gpu.interleave}. */
  public static native long interleave(long gpu, long[] streams, long out);
}
