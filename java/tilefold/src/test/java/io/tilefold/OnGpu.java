package io.tilefold;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** What the tests of the GPU back end share. They are skipped where there is no OpenCL. */
abstract class OnGpu {
  /** One device for all tests, so that each program is built once. */
  static Gpu gpu;

  final SplittableRandom random = new SplittableRandom(9);
  private final List<GpuArray> uploaded = new ArrayList<>();

  @BeforeEach
  void openDevice() {
    assumeFalse(Gpu.devices().isEmpty(), "there is no OpenCL device");
    if (gpu == null) {
      gpu = Gpu.open();
      System.out.println("Testing on " + gpu);
    }
  }

  @AfterEach
  void closeArrays() {
    uploaded.forEach(GpuArray::close);
    uploaded.clear();
  }

  /** Returns a primitive array of random values. */
  Object draw(Values kind, Type type, int length) {
    return Dense.flat(type, kind.draw(random, type, length)).toArray();
  }

  /** Uploads a primitive array, until the test ends. */
  GpuArray upload(Object array) {
    GpuArray copy = gpu.upload(view(array));
    uploaded.add(copy);
    return copy;
  }

  /** Returns a copy of a view on the device, in its shape, until the test ends. */
  View place(View view) {
    GpuArray copy = gpu.upload(view);
    uploaded.add(copy);
    return copy.view().reshape(view.shape());
  }

  /** Returns whether the device compiles too slowly for many types and steps. */
  static boolean isPocl() {
    return gpu.toString().contains("Portable Computing Language");
  }

  /** Compares bits, but for a NaN's payload. */
  static void assertHolds(Object expected, GpuArray array, String what) {
    Object actual = Type.of(array.elementType()).newArray((int) array.length());
    array.download(view(actual));
    assertArrayEquals(Dense.of(expected).values, Dense.of(actual).values, what);
  }

  static View view(Object array) {
    return switch (Type.of(array.getClass().componentType())) {
      case BYTE -> View.of((byte[]) array);
      case SHORT -> View.of((short[]) array);
      case INT -> View.of((int[]) array);
      case LONG -> View.of((long[]) array);
      case FLOAT -> View.of((float[]) array);
      case DOUBLE -> View.of((double[]) array);
      case BOOLEAN -> View.of((boolean[]) array);
    };
  }
}
