package io.tilefold.spark.examples;

import io.tilefold.spark.TilefoldFunctions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Times {@code exact_sum} and {@code exact_variance} beside Spark's own functions. */
public final class SparkBenchmark {
  private static final long ROWS = 100_000_000;
  private static final long WARM_UP_ROWS = 2_000_000;
  private static final int MAX_RUNS = 5;

  /** A query is repeated, for its best time, only until it has taken this long. */
  private static final double SECONDS_PER_QUERY = 4;

  private static final List<String> DEFAULT_CASES =
      List.of("generated", "parquet", "1000", "1000000");
  private static final String DECIMAL_SUM = "sum(CAST(x AS DECIMAL(38, 18)))";

  private final SparkSession spark;
  private final Path scratch;

  private SparkBenchmark(SparkSession spark, Path scratch) {
    this.spark = spark;
    this.scratch = scratch;
  }

  /**
   * Prints a table in Markdown.
   *
   * @param args the cases: {@code generated} or {@code parquet} for one sum of rows from that
   *     source, or a number of groups to sum generated rows in
   * @throws IOException if there is no usable temporary folder
   */
  public static void main(String[] args) throws IOException {
    List<String> cases = args.length == 0 ? DEFAULT_CASES : List.of(args);
    for (String name : cases) {
      if (!name.matches("generated|parquet|[1-9][0-9]*")) {
        throw new IllegalArgumentException(
            "\"" + name + "\" is not generated, parquet or a number of groups");
      }
    }
    Path scratch = Files.createTempDirectory("tilefold-spark");
    try (SparkSession spark = LocalSpark.start("SparkBenchmark")) {
      TilefoldFunctions.register(spark);
      System.out.printf(
          "Spark %s, %s rows, %s cores, %s MiB of heap%n%n",
          spark.version(),
          ROWS,
          spark.sparkContext().defaultParallelism(),
          Runtime.getRuntime().maxMemory() >> 20);
      System.out.println(
          "| case | `sum` | `exact_sum` | as decimals | `exact_sum` / `sum` | `variance` |"
              + " `exact_variance` |");
      System.out.println("| --- | --- | --- | --- | --- | --- | --- |");
      cases.forEach(new SparkBenchmark(spark, scratch)::report);
    } finally {
      FileUtils.deleteDirectory(scratch.toFile());
    }
  }

  private void report(String name) {
    boolean grouped = Character.isDigit(name.charAt(0));
    String grouping = grouped ? " GROUP BY id % " + name : "";
    Dataset<Row> warmUp = input(name, WARM_UP_ROWS);
    Dataset<Row> input = input(name, ROWS);
    ToDoubleFunction<String> seconds =
        aggregate -> {
          String query = "SELECT " + aggregate + " FROM input" + grouping;
          time(query, warmUp);
          return bestTime(query, input);
        };
    double plain = seconds.applyAsDouble("sum(x)");
    double exact = seconds.applyAsDouble("exact_sum(x)");
    // The cast takes most of a minute, with groups or without.
    String decimal = grouped ? "" : format(seconds.applyAsDouble(DECIMAL_SUM));
    System.out.printf(
        Locale.ROOT,
        "| %s | %s | %s | %s | %.1f | %s | %s |%n",
        grouped ? name + " groups" : name,
        format(plain),
        format(exact),
        decimal,
        exact / plain,
        format(seconds.applyAsDouble("variance(x)")),
        format(seconds.applyAsDouble("exact_variance(x)")));
  }

  private static String format(double seconds) {
    return String.format(Locale.ROOT, "%.2f s", seconds);
  }

  /** Generating a row costs almost nothing, so that source shows the aggregate's own cost. */
  private Dataset<Row> input(String name, long rows) {
    Dataset<Row> generated = spark.range(rows).selectExpr("id", "(rand(1) - 0.5) * 1000 AS x");
    if (!name.equals("parquet")) {
      return generated;
    }
    String folder = scratch.resolve("rows-" + rows).toString();
    // Random doubles do not compress.
    generated.select("x").write().option("compression", "none").mode("overwrite").parquet(folder);
    return spark.read().parquet(folder);
  }

  private double bestTime(String query, Dataset<Row> input) {
    double best = Double.POSITIVE_INFINITY;
    double spent = 0;
    for (int run = 0; run < MAX_RUNS && spent < SECONDS_PER_QUERY; run++) {
      double seconds = time(query, input);
      best = Math.min(best, seconds);
      spent += seconds;
    }
    return best;
  }

  private double time(String query, Dataset<Row> input) {
    input.createOrReplaceTempView("input");
    long start = System.nanoTime();
    spark.sql(query).write().format("noop").mode("overwrite").save();
    return (System.nanoTime() - start) / 1e9;
  }
}
