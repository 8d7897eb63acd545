package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.Expressions.alias;
import static io.tilefold.spark.internal.Expressions.nullOf;
import static io.tilefold.spark.internal.Expressions.stateOf;
import static io.tilefold.spark.internal.SparkVersions.call;
import static io.tilefold.spark.internal.SparkVersions.callForList;
import static io.tilefold.spark.internal.SparkVersions.construct;
import static io.tilefold.spark.internal.SparkVersions.toScala;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Complete$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Final$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Partial$;
import org.apache.spark.sql.catalyst.expressions.aggregate.PartialMerge$;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec;
import scala.Option;

/**
 * Rebuilds a step of an aggregation on Spark's hash aggregate, with states of fixed width in place
 * of ours. Unless the step is the last, a projection turns them back into our usual states.
 *
 * <p>The keys stay as they are. So each group leaves a task as one row, and the other aggregates
 * see its rows as they would without ours.
 */
final class FusedStep {
  /** Eight sums of doubles, or four variances. The generated code slows sharply for more. */
  private static final int MAX_FAST_LONGS = 40;

  private final ObjectHashAggregateExec original;
  private final List<NamedExpression> keys;
  private final List<AggregateExpression> wanted;
  private final boolean isLast;

  /** What the aggregates read. The states that the others merge are apart, as they must be last. */
  private final List<Expression> inputs;

  private final List<Expression> statesOfOthers = new ArrayList<>();
  private final Map<Expression, Alias> terms = new LinkedHashMap<>();
  private final List<AggregateExpression> replacements = new ArrayList<>();
  private final List<Expression> outputs = new ArrayList<>();

  /** Takes a step whose other aggregates have a fixed width. */
  FusedStep(ObjectHashAggregateExec original) {
    this.original = original;
    keys = callForList(NamedExpression.class, original, "groupingExpressions");
    wanted = FusedSumStrategy.aggregatesOf(original);
    isLast =
        wanted.stream()
            .map(AggregateExpression::mode)
            .anyMatch(mode -> mode instanceof Final$ || mode instanceof Complete$);
    inputs = callForList(Expression.class, original.child(), "output");
    replaceAggregates();
  }

  /** Tells whether the step then runs faster than on the object aggregate. */
  boolean isFaster() {
    int longs = 0;
    for (AggregateExpression replacement : replacements) {
      AggregateFunction function = replacement.aggregateFunction();
      if (function instanceof ShelvedAggregate) {
        return false;
      }
      longs += function instanceof FixedWidthAggregate ? stateOf(function).size() : 0;
    }
    return longs <= MAX_FAST_LONGS;
  }

  /** Returns a plan with the columns of the original. */
  SparkPlan plan() {
    List<Expression> columns = new ArrayList<>(inputs);
    columns.addAll(terms.values());
    int firstState = columns.size();
    columns.addAll(statesOfOthers);

    // Spark counts its way to a state through all earlier aggregates, even those that read rows.
    List<AggregateExpression> aggregates = new ArrayList<>(wanted);
    aggregates.removeIf(FusedStep::isOurs);
    aggregates.addAll(replacements);

    List<Attribute> buffers = new ArrayList<>();
    List<Attribute> results = new ArrayList<>();
    keys.forEach(key -> results.add(key.toAttribute()));
    for (AggregateExpression aggregate : aggregates) {
      AggregateFunction function = aggregate.aggregateFunction();
      buffers.addAll(callForList(Attribute.class, function, "aggBufferAttributes"));
      results.addAll(stateOf(function));
    }
    SparkPlan hashAggregate =
        construct(
            HashAggregateExec.class,
            original.requiredChildDistributionExpressions(),
            original.isStreaming(),
            original.numShufflePartitions(),
            toScala(keys),
            toScala(aggregates),
            toScala(isLast ? finishedWithOursLast() : buffers),
            firstState,
            isLast ? call(original, "resultExpressions") : toScala(results),
            construct(ProjectExec.class, toScala(columns), original.child()));
    return isLast ? hashAggregate : construct(ProjectExec.class, toScala(outputs), hashAggregate);
  }

