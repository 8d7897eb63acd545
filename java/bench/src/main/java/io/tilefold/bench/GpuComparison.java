package io.tilefold.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tilefold.Compact;
import io.tilefold.Gpu;
import io.tilefold.GpuArray;
import io.tilefold.Normalize;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Scan;
import io.tilefold.ScatterPlan;
import io.tilefold.Stat;
import io.tilefold.Stats;
import io.tilefold.View;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * Times the GPU back end through the Java API, beside the programs in {@code src/cuda}, and checks
 * that what it timed has the CPU's bits.
 *
 * <p>Our times are those of a whole call, on the host's clock. Theirs are the device's alone,
 * except for transfers.
 */
public final class GpuComparison {
  private static final int SIZE = 1 << 28;
  private static final int COLUMNS = 4096;
  private static final int ROWS = SIZE / COLUMNS;
  private static final int NODES = 1 << 20;
  private static final int[][] PRODUCTS = {
    {4096, 4096, 4096}, {1024, 1024, 1024}, {128, 768, 3072}, {16, 4096, 4096}, {1, 4096, 4096}
  };
  private static final int WARM_UPS = 5;
  private static final int RUNS = 31;

  private final Gpu gpu;
  private final Map<String, Double> baselines;
  private final float[] values = Inputs.floats(SIZE);

  private GpuComparison(Gpu gpu, Map<String, Double> baselines) {
    this.gpu = gpu;
    this.baselines = baselines;
  }

  /** Takes the paths of any of the compiled {@code baselines.cu} and {@code torch_baselines.py}. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Map<String, Double> baselines = new HashMap<>();
    for (String program : args) {
      baselines.putAll(runBaselines(program));
    }
    try (Gpu gpu = Gpu.open()) {
      System.out.println("# tilefold on " + gpu);
      GpuComparison comparison = new GpuComparison(gpu, baselines);
      comparison.besideCuda();
      comparison.besidePyTorch();
      comparison.products();
      comparison.besideTheCpu();
    }
  }

  private static Map<String, Double> runBaselines(String program)
      throws IOException, InterruptedException {
    Process process = new ProcessBuilder(program).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException(program + " failed:\n" + output);
    }
    Map<String, Double> times = new HashMap<>();
    for (String line : output.lines().toList()) {
      if (line.startsWith("#")) {
        System.out.println(line);
      } else {
        int space = line.lastIndexOf(' ');
        times.put(line.substring(0, space), Double.valueOf(line.substring(space + 1)));
      }
    }
    return times;
  }

  private void besideCuda() {
    System.out.println("\n| 2^28 floats or edges | tilefold, ms | CUDA, ms | ratio |");
    System.out.println("| --- | --- | --- | --- |");
    float[] expected = new float[SIZE];
    try (GpuArray in = gpu.upload(View.of(values));
        GpuArray out = gpu.allocate(float.class, SIZE)) {
      compare("sum", () -> gpu.whole(Op.SUM, in));
      require(gpu.whole(Op.SUM, in).equals(Reduce.sum(values)), "sum");

      compare("scan", () -> gpu.scan(Op.SUM, Scan.Mode.INCLUSIVE, in, out));
      Scan.inclusive(values, expected);
      requireHolds(expected, out, "scan");

      for (int i = 0; i < SIZE; i++) {
        expected[i] = values[i] < 0.5f ? values[i] : Float.POSITIVE_INFINITY;
      }
      in.upload(View.of(expected));
      compare("dropInfinite", () -> gpu.dropInfinite(new GpuArray[] {in}, out));
      Compact.dropInfinite(expected, expected);
      requireHolds(expected, out, "dropInfinite");
    }
    scatter();
  }

  private void scatter() {
    View nodes = View.of(values).range(0, NODES);
    float[] expected = new float[NODES];
    try (ScatterPlan plan =
            ScatterPlan.of(Inputs.sources(SIZE, NODES), Inputs.targets(SIZE, NODES), NODES, NODES);
        GpuArray in = gpu.upload(nodes);
        GpuArray out = gpu.allocate(float.class, NODES)) {
      gpu.scatter(Op.SUM, plan, in, out);
      plan.into(Op.SUM, nodes, View.of(expected));
      requireHolds(expected, out, "scatter");
      compare("scatter", () -> gpu.scatter(Op.SUM, plan, in, out));
    }
  }

  private void besidePyTorch() {
    System.out.println("\n| 65,536 × 4,096 floats | tilefold, ms | PyTorch, ms | ratio |");
    System.out.println("| --- | --- | --- | --- |");
    int[] down = {0};
    int[] along = {1};
    try (GpuArray in = gpu.upload(View.of(values))) {
      View matrix = in.view().reshape(ROWS, COLUMNS);
      onMatrix("sum of columns", matrix, COLUMNS, (x, out) -> Reduce.along(Op.SUM, x, down, out));
      onMatrix("sum of rows", matrix, ROWS, (x, out) -> Reduce.along(Op.SUM, x, along, out));
      try (GpuArray out = gpu.allocate(int.class, ROWS)) {
        compare("argMax of rows", () -> Reduce.argAlong(Op.MAX, matrix, 1, out.view()));
        int[] expected = new int[ROWS];
        int[] actual = new int[ROWS];
        Reduce.argAlong(Op.MAX, View.of(values).reshape(ROWS, COLUMNS), 1, View.of(expected));
        out.download(View.of(actual));
        require(Arrays.equals(expected, actual), "argMax");
      }
      try (GpuArray other = gpu.upload(View.of(values))) {
        View products = in.view().times(other.view());
        compare("dot", () -> Reduce.whole(Op.SUM, products));
        require(Reduce.whole(Op.SUM, products).equals(Reduce.dot(values, values)), "dot");
      }
      onMatrix(
          "variance of rows", matrix, ROWS, (x, out) -> Stats.along(Stat.VARIANCE, x, along, out));
      onMatrix(
          "scan of rows",
          matrix,
          SIZE,
          (x, out) -> Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, x, 1, out));
      onMatrix("softmax", matrix, SIZE, (x, out) -> Normalize.softmax(x, 1, out));
      onMatrix(
          "layerNorm",
          matrix,
          SIZE,
          (x, out) -> Normalize.layerNorm(x, firstRow(x), firstRow(x), 1e-5, out));
      onMatrix("rmsNorm", matrix, SIZE, (x, out) -> Normalize.rmsNorm(x, firstRow(x), 1e-5, out));

      float[] copy = new float[SIZE];
      compare("upload", () -> in.upload(View.of(values)));
      compare("download", () -> in.download(View.of(copy)));
      require(Arrays.equals(values, copy), "a transfer");
    }
  }

  private void products() {
    System.out.println("\n| floats, m × k × n | tilefold, ms | PyTorch without TF32, ms | ratio |");
    System.out.println("| --- | --- | --- | --- |");
    View host = View.of(values).range(0, COLUMNS * COLUMNS);
    for (int[] shape : PRODUCTS) {
      int m = shape[0];
      int k = shape[1];
      int n = shape[2];
      BiConsumer<View, View> product =
          (x, out) ->
              Reduce.matMul(x.range(0, m * k).reshape(m, k), x.range(0, k * n).reshape(k, n), out);
      float[] expected = new float[m * n];
      product.accept(host, View.of(expected));
      try (GpuArray in = gpu.upload(host);
          GpuArray out = gpu.allocate(float.class, expected.length)) {
        String name = "matMul " + m + " x " + k + " x " + n;
        compare(name, () -> product.accept(in.view(), out.view()));
        requireHolds(expected, out, name);
      }
    }
  }

  /** Times a call that writes {@code results} floats. */
  private void onMatrix(String name, View matrix, int results, BiConsumer<View, View> call) {
    float[] expected = new float[results];
    call.accept(View.of(values).reshape(ROWS, COLUMNS), View.of(expected));
    try (GpuArray out = gpu.allocate(float.class, results)) {
      compare(name, () -> call.accept(matrix, out.view()));
      requireHolds(expected, out, name);
    }
  }

