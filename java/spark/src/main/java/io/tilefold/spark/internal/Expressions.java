package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.SparkVersions.construct;
import static io.tilefold.spark.internal.SparkVersions.toScala;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.types.DataType;
import scala.Option;

/** Builds Spark's own expressions, alike on both of its versions. */
final class Expressions {
  private Expressions() {}

  static Expression literal(Object value) {
    return Literal$.MODULE$.apply(value);
  }

  static Expression nullOf(DataType type) {
    return new Literal(null, type);
  }

  static Expression cast(Expression value, DataType type) {
    return new Cast(value, type, Option.empty());
  }

  /** Returns an expression that Spark knows is never null. */
  static Expression orZero(Expression value) {
    Expression zero = new Literal(cast(literal(0), value.dataType()).eval(null), value.dataType());
    return construct(Coalesce.class, toScala(List.of(value, zero)));
  }

  static Expression array(List<? extends Expression> elements) {
    return construct(CreateArray.class, toScala(elements));
  }

  /** Returns a row whose only column is the value. */
  static Expression rowOf(Expression value) {
    return construct(CreateNamedStruct.class, toScala(List.of(literal("value"), value)));
  }

  static Alias alias(Expression value, String name) {
    return alias(value, name, NamedExpression.newExprId());
  }

  static Alias alias(Expression value, String name, ExprId id) {
    Object none = toScala(List.of());
    return construct(Alias.class, value, name, id, none, Option.empty(), none);
  }

  /** Returns the columns in which a partial aggregation hands on the function's state. */
  static List<Attribute> stateOf(AggregateFunction function) {
    return SparkVersions.callForList(Attribute.class, function, "inputAggBufferAttributes");
  }
}
