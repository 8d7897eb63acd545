package io.tilefold.spark;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.function.Executable;

/** Gives each test a session of its own, in one local Spark that retries a failed task once. */
abstract class OnSpark {
  static final SparkSession ROOT =
      SparkSession.builder()
          .master("local[2,2]")
          .config("spark.driver.host", "127.0.0.1")
          .config("spark.driver.bindAddress", "127.0.0.1")
          .config("spark.ui.enabled", false)
          .config("spark.sql.shuffle.partitions", 2)
          // Each task that aggregates would clear a page of many megabytes.
          .config("spark.buffer.pageSize", "1m")
          // This would compile the same generated code again for each session.
          .config("spark.sql.artifact.isolation.enabled", false)
          // The tests generate more than the 100 classes that Spark would keep.
          .config("spark.sql.codegen.cache.maxEntries", 2000)
          // Nobody reads these plans, and no bytes leave the JVM.
          .config("spark.sql.ui.explainMode", "simple")
          .config("spark.shuffle.compress", false)
          .config("spark.broadcast.compress", false)
          .getOrCreate();

  final SparkSession spark = ROOT.newSession();

  OnSpark() {
    SparkSession.setActiveSession(spark);
    TilefoldFunctions.register(spark);
  }

  /** Returns a session that has the functions from {@link TilefoldExtensions} alone. */
  static SparkSession sessionWithExtensions() {
    SparkSession.clearActiveSession();
    SparkSession.clearDefaultSession();
    return SparkSession.builder().withExtensions(new TilefoldExtensions()).getOrCreate();
  }

  /** Returns the rows as lists, with arrays as lists too. */
  static List<List<Object>> collect(Dataset<Row> query) {
    List<List<Object>> rows = new ArrayList<>();
    for (Row row : query.collectAsList()) {
      List<Object> cells = new ArrayList<>();
      for (int i = 0; i < row.size(); i++) {
        cells.add(row.get(i) instanceof scala.collection.Seq ? row.getList(i) : row.get(i));
      }
      rows.add(cells);
    }
    return rows;
  }

  List<List<Object>> sql(String query) {
    return collect(spark.sql(query));
  }

  static boolean isFused(Dataset<Row> query) {
    String plan = query.queryExecution().executedPlan().toString();
    return plan.contains("TaskTotal.add") || plan.contains("digit_sum");
  }

  static List<Object> row(Object... cells) {
    return Arrays.asList(cells);
  }

  static void assertFails(Class<? extends Exception> type, String message, Executable query) {
    String actual = assertThrows(type, query).getMessage();
    assertTrue(actual.contains(message), actual);
  }
}
