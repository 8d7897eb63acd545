package io.tilefold.spark.internal;

import java.util.List;
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.ImperativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.TypedImperativeAggregate;
import org.jspecify.annotations.Nullable;
import scala.collection.IndexedSeq;
import scala.collection.Iterable;
import scala.collection.Iterator;

/**
 * The Catalyst plumbing of an aggregate with one argument and a state of type {@code S}.
 *
 * <p>Spark's public {@code Aggregator} would be simpler, but it casts its input to one declared
 * type, which would round longs and decimals before we saw them.
 */
abstract class ExactAggregate<S> extends TypedImperativeAggregate<S>
    implements CaseClass, Scala212Expression {
  private static final long serialVersionUID = 1;

  final ExactFunction function;

  @SuppressWarnings("serial") // Every concrete expression is serializable.
  final Expression argument;

  private final int bufferOffset;
  private final int inputOffset;

  ExactAggregate(ExactFunction function, Expression argument, int bufferOffset, int inputOffset) {
    this.function = function;
    this.argument = argument;
    this.bufferOffset = bufferOffset;
    this.inputOffset = inputOffset;
  }

  abstract ExactAggregate<S> copy(Expression newArgument, int newBufferOffset, int newInputOffset);

  /** Returns how many sums a state holds, as a measure of its memory. */
  abstract int sumsIn(S state);

  /** Passes the argument's type if it is {@code accepted}, and else says what is {@code wanted}. */
  final TypeCheckResult checkArgument(boolean accepted, String wanted) {
    if (accepted) {
      return super.checkInputDataTypes();
    }
    return new TypeCheckResult.TypeCheckFailure(
        String.format("%s takes %s, not %s", prettyName(), wanted, argument.dataType().sql()));
  }

  @Override
  public final String prettyName() {
    return function.sqlName();
  }

  /** Keeps the offsets out of printed plans. */
  @Override
  public final Iterator<Object> flatArguments() {
    Iterable<Object> shown = SparkVersions.toScala(List.of(argument));
    return shown.iterator();
  }

  @Override
  public final boolean nullable() {
    return true;
  }

  @Override
  public final int mutableAggBufferOffset() {
    return bufferOffset;
  }

  @Override
  public final int inputAggBufferOffset() {
    return inputOffset;
  }

  @Override
  public final ImperativeAggregate withNewMutableAggBufferOffset(int offset) {
    return copy(argument, offset, inputOffset);
  }

  @Override
  public final ImperativeAggregate withNewInputAggBufferOffset(int offset) {
    return copy(argument, bufferOffset, offset);
  }

  @Override
  public final scala.collection.immutable.List<Expression> children() {
    return SparkVersions.toScala(List.of(argument));
  }

  @Override
  public final Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
    return copy(SparkVersions.<Expression>toJava(children).get(0), bufferOffset, inputOffset);
  }

  @Override
  public final Expression withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<Expression> children) {
    return withNewChildrenInternal((IndexedSeq<Expression>) children);
  }

  @Override
  public final List<Object> fields() {
    return List.of(function, argument, bufferOffset, inputOffset);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof ExactAggregate && fields().equals(((ExactAggregate<?>) other).fields());
  }

  @Override
  public final int hashCode() {
    return List.of(prettyName(), argument).hashCode();
  }
}
