package io.tilefold.spark;

import static java.lang.Double.MAX_VALUE;
import static java.lang.Double.MIN_NORMAL;
import static java.lang.Double.MIN_VALUE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Every function gives BigDecimal's answer for every type, on groups that are hard to round. */
@Tag("once")
class RoundedOnceTest extends OnSpark {
  private static final String SCHEMA =
      "k INT, d DOUBLE, f FLOAT, l BIGINT, narrow DECIMAL(18, 2), wide DECIMAL(38, 20)";
  private static final List<String> COLUMNS = List.of("d", "f", "l", "narrow", "wide");
  private static final String CALLS = forEachColumn(Truth::callsOn);

  private static final double[][] HARD_DOUBLES = {
    {4e12 + 1, 4e12 + 2, 4e12 + 6},
    {MAX_VALUE, MAX_VALUE, Math.nextDown(MAX_VALUE)},
    {MAX_VALUE, -MAX_VALUE, MIN_VALUE},
    {MAX_VALUE, -MAX_VALUE},
    {MAX_VALUE, 0x1p970},
    {MAX_VALUE, 0x1p970, -MIN_VALUE},
    {MIN_VALUE, 2 * MIN_VALUE, 6 * MIN_VALUE},
    {MIN_VALUE, 0},
    {-MIN_VALUE, 0, 0},
    {MIN_NORMAL, Math.nextDown(MIN_NORMAL)},
    {0x1p-537, 0},
    {1, 0x1p-53},
    {1, 0x1p-53, MIN_VALUE},
    {0.1, 0.1, 0.1},
    // The deviation, 2^53 + 1, is a tie.
    {-0x1p53, 1, 0x1p53 + 2},
  };

  /** More than the 128 at which Spark's object aggregate starts to sort. */
  private static final int GROUP_COUNT = 150;

  private static final List<List<Row>> GROUPS = groups();
  private static final List<List<Object>> EXPECTED =
      GROUPS.stream().map(RoundedOnceTest::expected).toList();

  @Test
  void inGroups() {
    for (int partitions : new int[] {1, 7}) {
      assertRows(EXPECTED, byGroup(partitions, CALLS));
    }
  }

  @Test
  void withoutGroups() {
    // The largest doubles would make most results infinite.
    List<Row> rows =
        GROUPS.stream().filter(RoundedOnceTest::isModest).flatMap(List::stream).toList();
    view(rows, 3);
    assertRows(List.of(expected(rows)), spark.sql("SELECT " + CALLS + " FROM t"));
  }

  @Test
  void withoutFusing() {
    spark.conf().set("spark.tilefold.fuse", false);
    assertRows(EXPECTED, byGroup(2, CALLS));
  }

  @Test
  void whenSparkSpills() {
    spark.conf().set("spark.sql.adaptive.enabled", false);
    spark.conf().set("spark.sql.TungstenAggregate.testFallbackStartsAt", "2, 100");
    Dataset<Row> query = byGroup(2, CALLS);
    assertRows(EXPECTED, query);
    SparkPlan partial =
        query.queryExecution().executedPlan().find(HashAggregateExec.class::isInstance).get();
    assertTrue(partial.longMetric("numTasksFallBacked").value() > 0, "nothing spilled");
  }

  @Test
  void overWindows() {
    view(shuffledRows(), 2);
    String calls = CALLS.replace(")", ") OVER (PARTITION BY k)");
    String position = "row_number() OVER (PARTITION BY k ORDER BY d) AS n";
    Dataset<Row> query = spark.sql("SELECT k, " + calls + ", " + position + " FROM t");
    assertRows(EXPECTED, query.where("n = 1").drop("n"));
  }

  @Test
  void ofDistinctValuesBesideAllValues() {
    List<List<Object>> expected = new ArrayList<>();
    for (int k = 0; k < GROUP_COUNT; k++) {
      List<Object> cells = new ArrayList<>(Truth.of(column(GROUPS.get(k), 0).distinct()).all());
      cells.addAll(EXPECTED.get(k).subList(0, 4));
      expected.add(cells);
    }
    assertRows(expected, byGroup(2, Truth.callsOn("DISTINCT d") + ", " + Truth.callsOn("d")));
  }

