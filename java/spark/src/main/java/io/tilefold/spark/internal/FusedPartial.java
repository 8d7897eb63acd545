package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.Expressions.alias;
import static io.tilefold.spark.internal.Expressions.cast;
import static io.tilefold.spark.internal.Expressions.literal;
import static io.tilefold.spark.internal.Expressions.nullOf;
import static io.tilefold.spark.internal.Expressions.orZero;
import static io.tilefold.spark.internal.Expressions.stateOf;
import static io.tilefold.spark.internal.SparkVersions.callForList;
import static io.tilefold.spark.internal.SparkVersions.construct;
import static io.tilefold.spark.internal.SparkVersions.toScala;
import static org.apache.spark.sql.types.DataTypes.BinaryType;
import static org.apache.spark.sql.types.DataTypes.BooleanType;
import static org.apache.spark.sql.types.DataTypes.DoubleType;
import static org.apache.spark.sql.types.DataTypes.FloatType;
import static org.apache.spark.sql.types.DataTypes.IntegerType;
import static org.apache.spark.sql.types.DataTypes.LongType;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Partial$;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.ObjectType;
import scala.Option;

/**
 * Rebuilds a partial aggregation with states of fixed width, which Spark's hash aggregate can hold,
 * spill and generate code for. A projection then turns them into our usual states.
 *
 * <p>No small state holds every sum of doubles, so a term's {@linkplain Digits window} joins the
 * grouping keys. Nearly every group lies in one window. Any other comes out as several rows, which
 * the final aggregation merges as it does those of several partitions.
 */
final class FusedPartial {
  private final ObjectHashAggregateExec original;
  private final List<NamedExpression> keys;

  // These are maps, so that the functions of one column share their work.
  private final Map<Expression, Alias> terms = new LinkedHashMap<>();
  private final Map<Expression, Alias> windows = new LinkedHashMap<>();
  private final Map<Expression, AggregateFunction> partials = new LinkedHashMap<>();

  private final List<AggregateExpression> aggregates = new ArrayList<>();
  private final List<Expression> outputs = new ArrayList<>();

  FusedPartial(ObjectHashAggregateExec original) {
    this.original = original;
    keys = callForList(NamedExpression.class, original, "groupingExpressions");
    keys.forEach(key -> outputs.add(key.toAttribute()));

    List<AggregateExpression> wanted = FusedSumStrategy.aggregatesOf(original);
    boolean oneRow = keys.isEmpty() && wanted.stream().noneMatch(FusedPartial::squaresFloats);
    for (AggregateExpression aggregate : wanted) {
      AggregateFunction function = aggregate.aggregateFunction();
      if (function instanceof ScalarAggregate) {
        Attribute term = term(((ScalarAggregate) function).argument, aggregate.filter());
        Expression state =
            oneRow && isFloating(term.dataType())
                ? batchedState(term)
                : digitState(term, ((ScalarAggregate) function).function.needsSquares());
        Attribute column = stateOf(function).get(0);
        outputs.add(alias(state, column.name(), column.exprId()));
      } else {
        aggregates.add(aggregate);
        outputs.addAll(stateOf(function));
      }
    }
  }

  /** Tells whether a group's rows may be parted, and so be merged out of their order. */
  boolean splitsGroups() {
    return !windows.isEmpty();
  }

