package io.tilefold.spark;

import static io.tilefold.spark.TilefoldFunctions.exactSum;
import static org.apache.spark.sql.functions.col;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every way that Spark can plan and run the aggregates gives the same result. */
@Tag("once")
class PlanTest extends OnSpark {
  private static final String MIXED =
      """
      SELECT exact_sum(x), count(*), exact_avg(x), exact_sum(x) FILTER (WHERE id < 4), max(id),
        exact_sum(x) + 1, exact_variance(id) FILTER (WHERE id < 3), exact_avg(id * 0.1)
      FROM (SELECT id, double(nullif(id, 9)) AS x FROM range(0, 10, 1, 3))
      """;

  @ParameterizedTest
  @CsvSource({
    "spark.tilefold.fuse, ' TRUE ', true",
    "spark.tilefold.fuse, false, false",
    "spark.sql.adaptive.enabled, false, true",
    "spark.sql.codegen.wholeStage, false, true",
    "spark.sql.codegen.factoryMode, NO_CODEGEN, true",
    "spark.sql.execution.useObjectHashAggregateExec, false, false",
  })
  void settingsDoNotChangeTheResult(String setting, String value, boolean fused) {
    spark.conf().set("spark.sql.codegen.fallback", false);
    spark.conf().set(setting, value);
    Dataset<Row> query = spark.sql(MIXED);
    assertEquals(List.of(row(36.0, 10L, 4.0, 6.0, 9L, 37.0, 1.0, 0.45)), collect(query));
    assertEquals(fused, isFused(query));
  }

  @Test
  void badSettingIsNamed() {
    spark.conf().set("spark.tilefold.fuse", "no");
    assertFails(IllegalArgumentException.class, "spark.tilefold.fuse = \"no\"", () -> sql(MIXED));
  }

  @Test
  void sharesQueriesWithAggregatesThatCannotBeFused() {
    assertEquals(
        List.of(row(9.0, 3.0)),
        sql("SELECT exact_sum(id % 3), exact_sum(DISTINCT id % 3) FROM range(9)"));
    assertEquals(
        List.of(row(36.0, "8")), sql("SELECT exact_sum(id), max(string(id)) FROM range(9)"));
  }

  @Test
  void equalSubplansKeepTheirOwnTotals() {
    String half = "SELECT exact_sum(double(id)) AS s FROM range(0, 9, 1, 1)";
    assertEquals(
        List.of(row(36.0, 36.0), row(36.0, 36.0)),
        sql("SELECT s, (%1$s) FROM (%1$s UNION ALL %1$s)".formatted(half)));
  }

  @Test
  void equalGroupedStagesRunOnce() {
    spark.conf().set("spark.sql.adaptive.enabled", false);
    String half = "SELECT exact_sum(double(id)) FROM range(0, 9, 1, 2) GROUP BY id DIV 9";
    Dataset<Row> query = spark.sql(half + " UNION ALL " + half);
    assertEquals(List.of(row(36.0), row(36.0)), collect(query));
    assertTrue(isFused(query));
    assertTrue(query.queryExecution().executedPlan().toString().contains("ReusedExchange"));
  }

  /** With no shuffle between the two steps, Spark might take each partial row for a whole group. */
  @Test
  void groupOfFarApartValuesStaysOneRowWithoutShuffle() {
    assertEquals(
        List.of(row(1.0)),
        sql(
            """
            SELECT exact_sum(array(1e100D, 1D, -1e100D)[int(id)])
            FROM (SELECT id DIV 3 AS k, id FROM range(3) CLUSTER BY k) GROUP BY k
            """));
  }

  @Test
  void firstAndLastKeepTheOrderOfTheRows() {
    assertEquals(
        List.of(row(2.0, 0L, 3L)),
        sql(
            """
            SELECT exact_sum(array(1D, 1e100D, -1e100D, 1D)[int(id)]), first(id), last(id)
            FROM range(0, 4, 1, 1) GROUP BY id DIV 4
            """));
  }

  @Test
  void filterGuardsTheArgument() {
    spark.conf().set("spark.sql.ansi.enabled", true);
    assertEquals(
        List.of(row(1.5)),
        sql("SELECT exact_sum(1 / id) FILTER (WHERE id > 0) FROM range(3) GROUP BY id DIV 3"));
  }

  @Test
  void queryCanRunTwice() {
    Dataset<Row> query = spark.range(0, 9, 1, 1).agg(exactSum(col("id").cast("double")));
    assertEquals(List.of(row(36.0)), collect(query));
    assertEquals(List.of(row(36.0)), collect(query));
  }

  @Test
  void columnsNeedNoRegistration() {
    SparkSession fresh = ROOT.newSession();
    SparkSession.setActiveSession(fresh);
    Dataset<Row> query = fresh.range(9).agg(exactSum(col("id")));
    assertEquals(List.of(row(36.0)), collect(query));
    assertTrue(isFused(query));
    assertFalse(fresh.catalog().functionExists("exact_sum"));
  }
}
