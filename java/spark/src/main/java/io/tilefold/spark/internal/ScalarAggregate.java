package io.tilefold.spark.internal;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** The functions of a column of numbers: sum, mean, variance and deviation. */
public final class ScalarAggregate extends ExactAggregate<Total> {
  private static final long serialVersionUID = 1;

  /**
   * Creates the expression. Catalyst also calls this, to copy one.
   *
   * @param function which of them
   * @param argument the values
   * @param bufferOffset where the state is in the row being updated
   * @param inputOffset where the state is in a row being merged
   */
  public ScalarAggregate(
      ExactFunction function, Expression argument, int bufferOffset, int inputOffset) {
    super(function, argument, bufferOffset, inputOffset);
  }

  @Override
  ScalarAggregate copy(Expression newArgument, int newBufferOffset, int newInputOffset) {
    return new ScalarAggregate(function, newArgument, newBufferOffset, newInputOffset);
  }

  @Override
  int sumsIn(Total total) {
    return 1;
  }

  @Override
  public TypeCheckResult checkInputDataTypes() {
    return checkArgument(
        Sum.accepts(argument.dataType()), "FLOAT, DOUBLE, DECIMAL or an integer type");
  }

  @Override
  public DataType dataType() {
    return DataTypes.DoubleType;
  }

  @Override
  public Total createAggregationBuffer() {
    return new Total(0, new Sum(), function.needsSquares() ? ExactNumber.ZERO : null);
  }

  @Override
  public Total update(Total total, InternalRow row) {
    Object term = argument.eval(row);
    if (term != null) {
      total.add(term);
    }
    return total;
  }

  @Override
  public Total merge(Total total, Total other) {
    return total.merge(other);
  }

  @Override
  public @Nullable Object eval(Total total) {
    return total.result(function);
  }

  @Override
  public byte[] serialize(Total total) {
    return total.toBytes();
  }

  @Override
  public Total deserialize(byte[] bytes) {
    return Total.fromBytes(bytes, function.needsSquares());
  }
}
