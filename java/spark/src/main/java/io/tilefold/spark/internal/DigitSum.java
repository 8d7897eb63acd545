package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.Expressions.literal;
import static io.tilefold.spark.internal.SparkVersions.toJava;
import static io.tilefold.spark.internal.SparkVersions.toScala;
import static org.apache.spark.sql.types.DataTypes.LongType;

import java.util.ArrayList;
import java.util.Collections;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import scala.collection.IndexedSeq;
import scala.collection.Iterable;
import scala.collection.Iterator;
import scala.collection.immutable.List;

/** The sum of integers that come as {@link Digits}, with a long of state for each digit. */
public final class DigitSum extends DeclarativeAggregate implements CaseClass, Scala212Aggregate {
  private static final long serialVersionUID = 1;

  private final ArrayList<Expression> term;
  private final ArrayList<AttributeReference> buffer = new ArrayList<>();

  /**
   * Creates the expression. Catalyst also calls this, to copy one.
   *
   * @param term the digits of a row's integer, lowest first and never null
   */
  public DigitSum(Iterable<Expression> term) {
    this.term = new ArrayList<>(toJava(term));
    for (int i = 0; i < this.term.size(); i++) {
      buffer.add(
          DataTypeUtils.toAttribute(DataTypes.createStructField("digit" + i, LongType, false)));
    }
  }

  @Override
  public List<AttributeReference> aggBufferAttributes() {
    return toScala(buffer);
  }

  @Override
  public List<Expression> initialValues() {
    return toScala(Collections.nCopies(buffer.size(), literal(0L)));
  }

  @Override
  public List<Expression> updateExpressions() {
    return plus(term);
  }

  @Override
  public List<Expression> mergeExpressions() {
    return plus(Expressions.stateOf(this));
  }

  @Override
  public Expression evaluateExpression() {
    return Expressions.array(buffer);
  }

  private List<Expression> plus(java.util.List<? extends Expression> addend) {
    ArrayList<Expression> sum = new ArrayList<>();
    for (int i = 0; i < buffer.size(); i++) {
      String method = i == buffer.size() - 1 ? "addToTop" : "add";
      Expression below = i == 0 ? literal(0L) : buffer.get(i - 1);
      sum.add(Call.of(Digits.class, method, LongType, buffer.get(i), below, addend.get(i)));
    }
    return toScala(sum);
  }

  @Override
  public String prettyName() {
    return "digit_sum";
  }

  /** Keeps the digits' formulas out of printed plans. */
  @Override
  public Iterator<Object> flatArguments() {
    Iterable<Object> shown = toScala(toJava(references()));
    return shown.iterator();
  }

  @Override
  public DataType dataType() {
    return DataTypes.createArrayType(LongType, false);
  }

  @Override
  public boolean nullable() {
    return false;
  }

  @Override
  public List<Expression> children() {
    return toScala(term);
  }

  @Override
  public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
    return new DigitSum(children);
  }

  @Override
  public Expression withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<Expression> children) {
    return new DigitSum(children);
  }

  @Override
  public java.util.List<Object> fields() {
    return java.util.List.of(children());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DigitSum && term.equals(((DigitSum) other).term);
  }

  @Override
  public int hashCode() {
    return term.hashCode();
  }
}
