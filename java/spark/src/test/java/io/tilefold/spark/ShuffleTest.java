package io.tilefold.spark;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.Option;

/** A task shuffles one row for each group, whatever the columns and their magnitudes. */
@Tag("once")
class ShuffleTest extends OnSpark {
  private static final int PARTITIONS = 2;
  private static final int ROWS = 400;

  private final List<Row> table = new ArrayList<>();

  ShuffleTest() {
    spark.conf().set("spark.sql.adaptive.enabled", false);
    spark.conf().set("spark.sql.leafNodeDefaultParallelism", PARTITIONS);
  }

  /** So many columns run faster unfused, but Spark's own sum needs them fused. */
  @ParameterizedTest
  @CsvSource({"8, count, true", "20, count, false", "20, sum, true"})
  void columnsThatAreLargeOrNull(int columns, String beside, boolean fused) {
    fillTable(columns, 2, random -> 1.7e12 + random.nextDouble(1e9));
    String calls = forEach(columns, "exact_avg(c%s)") + ", " + beside + "(k)";
    assertOneRowPerGroup("SELECT " + calls + " FROM t GROUP BY k", fused, Truth::mean);
  }

  @ParameterizedTest
  @CsvSource({"2, GROUP BY k", "1, ''"})
  void columnsOfEveryMagnitude(int groups, String grouping) {
    fillTable(2, groups, ShuffleTest::ofAnyMagnitude);
    String query = "SELECT exact_variance(c0), exact_variance(c1) FROM t " + grouping;
    assertOneRowPerGroup(query, true, Truth::variance);
  }

  /** Each task has more groups of far-apart values than it keeps in memory, in both steps. */
  @Test
  void groupsThatGoToDisk() throws TimeoutException {
    int groups = 20_000;
    spark.conf().set("spark.sql.shuffle.partitions", 1);
    Dataset<Row> query =
        spark.sql(
            """
            SELECT count_if(s = 2 * k AND a = k / 3 AND v = array(2D * k) AND own = 6 * k) FROM (
              SELECT k, exact_sum(x) AS s, exact_avg(x) AS a, exact_vector_sum(array(x)) AS v,
                sum(k) AS own
              FROM (
                SELECT id %% %1$s AS k, array(1e100D, id %% %1$s, -1e100D)[int(id DIV %1$s %% 3)] AS x
                FROM range(6 * %1$s))
              GROUP BY k)
            """
                .formatted(groups));
    AtomicLong tasksThatSpilled = new AtomicLong();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd end) {
            tasksThatSpilled.addAndGet(Long.signum(end.taskMetrics().diskBytesSpilled()));
          }
        };
    spark.sparkContext().listenerBus().waitUntilEmpty();
    spark.sparkContext().addSparkListener(listener);
    assertEquals(List.of(row((long) groups)), collect(query));
    spark.sparkContext().listenerBus().waitUntilEmpty();
    spark.sparkContext().removeSparkListener(listener);
    assertEquals(PARTITIONS + 1, tasksThatSpilled.get());
    assertEquals(PARTITIONS * groups, shuffledRows(query));
  }

  /** Half of the values are null. The last column is the group. */
  private void fillTable(int columns, int groups, ToDoubleFunction<SplittableRandom> value) {
    SplittableRandom random = new SplittableRandom(1);
    for (int i = 0; i < ROWS; i++) {
      Object[] cells = new Object[columns + 1];
      for (int c = 0; c < columns; c++) {
        cells[c] = random.nextBoolean() ? null : value.applyAsDouble(random);
      }
      cells[columns] = i % groups;
      table.add(RowFactory.create(cells));
    }
    spark
        .createDataFrame(table, StructType.fromDDL(forEach(columns, "c%s DOUBLE") + ", k INT"))
        .createOrReplaceTempView("t");
  }

  /** The query starts with one result for each column of the table. */
  private void assertOneRowPerGroup(String text, boolean fused, Function<Truth, Double> result) {
    int columns = table.get(0).size() - 1;
    Set<List<?>> expected = new HashSet<>();
    for (List<Row> group : table.stream().collect(groupingBy(row -> row.get(columns))).values()) {
      expected.add(
          IntStream.range(0, columns)
              .mapToObj(c -> result.apply(Truth.of(group.stream().map(row -> row.get(c)))))
              .toList());
    }
    Dataset<Row> query = spark.sql(text);
    assertEquals(
        expected, collect(query).stream().map(cells -> cells.subList(0, columns)).collect(toSet()));
    assertEquals(PARTITIONS * expected.size(), shuffledRows(query));
    assertEquals(fused, isFused(query));
  }

  /** Stops short of the magnitudes whose variance is infinite. */
  private static double ofAnyMagnitude(SplittableRandom random) {
    return Math.scalb(random.nextDouble() - 0.5, random.nextInt(-1074, 500));
  }

  private static String forEach(int columns, String format) {
    return IntStream.range(0, columns).mapToObj(format::formatted).collect(joining(", "));
  }

  /** Counts the rows of the first shuffle, which is the last in the plan. */
  private static long shuffledRows(Dataset<Row> query) {
    long rows = -1;
    for (SparkPlan step = query.queryExecution().executedPlan(); ; ) {
      Option<SparkPlan> shuffle = step.find(ShuffleExchangeExec.class::isInstance);
      if (shuffle.isEmpty()) {
        return rows;
      }
      rows = shuffle.get().longMetric("shuffleRecordsWritten").value();
      step = ((ShuffleExchangeExec) shuffle.get()).child();
    }
  }
}
