package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.SparkVersions.construct;
import static io.tilefold.spark.internal.SparkVersions.toJava;
import static io.tilefold.spark.internal.SparkVersions.toScala;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.Block;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeBlock;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.collection.IndexedSeq;
import scala.collection.Iterable;

/**
 * A call of a public static method, whose arguments and result are never null. Spark's {@code
 * StaticInvoke} differs between versions, and passes each argument through a field, which costs
 * more than our methods do.
 */
public final class Call extends Expression implements CaseClass, Scala212Expression {
  private static final long serialVersionUID = 1;

  private final Class<?> owner;
  private final String name;
  private final DataType type;
  private final ArrayList<Expression> arguments;

  /** Looked up only where Spark does not generate code. */
  private transient @Nullable Method method;

  /**
   * Creates the expression. Catalyst also calls this, to copy one.
   *
   * @param owner the method's class
   * @param name the method, which must not be overloaded
   * @param type what it returns
   * @param arguments what it takes
   */
  public Call(Class<?> owner, String name, DataType type, Iterable<Expression> arguments) {
    this.owner = owner;
    this.name = name;
    this.type = type;
    this.arguments = new ArrayList<>(toJava(arguments));
  }

  static Call of(Class<?> owner, String name, DataType type, Expression... arguments) {
    return new Call(owner, name, type, toScala(List.of(arguments)));
  }

  @Override
  public Object eval(InternalRow row) {
    if (method == null) {
      method =
          Arrays.stream(owner.getMethods())
              .filter(candidate -> candidate.getName().equals(name))
              .findAny()
              .orElseThrow();
    }
    try {
      return method.invoke(null, arguments.stream().map(argument -> argument.eval(row)).toArray());
    } catch (ReflectiveOperationException e) {
      throw SparkVersions.failure(e);
    }
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode result) {
    StringBuilder source = new StringBuilder();
    StringJoiner call = new StringJoiner(", ", owner.getName() + "." + name + "(", ")");
    for (Expression argument : arguments) {
      ExprCode input = argument.genCode(context);
      source.append(input.code()).append('\n');
      call.add(input.value().code());
    }
    source.append(
        String.format("%s %s = %s;", CodeGenerator.javaType(type), result.value().code(), call));
    Block block =
        construct(CodeBlock.class, toScala(List.of(source.toString())), toScala(List.of()));
    ExprCode nonNull = ExprCode.forNonNullValue(result.value());
    return new ExprCode(block, nonNull.isNull(), nonNull.value());
  }

  @Override
  public boolean nullable() {
    return false;
  }

  @Override
  public DataType dataType() {
    return type;
  }

  @Override
  public scala.collection.immutable.List<Expression> children() {
    return toScala(arguments);
  }

  @Override
  public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
    return new Call(owner, name, type, children);
  }

  @Override
  public Expression withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<Expression> children) {
    return new Call(owner, name, type, children);
  }

  @Override
  public List<Object> fields() {
    return List.of(owner, name, type, children());
  }

  @Override
  public String toString() {
    return arguments.stream()
        .map(Expression::toString)
        .collect(Collectors.joining(", ", owner.getSimpleName() + "." + name + "(", ")"));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Call && fields().equals(((Call) other).fields());
  }

  @Override
  public int hashCode() {
    return List.of(name, arguments).hashCode();
  }
}
