package io.tilefold.spark.internal;

import static org.apache.spark.sql.types.DataTypes.BinaryType;
import static org.apache.spark.sql.types.DataTypes.LongType;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.Iterable;

/** Any {@link ExactAggregate}, with its state on a {@link Shelf} and only the handle in the row. */
public final class ShelvedAggregate extends FixedWidthAggregate {
  private static final long serialVersionUID = 1;

  private final Shelf<?> shelf;

  /**
   * Creates the expression. Catalyst also calls this, to copy one.
   *
   * @param input the one column: the function's argument, or else its states from an earlier step,
   *     which are binary as no argument is
   * @param shelf the function and its states
   */
  public ShelvedAggregate(Iterable<Expression> input, Shelf<?> shelf) {
    super(input, 1);
    this.shelf = shelf;
  }

  /** Returns the function's usual state, from the columns of a buffer. */
  Expression state(List<Attribute> columns) {
    return shelf.call("state", BinaryType, columns.get(0));
  }

  @Override
  ShelvedAggregate copy(Iterable<Expression> newArguments) {
    return new ShelvedAggregate(newArguments, shelf);
  }

  @Override
  List<Expression> updated() {
    Expression input = arguments.get(0);
    Expression handle = buffer.get(0);
    Expression added =
        input.dataType().equals(BinaryType)
            ? shelf.call("addState", LongType, handle, input)
            : shelf.call("addRow", LongType, handle, Expressions.rowOf(input));
    return List.of(new If(new IsNull(input), handle, added));
  }

  @Override
  List<Expression> merged(List<Attribute> other) {
    return List.of(shelf.call("merge", LongType, buffer.get(0), other.get(0)));
  }

  @Override
  public Expression evaluateExpression() {
    DataType row = new StructType().add("result", dataType());
    return new GetStructField(shelf.call("result", row, buffer.get(0)), 0, Option.empty());
  }

  @Override
  public String prettyName() {
    return "shelved_" + shelf.function.prettyName();
  }

  @Override
  public DataType dataType() {
    return shelf.function.dataType();
  }

  @Override
  public boolean nullable() {
    return true;
  }

  @Override
  public List<Object> fields() {
    return List.of(children(), shelf);
  }
}