  @Test
  void inVectors() {
    List<List<Object>> expected = new ArrayList<>();
    for (List<Object> all : EXPECTED) {
      expected.add(
          Stream.iterate(0, i -> i < all.size(), i -> i + 4)
              .<Object>map(i -> row(all.get(i)))
              .toList());
    }
    assertRows(expected, byGroup(2, forEachColumn("exact_vector_sum(array(%s))"::formatted)));
  }

  private Dataset<Row> byGroup(int partitions, String calls) {
    view(shuffledRows(), partitions);
    return spark.sql("SELECT k, " + calls + " FROM t GROUP BY k");
  }

  private void view(List<Row> rows, int partitions) {
    spark.conf().set("spark.sql.leafNodeDefaultParallelism", partitions);
    spark.createDataFrame(rows, StructType.fromDDL(SCHEMA)).createOrReplaceTempView("t");
  }

  /** The rows may come in any order, where their first column is the group's number. */
  private static void assertRows(List<List<Object>> expected, Dataset<Row> query) {
    List<List<Object>> actual = collect(query);
    assertEquals(expected.size(), actual.size());
    for (List<Object> cells : actual) {
      int group = query.columns()[0].equals("k") ? (Integer) cells.remove(0) : 0;
      assertEquals(expected.get(group), cells, "group " + group);
    }
  }

  private static List<Object> expected(List<Row> rows) {
    List<Object> cells = new ArrayList<>();
    for (int i = 0; i < COLUMNS.size(); i++) {
      cells.addAll(Truth.of(column(rows, i)).all());
    }
    return cells;
  }

  private static Stream<Object> column(List<Row> rows, int index) {
    return rows.stream().map(row -> row.get(1 + index));
  }

  private static boolean isModest(List<Row> group) {
    return column(group, 0).allMatch(d -> d == null || Math.abs((Double) d) < 1e100);
  }

  private static String forEachColumn(Function<String, String> calls) {
    return COLUMNS.stream().map(calls).collect(Collectors.joining(", "));
  }

  private static List<Row> shuffledRows() {
    List<Row> rows = new ArrayList<>(GROUPS.stream().flatMap(List::stream).toList());
    Collections.shuffle(rows, new Random(2));
    return rows;
  }

  private static List<List<Row>> groups() {
    Random random = new Random(1);
    List<List<Row>> groups = new ArrayList<>();
    for (int k = 0; k < GROUP_COUNT; k++) {
      boolean hard = k < HARD_DOUBLES.length;
      int exponent = k % 2 == 0 ? random.nextInt(-70, 70) : random.nextInt(-1000, 950);
      int spread = random.nextInt(1, 70);
      List<Row> rows = new ArrayList<>();
      for (int i = hard ? HARD_DOUBLES[k].length : random.nextInt(1, 9); i > 0; i--) {
        double d = Math.scalb(random.nextDouble() - 0.5, exponent + random.nextInt(spread));
        Object[] cells = {
          k,
          hard ? HARD_DOUBLES[k][i - 1] : d,
          Math.scalb(random.nextFloat() - 0.5f, exponent % 60 + random.nextInt(spread)),
          k % 5 == 0 ? Long.MIN_VALUE + i - 1 : random.nextLong() >> (k % Long.SIZE),
          decimal(random, 18, 2),
          decimal(random, 38, 20)
        };
        if (!hard && random.nextBoolean()) {
          cells[random.nextInt(1, cells.length)] = null;
        }
        rows.addAll(Collections.nCopies(hard || i % 4 != 0 ? 1 : 2, RowFactory.create(cells)));
      }
      groups.add(rows);
    }
    return groups;
  }

  /** Lies anywhere from the type's largest value to zero, and has either sign. */
  private static BigDecimal decimal(Random random, int precision, int scale) {
    BigInteger largest = BigInteger.TEN.pow(precision).subtract(BigInteger.ONE);
    BigInteger digits = new BigInteger(random.nextInt(4 * precision), random).min(largest);
    return new BigDecimal(random.nextBoolean() ? digits : digits.negate(), scale);
  }
}
