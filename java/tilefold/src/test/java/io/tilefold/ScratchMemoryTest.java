package io.tilefold;

import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.testing.ForkedJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A derived view is never stored, and a call copies only what it reads: ten times the input leaves
 * the peak of memory where it was.
 */
@Tag("once")
@EnabledOnOs(OS.LINUX)
class ScratchMemoryTest {
  private static final int WIDTH = 512;
  private static final int ROWS = 50_000;
  private static final long INPUT_BYTES = (long) Float.BYTES * ROWS * WIDTH;

  @ParameterizedTest
  @ValueSource(strings = {"auto", "pin", "copy"})
  void staysUnderTwoPercentOfTheInput(String access) throws IOException, InterruptedException {
    // The heap is resident from the start, and no compiler adds memory of its own.
    List<String> options =
        List.of(
            "-Xms200m",
            "-Xmx200m",
            "-Xmn20m",
            "-XX:+UseSerialGC",
            "-XX:+AlwaysPreTouch",
            "-Xint",
            "-Dtilefold.threads=2",
            "-Dtilefold.access=" + access);
    String growths = ForkedJvm.run(ForkedJvm.CURRENT_JDK, options, ScratchMemoryTest.class);
    long total = growths.lines().mapToLong(line -> Long.parseLong(line.split(" ", 2)[0])).sum();
    assertTrue(growths.lines().count() > 1 && total < INPUT_BYTES / 50, growths);
  }

  /** Prints by how many bytes each call raises the peak, after all have run on a tenth. */
  public static void main(String[] args) throws IOException {
    View matrix = View.of(new float[ROWS * WIDTH]).reshape(ROWS, WIDTH);
    calls(matrix.range(0, ROWS / 10)).values().forEach(Runnable::run);
    peak();
    for (Map.Entry<String, Runnable> call : calls(matrix).entrySet()) {
      long before = peak();
      call.getValue().run();
      System.out.println((peak() - before) + " " + call.getKey());
    }
  }

  private static Map<String, Runnable> calls(View matrix) {
    int rows = (int) matrix.shape()[0];
    View vector = View.of(new float[WIDTH]);
    View perRow = View.of(new float[rows]);
    View index = View.of(new int[rows]);
    View product = matrix.times(vector);
    View masked = matrix.minus(1).abs().where(matrix.between(0, 1));
    View gathered = matrix.range(0, 10).rows(index).plus(1);
    View oneSegment = View.of(ints(0, rows));
    Map<String, Runnable> calls = new LinkedHashMap<>();
    calls.put("whole", () -> Reduce.whole(Op.MEAN, masked));
    calls.put("along 0", () -> Reduce.along(Op.SUM, product, ints(0), vector));
    calls.put("along 1", () -> Reduce.along(Op.SUM, product, ints(1), perRow));
    calls.put("argAlong", () -> Reduce.argAlong(Op.MAX, masked, 1, View.of(new int[rows])));
    calls.put("segments", () -> Reduce.segments(Op.SUM, gathered, oneSegment, vector));
    calls.put("exact sum", () -> new ExactSum().add(product.skipNaN()));
    calls.put("scatter", () -> Scatter.into(Op.SUM, gathered, index, vector));
    calls.put(
        "copyTo in place", () -> matrix.times(matrix).times(matrix).plus(matrix).copyTo(matrix));
    calls.put("softmax in place", () -> Normalize.softmax(matrix.dividedBy(2), 1, matrix));
    calls.put(
        "scan in place", () -> Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, matrix.abs(), 1, matrix));
    View few = index.range(0, 20);
    calls.put(
        "masked gather within",
        () -> Scatter.into(Op.SUM, matrix.rows(few.where(few.atMost(0))), few, matrix));
    calls.put(
        "plan within",
        () -> {
          try (ScatterPlan plan = ScatterPlan.of(new int[20], new int[20], rows, rows)) {
            plan.into(Op.SUM, matrix, matrix);
          }
        });
    View spread = View.of(new int[2 * rows]);
    calls.put(
        "a segment of a gather",
        () -> Reduce.segments(Op.SUM, matrix.rows(spread), View.of(ints(0, 20)), vector));
    View eightRows = View.of(new float[8 * WIDTH]);
    View first = matrix.range(1, 0, 8);
    View flat = matrix.reshape(-1);
    View bins = View.of(new int[2]);
    calls.put("matMul", () -> Reduce.matMul(product, vector, perRow));
    calls.put("deep matMul", () -> Reduce.matMul(first.abs().transpose(), matrix, eightRows));
    calls.put(
        "distances", () -> Reduce.distances(Metric.SQUARED_EUCLIDEAN, vector, product, perRow));
    GroupBy bySign = GroupBy.of(flat.lessThan(0), 2);
    calls.put("GroupBy", bySign.fold(Stat.VARIANCE, flat.abs(), vector.range(0, 2))::run);
    calls.put("histogram", () -> Stats.histogram(masked, View.of(ints(0, 1, 5)), bins));
    calls.put("sort in place", () -> Sort.along(Sort.Order.ASCENDING, matrix, 1, matrix));
    calls.put("quantiles", () -> Stats.quantiles(new double[] {0.5}, product, ints(1), perRow));
    calls.put("top", () -> Reduce.top(Op.MAX, flat.abs(), View.of(longs(0, flat.size())), bins));
    calls.put("window in place", () -> Rolling.along(Op.MEAN, flat, 0, 100, flat));
    calls.put("linear in place", () -> Scan.linear(Scan.Mode.INCLUSIVE, vector, matrix, 0, matrix));
    return calls;
  }

  static long peak() throws IOException {
    String line =
        Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(text -> text.startsWith("VmHWM:"))
            .findAny()
            .orElseThrow();
    return 1024 * Long.parseLong(line.replaceAll("\\D", ""));
  }
}