  private void replaceAggregates() {
    keys.forEach(key -> outputs.add(key.toAttribute()));
    int shelves = (int) wanted.stream().filter(FusedStep::isOurs).count();
    ScalarStates scalars = new ScalarStates(!keys.isEmpty(), squaredTerms(), shelves);
    Iterator<Expression> states = removeStatesFromInputs().iterator();
    for (AggregateExpression aggregate : wanted) {
      AggregateFunction function = aggregate.aggregateFunction();
      if (!isOurs(aggregate)) {
        outputs.addAll(stateOf(function));
        if (merges(aggregate)) {
          stateOf(function).forEach(unused -> statesOfOthers.add(states.next()));
        }
        continue;
      }
      ExactAggregate<?> ours = (ExactAggregate<?>) function;
      Expression state;
      if (merges(aggregate)) {
        Expression earlier = states.next();
        inputs.add(earlier);
        state = shelve(ours, earlier, shelves);
      } else if (ours instanceof ScalarAggregate && !isLast) {
        state = scalars.stateFor(ours.function, term(aggregate));
      } else {
        state = shelve(ours, term(aggregate), shelves);
      }
      Attribute column = stateOf(function).get(0);
      outputs.add(alias(state, column.name(), column.exprId()));
    }
    scalars.partials().forEach(this::add);
  }

  /** Returns the names of the last step's values. It has one replacement for each of ours. */
  private List<Attribute> finishedWithOursLast() {
    List<Attribute> names = callForList(Attribute.class, original, "aggregateAttributes");
    List<Attribute> others = new ArrayList<>();
    List<Attribute> ours = new ArrayList<>();
    for (int i = 0; i < wanted.size(); i++) {
      (isOurs(wanted.get(i)) ? ours : others).add(names.get(i));
    }
    others.addAll(ours);
    return others;
  }

  /** Spark finds the states that a step merges by their place, at the end of its input. */
  private List<Expression> removeStatesFromInputs() {
    int count =
        wanted.stream()
            .filter(FusedStep::merges)
            .mapToInt(aggregate -> stateOf(aggregate.aggregateFunction()).size())
            .sum();
    List<Expression> end = inputs.subList(inputs.size() - count, inputs.size());
    List<Expression> states = List.copyOf(end);
    end.clear();
    return states;
  }

  private Set<Attribute> squaredTerms() {
    Set<Attribute> squared = new HashSet<>();
    for (AggregateExpression aggregate : wanted) {
      if (isOurs(aggregate)
          && !merges(aggregate)
          && ((ExactAggregate<?>) aggregate.aggregateFunction()).function.needsSquares()) {
        squared.add(term(aggregate));
      }
    }
    return squared;
  }

  /** Returns a column with the argument, which is evaluated only for rows that pass the filter. */
  private Attribute term(AggregateExpression aggregate) {
    Expression argument = ((ExactAggregate<?>) aggregate.aggregateFunction()).argument;
    Option<Expression> filter = aggregate.filter();
    Expression term =
        filter.isEmpty() ? argument : new If(filter.get(), argument, nullOf(argument.dataType()));
    return terms.computeIfAbsent(term, key -> alias(term, "term")).toAttribute();
  }

  /** Adds the function with its states on a shelf, and returns its usual state. */
  private Expression shelve(ExactAggregate<?> function, Expression input, int shelves) {
    Shelf<?> shelf = new Shelf<>(function, replacements.size(), shelves);
    ShelvedAggregate shelved = new ShelvedAggregate(toScala(List.of(input)), shelf);
    add(shelved);
    return shelved.state(stateOf(shelved));
  }

  /** Our replacements take even states as arguments, so their modes are those that read rows. */
  private void add(AggregateFunction function) {
    replacements.add(
        new AggregateExpression(
            function,
            isLast ? Complete$.MODULE$ : Partial$.MODULE$,
            false,
            Option.empty(),
            NamedExpression.newExprId()));
  }

  private static boolean isOurs(AggregateExpression aggregate) {
    return aggregate.aggregateFunction() instanceof ExactAggregate;
  }

  private static boolean merges(AggregateExpression aggregate) {
    return aggregate.mode() instanceof PartialMerge$ || aggregate.mode() instanceof Final$;
  }
}