  private static View firstRow(View matrix) {
    return matrix.range(0, 1).reshape(-1);
  }

  /** Shows from which length the device wins, and how many calls an upload is worth. */
  private void besideTheCpu() {
    System.out.println(
        "\n| floats, ms | CPU sum | GPU sum | CPU scan | GPU scan | upload | download |");
    System.out.println("| --- | --- | --- | --- | --- | --- | --- |");
    for (int power = 16; power <= 28; power += 4) {
      float[] in = Arrays.copyOf(values, 1 << power);
      float[] out = new float[in.length];
      try (GpuArray source = gpu.upload(View.of(in));
          GpuArray target = gpu.allocate(float.class, in.length)) {
        System.out.printf(
            Locale.ROOT,
            "| 2^%d | %.3f | %.3f | %.3f | %.3f | %.3f | %.3f |%n",
            power,
            milliseconds(() -> Reduce.sum(in)),
            milliseconds(() -> gpu.whole(Op.SUM, source)),
            milliseconds(() -> Scan.inclusive(in, out)),
            milliseconds(() -> gpu.scan(Op.SUM, Scan.Mode.INCLUSIVE, source, target)),
            milliseconds(() -> source.upload(View.of(in))),
            milliseconds(() -> target.download(View.of(out))));
      }
    }
  }

  private void compare(String name, Runnable call) {
    double ours = milliseconds(call);
    double theirs = baselines.getOrDefault(name, Double.NaN);
    System.out.printf(
        Locale.ROOT, "| %s | %.3f | %.3f | %.2f |%n", name, ours, theirs, ours / theirs);
  }

  /** Returns the median time of a call. */
  private static double milliseconds(Runnable call) {
    long[] times = new long[WARM_UPS + RUNS];
    for (int run = 0; run < times.length; run++) {
      long start = System.nanoTime();
      call.run();
      times[run] = System.nanoTime() - start;
    }
    Arrays.sort(times, WARM_UPS, times.length);
    return times[WARM_UPS + RUNS / 2] / 1e6;
  }

  private static void requireHolds(float[] expected, GpuArray array, String name) {
    float[] actual = new float[expected.length];
    array.download(View.of(actual));
    require(Arrays.equals(expected, actual), name);
  }

  private static void require(boolean sameBits, String name) {
    if (!sameBits) {
      throw new IllegalStateException(name + " differs from the CPU's");
    }
  }
}
