package io.tilefold;

/**
 * The entry points of the GPU back end. Views travel as {@link io.tilefold.bridge.Operand}
 * describes, and the caller keeps each handle from being freed while a call uses it.
 */
final class GpuNative {
  private GpuNative() {}

  static native int deviceCount();

  /** Fills a {@code byte[]} with the device's name in UTF-8, if it fits, and returns the length. */
  static native int deviceName(int device, byte[] bytes);

  /** Returns the number of the first GPU, or of another device if there is none. */
  static native int preferredDevice();

  static native long open(int device);

  static native long allocate(long gpu, int type, long length);

  /** Copies the elements of a view into the array, from element {@code start} on. */
  static native void write(
      long gpu, long array, long start, long length, Object values, long head, long shape);

  /** Fills a view from the array, from element {@code start} on. */
  static native void read(
      long gpu, long array, long start, long length, Object out, long head, long shape);

  static native long whole(long gpu, int op, int resultType, long in);

  static native void partials(long gpu, long in, int factor, int pack, long out);

  static native void scan(long gpu, int op, int mode, long in, long out);

  /** Takes the handle of a {@link ScatterPlan}, and returns that of its copy on the device. */
  static native long uploadPlan(long gpu, long plan);

  static native void scatter(long gpu, int op, long devicePlan, long values, long out);

  static native long dropInfinite(long gpu, long[] streams, long out);

  static native long repeat(long gpu, long in, long counts, long out);

  static native long interleave(long gpu, long[] streams, long out);
}
