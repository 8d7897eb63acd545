package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.SparkVersions.toJava;
import static io.tilefold.spark.internal.SparkVersions.toScala;

import java.util.ArrayList;
import java.util.Collections;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import scala.collection.IndexedSeq;
import scala.collection.Iterable;
import scala.collection.Iterator;
import scala.collection.immutable.List;

/**
 * The Catalyst plumbing of an aggregate whose state is a few longs, which start at zero. Spark's
 * hash aggregate can hold, spill and generate code for such a state.
 */
public abstract class FixedWidthAggregate extends DeclarativeAggregate
    implements CaseClass, Scala212Aggregate {
  private static final long serialVersionUID = 1;

  final ArrayList<Expression> arguments;
  final ArrayList<AttributeReference> buffer = new ArrayList<>();

  FixedWidthAggregate(Iterable<Expression> arguments, int longs) {
    this.arguments = new ArrayList<>(toJava(arguments));
    for (int i = 0; i < longs; i++) {
      buffer.add(
          DataTypeUtils.toAttribute(
              DataTypes.createStructField("state" + i, DataTypes.LongType, false)));
    }
  }

  abstract FixedWidthAggregate copy(Iterable<Expression> newArguments);

  /** Returns the buffer after a row. */
  abstract java.util.List<Expression> updated();

  /** Returns the buffer after merging another, which Spark does when it has spilled. */
  abstract java.util.List<Expression> merged(java.util.List<Attribute> other);

  @Override
  public final List<AttributeReference> aggBufferAttributes() {
    return toScala(buffer);
  }

  @Override
  public final List<Expression> initialValues() {
    return toScala(Collections.nCopies(buffer.size(), Expressions.literal(0L)));
  }

  @Override
  public final List<Expression> updateExpressions() {
    return toScala(updated());
  }

  @Override
  public final List<Expression> mergeExpressions() {
    return toScala(merged(Expressions.stateOf(this)));
  }

  /** Keeps the formulas out of printed plans. */
  @Override
  public final Iterator<Object> flatArguments() {
    Iterable<Object> shown = toScala(toJava(references()));
    return shown.iterator();
  }

  @Override
  public final List<Expression> children() {
    return toScala(arguments);
  }

  @Override
  public final Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
    return copy(children);
  }

  @Override
  public final Expression withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<Expression> children) {
    return copy(children);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof FixedWidthAggregate
        && canEqual(other)
        && fields().equals(((FixedWidthAggregate) other).fields());
  }

  @Override
  public final int hashCode() {
    return arguments.hashCode();
  }
}