  /** Returns a plan with the columns of the original. */
  SparkPlan plan() {
    List<Expression> inputs = callForList(Expression.class, original.child(), "output");
    inputs.addAll(terms.values());
    // Spark's first-level hash keeps consecutive values of the last key close, and free of clashes.
    List<NamedExpression> allKeys = new ArrayList<>(windows.values());
    allKeys.addAll(keys);

    List<Attribute> buffers = new ArrayList<>();
    List<Attribute> results = new ArrayList<>();
    allKeys.forEach(key -> results.add(key.toAttribute()));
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
            toScala(allKeys),
            toScala(aggregates),
            toScala(buffers),
            original.initialInputBufferOffset(),
            toScala(results),
            construct(ProjectExec.class, toScala(inputs), original.child()));
    return construct(ProjectExec.class, toScala(outputs), hashAggregate);
  }

  /** Returns a column with the argument, which is evaluated only for rows that pass the filter. */
  private Attribute term(Expression argument, Option<Expression> filter) {
    Expression term =
        filter.isEmpty() ? argument : new If(filter.get(), argument, nullOf(argument.dataType()));
    return terms.computeIfAbsent(term, key -> alias(term, "term")).toAttribute();
  }

  /** A task that gives one row can do better than digits, by using the native kernel. */
  private Expression batchedState(Attribute term) {
    Expression total = Literal$.MODULE$.fromObject(new TaskTotal(aggregates.size()));
    Expression add = Call.of(TaskTotal.class, "add", BooleanType, total, cast(term, DoubleType));
    Expression added = new If(new IsNull(term), nullOf(BooleanType), add);
    return Call.of(TaskTotal.class, "take", BinaryType, total, count(added));
  }

  private Expression digitState(Attribute term, boolean needsSquares) {
    DataType type = term.dataType();
    Expression window = literal(0);
    if (isFloating(type)) {
      Expression key = Call.of(Digits.class, "window", IntegerType, orZero(cast(term, DoubleType)));
      window = windows.computeIfAbsent(term, unused -> alias(key, "window")).toAttribute();
    }
    return Call.of(
        Digits.class,
        "state",
        BinaryType,
        count(term),
        window,
        literal(type instanceof DecimalType ? ((DecimalType) type).scale() : 0),
        sumOfPowers(term, 1),
        needsSquares ? sumOfPowers(term, 2) : literal(new long[0]));
  }

  /** Returns the digits of the sum of the terms, or of their squares. */
  private Expression sumOfPowers(Attribute term, int power) {
    DataType type = term.dataType();
    String digit = power == 1 ? "digit" : "digitOfSquare";
    if (isFloating(type)) {
      Expression value = orZero(cast(term, DoubleType));
      Expression significand = Call.of(Digits.class, "significand", LongType, value);
      Expression shift = Call.of(Digits.class, "shift", IntegerType, value);
      return digitSum(
          power * Digits.WINDOW_BITS,
          i -> Call.of(Digits.class, digit, LongType, significand, shift, literal(i)));
    }
    if (type instanceof DecimalType
        && ((DecimalType) type).precision() > Decimal.MAX_LONG_DIGITS()) {
      Expression scale = literal(((DecimalType) type).scale());
      DataType large = new ObjectType(BigInteger.class);
      Expression value =
          Call.of(Digits.class, "unscaledPower", large, orZero(term), scale, literal(power));
      return digitSum(
          BigInteger.TEN.pow(power * ((DecimalType) type).precision()).bitLength(),
          i -> Call.of(Digits.class, "digitOfLarge", LongType, value, literal(i)));
    }
    Expression value =
        orZero(type instanceof DecimalType ? new UnscaledValue(term) : cast(term, LongType));
    return digitSum(
        power * (Long.SIZE - 1),
        i -> Call.of(Digits.class, digit, LongType, value, literal(0), literal(i)));
  }

  private Expression digitSum(int termBits, IntFunction<Expression> digitAt) {
    List<Expression> digits = new ArrayList<>();
    for (int i = 0; i < Digits.neededFor(termBits); i++) {
      digits.add(digitAt.apply(i));
    }
    return Expressions.array(partial(new DigitSum(toScala(digits))));
  }

  private Expression count(Expression value) {
    return partial(Count$.MODULE$.apply(value)).get(0);
  }

  /** Adds the function unless an equal one is there, and returns the columns of its state. */
  private List<Attribute> partial(AggregateFunction function) {
    AggregateFunction earlier = partials.putIfAbsent(function, function);
    if (earlier != null) {
      return stateOf(earlier);
    }
    aggregates.add(
        new AggregateExpression(
            function, Partial$.MODULE$, false, Option.empty(), NamedExpression.newExprId()));
    return stateOf(function);
  }

  private static boolean squaresFloats(AggregateExpression aggregate) {
    AggregateFunction function = aggregate.aggregateFunction();
    return function instanceof ScalarAggregate
        && ((ScalarAggregate) function).function.needsSquares()
        && isFloating(((ScalarAggregate) function).argument.dataType());
  }

  private static boolean isFloating(DataType type) {
    return type.equals(DoubleType) || type.equals(FloatType);
  }
}
