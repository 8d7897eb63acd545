package io.tilefold.spark.internal;

import static java.util.stream.Collectors.toList;
import static org.apache.spark.sql.types.DataTypes.BinaryType;
import static org.apache.spark.sql.types.DataTypes.BooleanType;
import static org.apache.spark.sql.types.DataTypes.DateType;
import static org.apache.spark.sql.types.DataTypes.StringType;
import static org.apache.spark.sql.types.DataTypes.TimestampNTZType;
import static org.apache.spark.sql.types.DataTypes.TimestampType;

import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.BitAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.TypedImperativeAggregate;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;

/** The aggregates of one step that are not ours, and what they need of its operator. */
final class Neighbours {
  private final List<AggregateFunction> functions;

  Neighbours(List<AggregateExpression> aggregates) {
    functions =
        aggregates.stream()
            .map(AggregateExpression::aggregateFunction)
            .filter(function -> !(function instanceof ExactAggregate))
            .collect(toList());
  }

  /** Tells whether Spark would give them its object aggregate even without our functions. */
  boolean holdObjects() {
    return functions.stream().anyMatch(TypedImperativeAggregate.class::isInstance);
  }

  /** Tells whether Spark's hash aggregate can hold them. */
  boolean haveFixedWidth() {
    return functions.stream()
        .flatMap(function -> Arrays.stream(function.aggBufferSchema().fields()))
        .allMatch(field -> UnsafeRow.isMutable(field.dataType()));
  }

  /** Even a sum of integers does, where it throws on an overflow. */
  boolean mayDependOnOrder() {
    return !functions.stream().allMatch(Neighbours::ignoresOrder);
  }

  private static boolean ignoresOrder(AggregateFunction function) {
    if (function instanceof Min || function instanceof Max) {
      return tiesAreIdentical(function.dataType());
    }
    return function instanceof Count || function instanceof BitAggregate;
  }

  /** The two zeros of a float tie, and so do unlike strings under a collation. */
  private static boolean tiesAreIdentical(DataType type) {
    return type instanceof IntegralType
        || type instanceof DecimalType
        || List.of(BooleanType, DateType, TimestampType, TimestampNTZType, StringType, BinaryType)
            .contains(type);
  }
}
