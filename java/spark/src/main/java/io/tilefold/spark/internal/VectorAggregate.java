package io.tilefold.spark.internal;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NullType;
import org.jspecify.annotations.Nullable;

/** {@code exact_vector_sum}. */
public final class VectorAggregate extends ExactAggregate<VectorTotal> {
  private static final long serialVersionUID = 1;

  /**
   * Creates the expression. Catalyst also calls this, to copy one.
   *
   * @param function {@link ExactFunction#EXACT_VECTOR_SUM}
   * @param arrays the arrays
   * @param bufferOffset as for {@link ScalarAggregate}
   * @param inputOffset as for {@link ScalarAggregate}
   */
  public VectorAggregate(
      ExactFunction function, Expression arrays, int bufferOffset, int inputOffset) {
    super(function, arrays, bufferOffset, inputOffset);
  }

  @Override
  VectorAggregate copy(Expression newArgument, int newBufferOffset, int newInputOffset) {
    return new VectorAggregate(function, newArgument, newBufferOffset, newInputOffset);
  }

  @Override
  int sumsIn(VectorTotal total) {
    return total.length();
  }

  @Override
  public TypeCheckResult checkInputDataTypes() {
    DataType type = argument.dataType();
    return checkArgument(
        type instanceof NullType || (type instanceof ArrayType && Sum.accepts(elementType())),
        "an ARRAY of FLOAT, DOUBLE, DECIMAL or an integer type");
  }

  @Override
  public DataType dataType() {
    return DataTypes.createArrayType(DataTypes.DoubleType, true);
  }

  @Override
  public VectorTotal createAggregationBuffer() {
    return new VectorTotal();
  }

  @Override
  public VectorTotal update(VectorTotal total, InternalRow row) {
    ArrayData array = (ArrayData) argument.eval(row);
    return array == null ? total : total.add(array, elementType());
  }

  @Override
  public VectorTotal merge(VectorTotal total, VectorTotal other) {
    return total.merge(other);
  }

  @Override
  public @Nullable Object eval(VectorTotal total) {
    return total.rounded();
  }

  @Override
  public byte[] serialize(VectorTotal total) {
    return total.toBytes();
  }

  @Override
  public VectorTotal deserialize(byte[] bytes) {
    return VectorTotal.fromBytes(bytes);
  }

  private DataType elementType() {
    return ((ArrayType) argument.dataType()).elementType();
  }
}
