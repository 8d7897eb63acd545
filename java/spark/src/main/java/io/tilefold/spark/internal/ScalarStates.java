package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.Expressions.cast;
import static io.tilefold.spark.internal.Expressions.literal;
import static io.tilefold.spark.internal.Expressions.nullOf;
import static io.tilefold.spark.internal.Expressions.orZero;
import static io.tilefold.spark.internal.Expressions.stateOf;
import static io.tilefold.spark.internal.SparkVersions.toScala;
import static org.apache.spark.sql.types.DataTypes.BinaryType;
import static org.apache.spark.sql.types.DataTypes.BooleanType;
import static org.apache.spark.sql.types.DataTypes.DoubleType;
import static org.apache.spark.sql.types.DataTypes.FloatType;
import static org.apache.spark.sql.types.DataTypes.LongType;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count$;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.ObjectType;

/** Computes the states of one step's {@link ScalarAggregate}s from aggregates of fixed width. */
final class ScalarStates {
  private final boolean grouped;
  private final Set<Attribute> squared;
  private final int shelves;

  // These are maps, so that the functions of one column share their work.
  private final Map<Attribute, FloatSum> floatSums = new HashMap<>();
  private final Map<Expression, AggregateFunction> partials = new LinkedHashMap<>();

  /**
   * Takes the columns whose squares some function needs, and how many shelves the step may have.
   */
  ScalarStates(boolean grouped, Set<Attribute> squared, int shelves) {
    this.grouped = grouped;
    this.squared = squared;
    this.shelves = shelves;
  }

  /** Returns the aggregates that the states so far are computed from. */
  Collection<AggregateFunction> partials() {
    return partials.values();
  }

  Expression stateFor(ExactFunction function, Attribute term) {
    DataType type = term.dataType();
    if (type.equals(DoubleType) || type.equals(FloatType)) {
      if (!grouped && !squared.contains(term)) {
        return batchedState(term);
      }
      FloatSum sum = floatSums.computeIfAbsent(term, this::floatSum);
      return sum.state(partial(sum), function.needsSquares());
    }
    return Call.of(
        Digits.class,
        "state",
        BinaryType,
        count(term),
        literal(type instanceof DecimalType ? ((DecimalType) type).scale() : 0),
        sumOfPowers(term, 1),
        function.needsSquares() ? sumOfPowers(term, 2) : literal(new long[0]));
  }

  /** A task that gives one row can do better than digits, by using the native kernel. */
  private Expression batchedState(Attribute term) {
    Expression total = Literal$.MODULE$.fromObject(new TaskTotal(partials.size()));
    Expression add = Call.of(TaskTotal.class, "add", BooleanType, total, cast(term, DoubleType));
    Expression added = new If(new IsNull(term), nullOf(BooleanType), add);
    return Call.of(TaskTotal.class, "take", BinaryType, total, count(added));
  }

  private FloatSum floatSum(Attribute term) {
    ExactFunction widest =
        squared.contains(term) ? ExactFunction.EXACT_VARIANCE : ExactFunction.EXACT_SUM;
    ScalarAggregate ofStrays = new ScalarAggregate(widest, cast(term, DoubleType), 0, 0);
    return new FloatSum(toScala(List.of(term)), new Shelf<>(ofStrays, floatSums.size(), shelves));
  }

  /** Returns the digits of the sum of the integers or decimals, or of their squares. */
  private Expression sumOfPowers(Attribute term, int power) {
    DataType type = term.dataType();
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
    String digit = power == 1 ? "digit" : "digitOfSquare";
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
    return stateOf(partials.computeIfAbsent(function, unused -> function));
  }
}
