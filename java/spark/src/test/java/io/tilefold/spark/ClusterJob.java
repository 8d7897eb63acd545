package io.tilefold.spark;

import static io.tilefold.spark.TilefoldFunctions.exactSum;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import io.tilefold.Tilefold;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** What the testCluster task hands to spark-submit. It throws if a check fails. */
public final class ClusterJob {
  private static final Truth TOTAL = Ledger.total();

  private ClusterJob() {}

  /** Runs the checks. */
  public static void main(String[] args) throws IOException, TimeoutException {
    try (SparkSession spark =
        SparkSession.builder().config("spark.sql.shuffle.partitions", 4).getOrCreate()) {
      Set<Double> sparkSums = new HashSet<>();
      for (int partitions : new int[] {1, 7, 200}) {
        sparkSums.add(checkSums(Ledger.rows(spark, partitions)));
      }
      sparkSums.add(checkSums(Ledger.rows(spark, 3).orderBy(expr("hash(id)")).repartition(5)));
      require(sparkSums.size() > 1, "Spark's own sum should vary on these rows");
      checkHardValues(spark);
      checkRetry(spark);
      checkExecutors(spark);
      System.out.println("Spark " + spark.version() + ": the cluster gave the exact sums");
    }
  }

  /** Returns Spark's own sum. */
  private static double checkSums(Dataset<Row> rows) {
    Row totals = rows.agg(exactSum(col("x")), expr("exact_avg(x)"), expr("sum(x)")).first();
    requireEqual(TOTAL.sum(), totals.get(0));
    requireEqual(TOTAL.mean(), totals.get(1));
    rows.createOrReplaceTempView("ledger");
    List<Row> groups =
        rows.sparkSession()
            .sql("SELECT account, " + Truth.callsOn("x") + " FROM ledger GROUP BY account")
            .collectAsList();
    requireEqual(Ledger.GROUPS, groups.size());
    for (Row group : groups) {
      requireEqual(Ledger.totalOf(group.getLong(0)).all(), cells(group).subList(1, 5));
    }
    return totals.getDouble(2);
  }

  /** Covers decimals, vectors, {@code DISTINCT} and windows too. */
  private static void checkHardValues(SparkSession spark) {
    spark
        .sql(
            """
            SELECT /*+ REPARTITION(3) */ * FROM VALUES
              (4e12D + 1, 1.7e308D, 4.9e-324D, 0.1), (4e12D + 2, 1.6e308D, 1e-323D, 0.2),
              (4e12D + 6, -1.7e308D, 3e-323D, 0.6) AS t(shifted, huge, tiny, tenths)
            """)
        .createOrReplaceTempView("hard");
    for (String column : spark.table("hard").columns()) {
      List<Row> rows = spark.table("hard").select(column).collectAsList();
      Truth truth = Truth.of(rows.stream().map(row -> row.get(0)));
      String calls = Truth.callsOn(column);
      for (String form :
          List.of(calls, Truth.callsOn("DISTINCT " + column), calls.replace(")", ") OVER ()"))) {
        requireEqual(truth.all(), cells(spark.sql("SELECT " + form + " FROM hard").first()));
      }
      Row vector = spark.sql("SELECT exact_vector_sum(array(" + column + ")) FROM hard").first();
      requireEqual(List.of(truth.sum()), vector.getList(0));
    }
  }

  private static List<Object> cells(Row row) {
    return IntStream.range(0, row.size()).mapToObj(row::get).toList();
  }

  private static void checkRetry(SparkSession spark) throws TimeoutException {
    AtomicInteger failures = new AtomicInteger();
    spark
        .sparkContext()
        .addSparkListener(
            new SparkListener() {
              @Override
              public void onTaskEnd(SparkListenerTaskEnd end) {
                failures.addAndGet(end.taskInfo().failed() ? 1 : 0);
              }
            });
    checkSums(Ledger.rowsThatFailOnce(spark));
    spark.sparkContext().listenerBus().waitUntilEmpty();
    // One in the query without groups, and one in the query with them.
    requireEqual(2, failures.get());
  }

  private static void checkExecutors(SparkSession spark) {
    long driver = ProcessHandle.current().pid();
    MapFunction<Long, Boolean> isSeparateAndNative =
        id -> ProcessHandle.current().pid() != driver && Tilefold.isAvailable();
    Dataset<Boolean> answers = spark.range(0, 8, 1, 8).map(isSeparateAndNative, Encoders.BOOLEAN());
    require(
        !answers.collectAsList().contains(false),
        "each executor should be a JVM of its own, and load the native library from the jar");
  }

  private static void requireEqual(Object expected, Object actual) {
    require(expected.equals(actual), "expected " + expected + " but got " + actual);
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new AssertionError(message);
    }
  }
}
