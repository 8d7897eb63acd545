package io.tilefold.spark;

import static io.tilefold.spark.TilefoldFunctions.exactAvg;
import static io.tilefold.spark.TilefoldFunctions.exactSum;
import static io.tilefold.spark.TilefoldFunctions.exactVectorSum;
import static java.lang.Double.NEGATIVE_INFINITY;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkException;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.expressions.Window;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("once")
class SqlTest extends OnSpark {
  private static final SparkSession EXTENDED = sessionWithExtensions();

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void skipsNullsAndFollowsTheRulesForInfinities(boolean fuse) {
    spark.conf().set("spark.tilefold.fuse", fuse);
    assertEquals(
        List.of(
            row(3.0, 1.5, 0.5),
            row(null, null, null),
            row(POSITIVE_INFINITY, POSITIVE_INFINITY, NaN),
            row(NaN, NaN, NaN),
            row(POSITIVE_INFINITY, 1.7e308, 0.0),
            row(0.0, 0.0, null),
            row(NaN, NaN, null),
            row(NEGATIVE_INFINITY, NEGATIVE_INFINITY, NaN)),
        sql(
            """
            SELECT exact_sum(x), exact_avg(x), exact_variance(x) FROM VALUES
              (1, 1D), (1, NULL), (1, 2D), (2, NULL),
              (3, 2D), (3, double('inf')), (3, 5D), (4, double('inf')), (4, double('-inf')),
              (5, 1.7e308D), (5, 1.7e308D), (6, -0D), (7, double('nan')),
              (8, double('-inf')), (8, 1D) AS t(k, x)
            GROUP BY k ORDER BY k
            """));
  }

  @Test
  void noRowsGiveNull() {
    assertEquals(
        List.of(row(null, null, null)),
        sql("SELECT exact_sum(id), exact_avg(id), exact_sum(NULL) FROM range(9) WHERE id > 9"));
    assertEquals(
        List.of(row(null, null)),
        sql("SELECT exact_stddev(double(id)), exact_sum(double(id)) FROM range(9) WHERE id > 9"));
    assertEquals(
        List.of(row(null, null)),
        sql("SELECT exact_sum(id), exact_vector_sum(array(id)) FROM range(0)"));
  }

  @ParameterizedTest
  @CsvSource({"''", "GROUP BY k"})
  void floatsAndIntegersAreNotRoundedFirst(String grouping) {
    double floats = Truth.of(Stream.of(0.1f, 1e10f)).sum();
    assertEquals(
        List.of(row(floats, 1.0, 0.5, 200.0)),
        sql(
            """
            SELECT exact_sum(f), exact_sum(l), exact_avg(l), exact_sum(b) FROM VALUES
              (0, 0.1F, 9007199254740993L, 100Y), (0, 1e10F, -9007199254740992L, 100Y)
              AS t(k, f, l, b)
            """
                + grouping));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "exact_avg(string(1)) | exact_avg takes FLOAT, DOUBLE, DECIMAL or an integer type, not"
            + " STRING",
        "exact_sum(array(1D)) | not ARRAY<DOUBLE>",
        "exact_variance(true) | not BOOLEAN",
        "exact_vector_sum(1D) | exact_vector_sum takes an ARRAY of",
        "exact_vector_sum(array(true)) | not ARRAY<BOOLEAN>",
        "exact_sum(1D, 2D) | `exact_sum` requires 1 parameters but the actual number is 2",
        "exact_stddev() | `exact_stddev` requires 1 parameters but the actual number is 0",
        "exact_sum(x => 1D) | NAMED_PARAMETERS_NOT_SUPPORTED",
      })
  void refusesOtherArguments(String call, String message) {
    assertFails(AnalysisException.class, message, () -> spark.sql("SELECT " + call));
  }

  @ParameterizedTest
  @ValueSource(strings = {"sum", "avg", "variance", "stddev", "vector_sum"})
  void describesItselfWithTrueExample(String function) {
    String describe = "DESCRIBE FUNCTION EXTENDED exact_" + function;
    List<List<Object>> description = sql(describe);
    assertEquals(description, collect(EXTENDED.sql(describe)));

    String text = description.toString();
    assertTrue(text.contains("Usage: exact_" + function + "(expr) - Returns the true"), text);
    Matcher example = Pattern.compile("> (SELECT .*);\\s+(\\S+)").matcher(text);
    assertTrue(example.find(), text);
    Object result = collect(EXTENDED.sql(example.group(1))).get(0).get(0);
    assertEquals(example.group(2), result.toString().replace(" ", ""));
  }

  @Test
  void worksOverWindows() {
    Dataset<Row> rows =
        spark.sql("SELECT * FROM VALUES (1, 1e100D), (2, 1D), (3, -1e100D), (4, 2D) AS t(i, x)");
    assertEquals(
        List.of(
            row(1e100, 0.75, List.of(1e100)),
            row(1e100, 0.75, List.of(1e100)),
            row(1.0, 0.75, List.of(1.0)),
            row(3.0, 0.75, List.of(-1e100))),
        collect(
            rows.select(
                exactSum(col("x")).over(Window.orderBy("i")),
                exactAvg(col("x")).over(),
                expr("exact_vector_sum(array(x)) OVER (ORDER BY i ROWS 2 PRECEDING)"))));
  }

  @Test
  void vectorsSkipNullArraysAndElements() {
    assertEquals(
        List.of(row(row(1.0, 2.0, null)), row((Object) null), row(List.of())),
        sql(
            """
            SELECT exact_vector_sum(v) FROM VALUES
              (1, array(1e30F, NULL, NULL)), (1, NULL), (1, array(1F, 2F, NULL)),
              (1, array(-1e30F, NULL, NULL)), (2, NULL), (3, array()) AS t(k, v)
            GROUP BY k ORDER BY k
            """));
  }

  /** With one partition the arrays meet as they are added, and with two as sums are merged. */
  @ParameterizedTest
  @CsvSource({"1", "2"})
  void vectorsOfUnequalLengthAreRefused(int partitions) {
    String query =
        "SELECT exact_vector_sum(array_repeat(1D, int(3 + id))) FROM range(0, 2, 1, %s)"
            .formatted(partitions);
    assertFails(SparkException.class, "a group has lengths 3 and 4", () -> sql(query));
  }

  @Test
  void columnsAreNamedLikeSparksOwn() {
    assertArrayEquals(
        new String[] {"exact_sum(id)", "exact_avg(id)", "exact_vector_sum(array(id))"},
        spark
            .range(1)
            .agg(exactSum(col("id")), exactAvg(col("id")), exactVectorSum(expr("array(id)")))
            .columns());
  }
}
