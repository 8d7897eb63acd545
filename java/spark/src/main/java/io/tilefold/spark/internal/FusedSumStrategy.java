package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.SparkVersions.call;
import static io.tilefold.spark.internal.SparkVersions.callForList;
import static io.tilefold.spark.internal.SparkVersions.toScala;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.Last;
import org.apache.spark.sql.catalyst.expressions.aggregate.Partial$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec;
import org.apache.spark.sql.internal.SQLConf;

/**
 * Moves the exact aggregates into the loop that Spark generates for the scan.
 *
 * <p>Spark generates code only for aggregates whose state has a fixed width. It hands rows one by
 * one to any other, and sorts them once a task has seen 128 groups. So we let Spark plan the query,
 * and swap its partial aggregation for a {@link FusedPartial}. The later steps stay as planned, and
 * so do streams, whose checkpoints hold the usual state.
 */
public final class FusedSumStrategy extends SparkStrategy implements Scala212Strategy {
  /** The only instance. It has no state. */
  public static final FusedSumStrategy INSTANCE = new FusedSumStrategy();

  static final String SETTING = "spark.tilefold.fuse";

  private FusedSumStrategy() {}

  /**
   * Adds the strategy to a session's planner, unless it is there.
   *
   * @param spark the session
   */
  public static synchronized void installIn(SparkSession spark) {
    ExperimentalMethods hooks = spark.experimental();
    List<SparkStrategy> strategies = callForList(SparkStrategy.class, hooks, "extraStrategies");
    if (!strategies.contains(INSTANCE)) {
      strategies.add(INSTANCE);
      call(hooks, "extraStrategies_$eq", toScala(strategies));
    }
  }

  /** Returns one plan, or none where Spark's other strategies should make it. */
  @Override
  public scala.collection.immutable.List<SparkPlan> apply(LogicalPlan query) {
    List<SparkPlan> plans = new ArrayList<>();
    if (isCandidate(query)) {
      Object builtIn = SparkSession.active().sessionState().planner().Aggregation();
      for (SparkPlan plan : callForList(SparkPlan.class, builtIn, "apply", query)) {
        plans.add(fuse(plan));
      }
    }
    return toScala(plans);
  }

  private static boolean isCandidate(LogicalPlan query) {
    return query instanceof Aggregate
        && !query.isStreaming()
        && callForList(Expression.class, query, "aggregateExpressions").stream()
            .anyMatch(output -> output.exists(node -> node instanceof ScalarAggregate))
        && isEnabled();
  }

  private static boolean isEnabled() {
    String value = SQLConf.get().getConfString(SETTING, "true").trim();
    if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
      throw new IllegalArgumentException(SETTING + " = \"" + value + "\" must be true or false");
    }
    return Boolean.parseBoolean(value);
  }

  /** The partial aggregation is the lowest of two steps, or of four with {@code DISTINCT}. */
  private static SparkPlan fuse(SparkPlan plan) {
    if (!(plan instanceof ObjectHashAggregateExec)) {
      return plan;
    }
    ObjectHashAggregateExec step = (ObjectHashAggregateExec) plan;
    List<AggregateExpression> aggregates = aggregatesOf(step);
    if (!aggregates.stream().allMatch(FusedSumStrategy::canFuse)) {
      return step.withNewChildInternal(fuse(step.child()));
    }
    FusedPartial fused = new FusedPartial(step);
    boolean disturbsOrder =
        fused.splitsGroups() && aggregates.stream().anyMatch(FusedSumStrategy::picksByOrder);
    return disturbsOrder ? step : fused.plan();
  }

  private static boolean canFuse(AggregateExpression aggregate) {
    AggregateFunction function = aggregate.aggregateFunction();
    return aggregate.mode() instanceof Partial$
        && !aggregate.isDistinct()
        && (function instanceof ScalarAggregate || hasFixedWidthState(function));
  }

  private static boolean hasFixedWidthState(AggregateFunction function) {
    return function instanceof DeclarativeAggregate
        && Arrays.stream(function.aggBufferSchema().fields())
            .allMatch(field -> UnsafeRow.isMutable(field.dataType()));
  }

  /** Spark promises these no order, but queries on sorted partitions rely on it. */
  private static boolean picksByOrder(AggregateExpression aggregate) {
    AggregateFunction function = aggregate.aggregateFunction();
    return function instanceof First || function instanceof Last;
  }

  static List<AggregateExpression> aggregatesOf(SparkPlan operator) {
    return callForList(AggregateExpression.class, operator, "aggregateExpressions");
  }
}
