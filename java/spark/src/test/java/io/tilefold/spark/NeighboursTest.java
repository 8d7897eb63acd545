package io.tilefold.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Adding our functions to a query changes none of its other columns. */
@Tag("once")
class NeighboursTest extends OnSpark {
  /** Each task has more than the 128 at which Spark's object aggregate starts to sort. */
  private static final int GROUPS = 400;

  /** Each group's values. Spark's sum changes with the order within the lines, and among them. */
  private static final double[] V = {
    1e20, 1, -1e20, 1e17,
    3e30, 7, -3e30, -1e17,
    1e20, 5, -1e20, 2
  };

  private static final Truth TRUTH = Truth.of(Arrays.stream(V).boxed());

  private static final String OURS =
      "struct(exact_sum(v), exact_variance(v), exact_vector_sum(array(v))[0], exact_avg(v) FILTER"
          + " (WHERE v IS NULL))";
  private static final List<Object> OUR_RESULTS =
      row(TRUTH.sum(), TRUTH.variance(), TRUTH.sum(), null);

  /**
   * A partition has one line of {@link #V}. The sum of {@code big} overflows unless it alternates.
   */
  NeighboursTest() {
    spark.conf().set("spark.sql.ansi.enabled", true);
    spark
        .sql(
            """
            SELECT id, k, n, double(split('%s', ' ')[n]) AS v, (n - 0.5D) * 0D AS zero,
              (1 - n %% 2 * 2) * 6000000000000000000 AS big
            FROM (SELECT id, id %% %2$s AS k, int(id DIV %2$s) AS n FROM range(0, 12 * %2$s, 1, 3))
            """
                .formatted(
                    Arrays.stream(V).mapToObj(Double::toString).collect(Collectors.joining(" ")),
                    GROUPS))
        .createOrReplaceTempView("t");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sum(v), avg(v), variance(v), sum(big), first(id), last(id), max_by(id, k)",
        "max(zero), min(zero)",
        "first(string(id)), max_by(string(id), k), sum(v)",
        "approx_count_distinct(id, 0.3), count(DISTINCT n DIV 4), sum(v), first(id)",
      })
  void inGroups(String others) {
    Map<Object, List<Object>> alone = byGroup(others);
    Map<Object, List<Object>> beside = byGroup(OURS + ", " + others);
    beside.values().forEach(NeighboursTest::removeOurs);
    assertEquals(alone, beside);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "GROUP BY k"})
  void inOneGroup(String grouping) {
    String rest = "sum(v), sum(big), max_by(id, k) FROM t WHERE k = 0 " + grouping;
    List<Object> beside = sql("SELECT exact_variance(v), " + rest).get(0);
    assertEquals(TRUTH.variance(), beside.remove(0));
    assertEquals(sql("SELECT " + rest), List.of(beside));
  }

  /** A spill reorders the other aggregates with ours or without, so this one has a safe sum. */
  @ParameterizedTest
  @ValueSource(strings = {"FALLBACK", "NO_CODEGEN"})
  void whenSparkSpills(String codegen) {
    spark.conf().set("spark.sql.codegen.factoryMode", codegen);
    spark.conf().set("spark.sql.TungstenAggregate.testFallbackStartsAt", "2, 500");
    for (List<Object> cells : byGroup(OURS + ", sum(n)").values()) {
      removeOurs(cells);
      assertEquals(row(66L), cells);
    }
  }

  @Test
  void aggregatesThatIgnoreOrderLeaveTheLastStepAsPlanned() {
    Dataset<Row> query =
        spark.sql("SELECT exact_sum(v), count(*), max(id), bit_or(id) FROM t GROUP BY k");
    assertTrue(isFused(query));
    assertFalse(query.queryExecution().executedPlan().toString().contains("shelved"));
  }

  private Map<Object, List<Object>> byGroup(String calls) {
    Map<Object, List<Object>> groups =
        sql("SELECT k, " + calls + " FROM t GROUP BY k").stream()
            .collect(
                Collectors.toMap(cells -> cells.get(0), cells -> cells.subList(1, cells.size())));
    assertEquals(GROUPS, groups.size());
    return groups;
  }

  /** Checks the first cell, and takes it out. */
  private static void removeOurs(List<Object> cells) {
    Row ours = (Row) cells.remove(0);
    assertEquals(OUR_RESULTS, row(ours.get(0), ours.get(1), ours.get(2), ours.get(3)));
  }
}
