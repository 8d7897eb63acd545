package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.SparkVersions.call;
import static io.tilefold.spark.internal.SparkVersions.callForList;
import static io.tilefold.spark.internal.SparkVersions.construct;
import static io.tilefold.spark.internal.SparkVersions.toScala;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec;
import org.apache.spark.sql.execution.aggregate.SortAggregateExec;
import org.apache.spark.sql.internal.SQLConf;

/**
 * Moves the exact aggregates into the loop that Spark generates for the scan, and keeps them from
 * changing the query's other aggregates.
 *
 * <p>Spark generates code only for aggregates whose state has a fixed width. It plans ours with its
 * object aggregate, which takes rows one by one. Once a task has seen 128 groups, that sorts the
 * remaining rows and merges the earlier ones after them, for the other aggregates too. So we let
 * Spark plan the query, and swap the operators of its steps. Streams stay as planned, since Spark
 * expects their steps in a fixed shape.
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
        boolean orderMatters =
            plan instanceof ObjectHashAggregateExec
                && new Neighbours(aggregatesOf(plan)).mayDependOnOrder();
        plans.add(replaceSteps(plan, orderMatters));
      }
    }
    return toScala(plans);
  }

  private static boolean isCandidate(LogicalPlan query) {
    return query instanceof Aggregate
        && !query.isStreaming()
        && callForList(Expression.class, query, "aggregateExpressions").stream()
            .anyMatch(output -> output.exists(node -> node instanceof ExactAggregate))
        && isEnabled();
  }

  private static boolean isEnabled() {
    String value = SQLConf.get().getConfString(SETTING, "true").trim();
    if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
      throw new IllegalArgumentException(SETTING + " = \"" + value + "\" must be true or false");
    }
    return Boolean.parseBoolean(value);
  }

  /** An aggregation has two steps, or four with {@code DISTINCT}. */
  private static SparkPlan replaceSteps(SparkPlan plan, boolean orderMatters) {
    if (!(plan instanceof ObjectHashAggregateExec)) {
      return plan;
    }
    ObjectHashAggregateExec planned = (ObjectHashAggregateExec) plan;
    ObjectHashAggregateExec step =
        planned.withNewChildInternal(replaceSteps(planned.child(), orderMatters));
    Neighbours neighbours = new Neighbours(aggregatesOf(step));
    // The object aggregate keeps the order of a single group.
    boolean mustKeepOrder =
        orderMatters && !callForList(Expression.class, step, "groupingExpressions").isEmpty();
    if (neighbours.haveFixedWidth()) {
      FusedStep fused = new FusedStep(step);
      return mustKeepOrder || fused.isFaster() ? fused.plan() : step;
    }
    return mustKeepOrder && !neighbours.holdObjects() ? sorted(step) : step;
  }

  /** Returns the operator that Spark picks for a state such as a string. It takes ours as well. */
  private static SparkPlan sorted(ObjectHashAggregateExec step) {
    return construct(
        SortAggregateExec.class,
        step.requiredChildDistributionExpressions(),
        step.isStreaming(),
        step.numShufflePartitions(),
        call(step, "groupingExpressions"),
        call(step, "aggregateExpressions"),
        call(step, "aggregateAttributes"),
        step.initialInputBufferOffset(),
        call(step, "resultExpressions"),
        step.child());
  }

  static List<AggregateExpression> aggregatesOf(SparkPlan operator) {
    return callForList(AggregateExpression.class, operator, "aggregateExpressions");
  }
}
