package io.tilefold.spark;

import static io.tilefold.spark.TilefoldFunctions.exactAvg;
import static io.tilefold.spark.TilefoldFunctions.exactStddev;
import static io.tilefold.spark.TilefoldFunctions.exactSum;
import static io.tilefold.spark.TilefoldFunctions.exactVariance;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.sum;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.GroupBy;
import io.tilefold.Op;
import io.tilefold.View;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SameBitsTest extends OnSpark {
  private static final Truth TOTAL = Ledger.total();
  private static final List<List<Object>> GROUPS =
      LongStream.range(0, Ledger.GROUPS).mapToObj(Ledger::totalOf).map(Truth::all).toList();

  @Test
  @Tag("once")
  void partitionsAndOrderChangeSparksSumButNotOurs() {
    Set<Double> sparkSums = new HashSet<>();
    for (int partitions : new int[] {1, 7, 200}) {
      sparkSums.add(assertExact(Ledger.rows(spark, partitions)));
    }
    sparkSums.add(assertExact(Ledger.rows(spark, 3).orderBy(expr("hash(id)")).repartition(5)));
    assertTrue(sparkSums.size() > 1, "Spark's own sum should vary, but was " + sparkSums);
  }

  @Test
  @Tag("once")
  void groupByHasTheBitsOfTheSparkFunctions() {
    View keys = View.of(LongStream.range(0, Ledger.ROWS).map(id -> id % Ledger.GROUPS).toArray());
    View amounts = View.of(LongStream.range(0, Ledger.ROWS).mapToDouble(Ledger::amount).toArray());
    double[] sums = new double[Ledger.GROUPS];
    double[] means = new double[Ledger.GROUPS];
    GroupBy.of(keys, Ledger.GROUPS)
        .fold(Op.SUM, amounts, View.of(sums))
        .fold(Op.MEAN, amounts, View.of(means))
        .run();
    Dataset<Row> groups =
        Ledger.rows(spark, 3).groupBy("account").agg(exactSum(col("x")), exactAvg(col("x")));
    assertEquals(
        collect(groups.orderBy("account").drop("account")),
        IntStream.range(0, Ledger.GROUPS).mapToObj(g -> row(sums[g], means[g])).toList());
  }

  @Test
  void retriedTaskCountsOnce() {
    assertExact(Ledger.rowsThatFailOnce(spark));
  }

  @Test
  @Tag("once")
  @Tag("large")
  @Tag("slow")
  void millionGroupsFitInTwoGibibytes() {
    assertTrue(Runtime.getRuntime().maxMemory() <= 2L << 30);
    // Spark would otherwise sort, and hold only a few states at a time.
    spark.conf().set("spark.sql.objectHashAggregate.sortBased.fallbackThreshold", 2_000_000);
    assertEquals(
        List.of(row(1_000_000L)),
        sql(
            """
            SELECT count_if(total = 4 * key + 0.75D) FROM (
              SELECT id DIV 2 AS key, exact_sum(id - 0.125D) AS total
              FROM range(0, 2000000, 1, 1) GROUP BY key)
            """));
  }

  /** Returns Spark's own sum. */
  private static double assertExact(Dataset<Row> rows) {
    List<Object> totals =
        collect(rows.agg(exactSum(col("x")), exactAvg(col("x")), sum("x"))).get(0);
    assertEquals(row(TOTAL.sum(), TOTAL.mean()), totals.subList(0, 2));
    Column x = col("x");
    Dataset<Row> groups =
        rows.groupBy("account").agg(exactSum(x), exactAvg(x), exactVariance(x), exactStddev(x));
    assertEquals(GROUPS, collect(groups.orderBy("account").drop("account")));
    return (Double) totals.get(2);
  }
}
