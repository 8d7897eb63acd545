package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tilefold.oracle.Type;
import io.tilefold.testing.Subprocess;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Machines with less than this one has, each made in a JVM of its own through the environment. */
@Tag("once")
@EnabledOnOs(OS.LINUX)
class GpuLimitsTest {
  @TempDir Path folder;

  @Test
  void withoutADriver() throws Exception {
    // Khronos's loader takes drivers from both places.
    run(NoDriver.class, Map.of("OCL_ICD_VENDORS", folder.toString(), "OCL_ICD_FILENAMES", ""));
  }

  @Test
  @Tag("slow")
  void onASmallDevice() throws Exception {
    assumeTrue(pocl() >= 0, "PoCL is not installed");
    run(SmallDevice.class, Map.of("POCL_MEMORY_LIMIT", "1", "POCL_MAX_WORK_GROUP_SIZE", "12"));
  }

  private static int pocl() {
    List<String> devices = Gpu.devices();
    return IntStream.range(0, devices.size())
        .filter(device -> devices.get(device).contains("Portable Computing Language"))
        .findFirst()
        .orElse(-1);
  }

  private static void run(Class<?> main, Map<String, String> environment)
      throws IOException, InterruptedException {
    String classPath = System.getProperty("java.class.path");
    ProcessBuilder builder = new ProcessBuilder(Subprocess.JAVA, "-cp", classPath, main.getName());
    builder.environment().putAll(environment);
    new Subprocess(builder).output();
  }

  static final class NoDriver {
    public static void main(String[] args) {
      assertEquals(List.of(), Gpu.devices());
      assertRefused(UnsupportedOperationException.class, Gpu::open, "Install", "pocl-opencl-icd");
      assertRefused(IndexOutOfBoundsException.class, () -> Gpu.open(0), "device = 0");
      assertEquals(3, Reduce.sum(new int[] {1, 2}));
    }
  }

  /** Has 1 GiB, of which an array may take a quarter, and work-groups of at most 12. */
  static final class SmallDevice {
    private static final long LARGE = 240 << 20;

    public static void main(String[] args) throws InterruptedException {
      try (Gpu gpu = Gpu.open(pocl())) {
        OnGpu.gpu = gpu;
        GpuResultsTest results = new GpuResultsTest();
        results.partials(Type.FLOAT, Type.FLOAT);
        results.scan(Type.FLOAT, Type.FLOAT);
        results.dropInfinite(Type.FLOAT);
        results.scatter(Type.FLOAT, Type.FLOAT);
        results.closeArrays();
        runOutOfMemory(gpu);
      }
    }

    private static void runOutOfMemory(Gpu gpu) throws InterruptedException {
      assertRefused(OutOfMemoryError.class, () -> gpu.allocate(int.class, LARGE), "at most");
      List<GpuArray> arrays = new ArrayList<>();
      for (int i = 0; i < 4; i++) {
        arrays.add(gpu.allocate(float.class, LARGE / 4));
      }
      assertRefused(OutOfMemoryError.class, () -> gpu.allocate(byte.class, LARGE), "are taken");

      // In place, this needs a copy for which there is no room.
      GpuArray first = arrays.get(0);
      GpuArray[] streams = {first};
      assertRefused(OutOfMemoryError.class, () -> gpu.dropInfinite(streams, first), "no room");
      arrays.remove(3).close();
      assertEquals(first.length(), gpu.dropInfinite(streams, first));

      arrays.add(gpu.allocate(byte.class, LARGE));
      arrays.clear();
      assertTrue(fitsOnceCollected(gpu), "forgotten arrays were never freed");
    }

    private static boolean fitsOnceCollected(Gpu gpu) throws InterruptedException {
      for (int attempt = 0; attempt < 600; attempt++) {
        try {
          gpu.allocate(byte.class, LARGE).close();
          return true;
        } catch (OutOfMemoryError stillTaken) {
          System.gc();
          Thread.sleep(100);
        }
      }
      return false;
    }
  }
}
