package io.tilefold.spark;

import static java.lang.Double.POSITIVE_INFINITY;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A stream carries its exact totals across a restart, and across an upgrade. */
@Tag("once")
class StreamTest extends OnSpark {
  /** Each batch has two rows for each of the two groups. */
  private static final String ROWS =
      """
      SELECT value % 2 AS k, value,
        array(1e100D, double('inf'), 1D, 1D, -1e100D, 1D, 2D, 1D)[int(value)] AS x FROM ticks
      """;

  /** The folder is what this query's first batch left under commit d1f1321, on Spark 3.5. */
  @Test
  void resumesCheckpointOfTheRelease(@TempDir File checkpoint) throws Exception {
    File released = new File(StreamTest.class.getResource("/released-checkpoint").toURI());
    FileUtils.copyDirectory(released, new File(checkpoint, "totals"));
    assertEquals(
        List.of(
            row(3.0, 0.75, 12.0, row(3.0, null)),
            row(POSITIVE_INFINITY, POSITIVE_INFINITY, 16.0, row(POSITIVE_INFINITY, null))),
        runBatch(
            checkpoint,
            "exact_sum(x), exact_avg(x), exact_sum(value), exact_vector_sum(array(x, NULL))"));
  }

  @Test
  @Tag("large")
  void resumesVariancesAndDecimals(@TempDir File checkpoint) throws Exception {
    String calls =
        "exact_variance(4e12D + value), exact_sum(value * 0.1), exact_vector_sum(array(value *"
            + " 0.1))";
    assertEquals(
        List.of(row(2.0, 0.2, row(0.2)), row(2.0, 0.4, row(0.4))), runBatch(checkpoint, calls));
    assertEquals(
        List.of(row(20.0 / 3, 1.2, row(1.2)), row(20.0 / 3, 1.6, row(1.6))),
        runBatch(checkpoint, calls));
  }

  /** Starts the stream for one batch, and returns its totals so far. */
  @SuppressWarnings("deprecation") // No other trigger stops after exactly one batch.
  List<List<Object>> runBatch(File checkpoint, String calls)
      throws StreamingQueryException, TimeoutException {
    spark.conf().set("spark.sql.shuffle.partitions", 1);
    spark.conf().set("spark.sql.streaming.checkpointLocation", checkpoint.toString());
    spark
        .readStream()
        .format("rate-micro-batch")
        .option("rowsPerBatch", 4)
        .load()
        .createOrReplaceTempView("ticks");
    spark
        .sql("SELECT k, " + calls + " FROM (" + ROWS + ") GROUP BY k")
        .writeStream()
        .format("memory")
        .queryName("totals")
        .outputMode("complete")
        .trigger(Trigger.Once())
        .start()
        .awaitTermination();
    return collect(spark.table("totals").orderBy("k").drop("k"));
  }
}
