package io.tilefold;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.tilefold.testing.ForkedJvm;
import io.tilefold.testing.Subprocess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Another library's floating-point mode changes no result, and stays as that library left it. */
class FloatModeTest {
  /** Sets the default mode, flush-to-zero, or rounding up. */
  private static final String OTHER_LIBRARY =
      """
      void Java_io_tilefold_FloatModeTest_setMode(void *env, void *type, int mode) {
      #ifdef __x86_64__
        unsigned modes[] = {0x1f80, 0x9fc0, 0x5f80};
        __asm__ volatile("ldmxcsr %0" : : "m"(modes[mode]));
      #else
        unsigned long modes[] = {0, 1 << 24, 1 << 22};
        __asm__ volatile("msr fpcr, %0" : : "r"(modes[mode]));
      #endif
      }
      """;

  /** 2^-127, which is subnormal. Volatile, so that no compiler does the arithmetic on it. */
  private static volatile float tiny = Float.intBitsToFloat(1 << 22);

  private static native void setMode(int mode);

  @Test
  @Tag("once")
  @EnabledOnOs(
      value = OS.LINUX,
      architectures = {"amd64", "aarch64"})
  void whetherItIsSetBeforeOrAfterTheWorkersStart(@TempDir Path folder) throws Exception {
    String source = Files.writeString(folder.resolve("mode.c"), OTHER_LIBRARY).toString();
    String library = folder.resolve("libmode.so").toString();
    Subprocess.run(List.of("cc", "-shared", "-fPIC", "-o", library, source));
    for (String modes : List.of("1021", "012")) {
      List<String> options = List.of("-Dtilefold.threads=3");
      assertEquals(
          "", ForkedJvm.run(ForkedJvm.CURRENT_JDK, options, Program.class, library, modes));
    }
  }

  /** Takes the other library, and the modes to go through. */
  static final class Program {
    public static void main(String[] args) {
      System.load(args[0]);
      float[] tinies = new float[1 << 22];
      Arrays.fill(tinies, tiny);
      // Rounding to nearest drops each of these beside the 1, and rounding up doesn't.
      float[] crumbs = new float[1 << 22];
      Arrays.fill(crumbs, 0x1p-60f);
      crumbs[0] = 1;
      // The values of each mode are compared with those of a last round in the default one.
      List<float[]> algorithms = new ArrayList<>();
      int usual = javaArithmetic();
      for (int mode : args[1].chars().map(digit -> digit - '0').toArray()) {
        setMode(mode);
        int changed = javaArithmetic();
        float[] found = {
          Reduce.sum(tinies),
          Reduce.exactSum(tinies),
          Reduce.whole(Op.SUM, View.of(tinies).times(1)).floatValue(),
          Scan.inclusive(tinies, new float[tinies.length]),
          Reduce.sum(crumbs),
          Reduce.max(new float[] {0, tiny, 0}),
          Reduce.sum(tinies, 0, 4),
          Reduce.sum(crumbs, 0, 4),
          Reduce.dot(new float[] {tiny, tiny}, new float[] {2, 2}),
          Reduce.whole(Op.SUM, View.of(tinies).range(0, 4)).floatValue(),
          Scan.inclusive(Arrays.copyOf(crumbs, 4), new float[4]),
          scatterFour(tinies)
        };
        algorithms.add(algorithms(tinies));
        algorithms.add(algorithms(crumbs));
        assertEquals(changed, javaArithmetic(), "the caller's mode");
        setMode(0);
        if (mode != 0) {
          assertNotEquals(usual, changed, "the mode has no effect");
        }
        float all = 0x1p-105f;
        float four = 0x1p-125f;
        Fixtures.assertSameBits(
            new float[] {all, all, all, all, 1, tiny, four, 1, four, four, 1, four}, found);
      }
      float[][] expected = {algorithms(tinies), algorithms(crumbs)};
      for (int i = 0; i < algorithms.size(); i++) {
        Fixtures.assertSameBits(expected[i % 2], algorithms.get(i));
      }
    }

    /** Returns the results of calls that are long enough for the workers. */
    private static float[] algorithms(float[] values) {
      int length = 1 << 16;
      View in = View.of(values).range(0, length);
      View rows = in.reshape(64, -1);
      View zeros = View.of(new byte[length]);
      View pair = View.of(new float[] {0, tiny});
      float[] all = new float[6 * length];
      View out = View.of(all).reshape(6, length);
      View few = View.of(all).range(0, length);
      Reduce.matMul(rows, rows.plus(1).transpose(), few.range(0, 4096));
      Reduce.distances(Metric.SQUARED_EUCLIDEAN, rows, rows.negate(), few.range(4096, 8192));
      GroupBy.of(zeros, 1)
          .fold(Op.MEAN, in, few.range(8192, 8193))
          .fold(Stat.DEVIATION, in, few.range(8193, 8194))
          .run();
      Stats.quantiles(new double[] {0.3, 0.99999}, in, new int[] {0}, few.range(8194, 8196));
      int[] places = new int[length];
      Sort.search(Sort.Side.LEFT, pair, in, View.of(places));
      View.of(places).as(float.class).copyTo(out.range(1, 2).reshape(-1));
      Sort.along(Sort.Order.ASCENDING, in, 0, out.range(2, 3).reshape(-1));
      Rolling.along(Op.MEAN, in, 0, 3, out.range(3, 4).reshape(-1));
      Rolling.along(Stat.DEVIATION, in, 0, 3, out.range(4, 5).reshape(-1));
      Scan.linear(Scan.Mode.INCLUSIVE, rows.plus(1), rows, 1, out.range(5, 6).reshape(-1));
      return all;
    }

    private static float scatterFour(float[] values) {
      float[] out = new float[1];
      Scatter.into(Op.SUM, View.of(Arrays.copyOf(values, 4)), View.of(new int[4]), View.of(out));
      return out[0];
    }

    private static int javaArithmetic() {
      return Float.floatToRawIntBits(tiny + tiny) ^ Float.floatToRawIntBits(1 + tiny);
    }
  }
}
