package io.tilefold.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.udf;

import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;

/** Rows whose amounts cancel heavily, and what BigDecimal makes of them. */
final class Ledger {
  /** Enough that each of 7 partitions fills a batch for the native kernel. */
  static final int ROWS = 36_000;

  static final int GROUPS = 3;

  private Ledger() {}

  /** The second third of the rows undoes the first, and the last third is small change. */
  static double amount(long id) {
    long third = ROWS / 3;
    SplittableRandom random = new SplittableRandom(id < 2 * third ? id % third : id);
    double amount = Math.scalb(random.nextDouble() - 0.5, random.nextInt(-30, 30));
    return id < third ? amount * 1e15 : id < 2 * third ? amount * -1e15 : amount;
  }

  static Dataset<Row> rows(SparkSession spark, int partitions) {
    return rows(spark, partitions, Ledger::amount);
  }

  private static Dataset<Row> rows(SparkSession spark, int partitions, UDF1<Long, Double> amount) {
    return spark
        .range(0, ROWS, 1, partitions)
        .withColumn("account", col("id").mod(GROUPS))
        .withColumn("x", udf(amount, DataTypes.DoubleType).apply(col("id")));
  }

  /** The same rows, but one task fails on its first attempt, when it has added many of them. */
  static Dataset<Row> rowsThatFailOnce(SparkSession spark) {
    return rows(
        spark,
        2,
        id -> {
          if (id == ROWS - 100 && TaskContext.get().attemptNumber() == 0) {
            throw new IllegalStateException("failing once, on purpose");
          }
          return amount(id);
        });
  }

  static Truth total() {
    return Truth.of(LongStream.range(0, ROWS).mapToObj(Ledger::amount));
  }

  static Truth totalOf(long account) {
    LongStream ids = LongStream.range(0, ROWS).filter(id -> id % GROUPS == account);
    return Truth.of(ids.mapToObj(Ledger::amount));
  }
}
