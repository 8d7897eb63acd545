package io.tilefold.spark.internal;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.reflect.ConstructorUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.package$;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.classic.ExpressionUtils;
import scala.collection.Iterable;
import scala.collection.Iterator;
import scala.collection.immutable.List$;

/**
 * Lets one jar link against both Spark 4 on Scala 2.13 and Spark 3.5 on Scala 2.12.
 *
 * <p>Scala's {@code Seq} is {@code collection.Seq} in 2.12 and {@code immutable.Seq} in 2.13, so a
 * method that mentions it has two signatures. We call such methods by name, through this class.
 * Where we implement one, we return Scala's {@code List}, which is both, and name the older
 * signature in an interface so that javac writes a bridge method for each. None of this runs for
 * each row.
 */
final class SparkVersions {
  private static final boolean SPARK_3 = package$.MODULE$.SPARK_VERSION().startsWith("3.");

  private SparkVersions() {}

  static Expression expression(Column column) {
    return SPARK_3 ? (Expression) call(column, "expr") : ExpressionUtils.expression(column);
  }

  static Column column(Expression expression) {
    return SPARK_3 ? construct(Column.class, expression) : ExpressionUtils.column(expression);
  }

  /** Calls a method that returns a {@code Seq} of {@code elementType}. */
  static <T> List<T> callForList(
      Class<T> elementType, Object target, String method, Object... arguments) {
    List<T> result = new ArrayList<>();
    for (Object element : toJava((Iterable<?>) call(target, method, arguments))) {
      result.add(elementType.cast(element));
    }
    return result;
  }

  static Object call(Object target, String method, Object... arguments) {
    try {
      return MethodUtils.invokeMethod(target, method, arguments);
    } catch (ReflectiveOperationException e) {
      throw failure(e);
    }
  }

  static <T> T construct(Class<T> type, Object... arguments) {
    try {
      return ConstructorUtils.invokeConstructor(type, arguments);
    } catch (ReflectiveOperationException e) {
      throw failure(e);
    }
  }

  static <T> List<T> toJava(Iterable<? extends T> elements) {
    List<T> result = new ArrayList<>();
    for (Iterator<? extends T> rest = elements.iterator(); rest.hasNext(); ) {
      result.add(rest.next());
    }
    return result;
  }

  static <T> scala.collection.immutable.List<T> toScala(List<? extends T> elements) {
    scala.collection.immutable.List<T> result = List$.MODULE$.empty();
    for (int i = elements.size() - 1; i >= 0; i--) {
      result = result.$colon$colon(elements.get(i));
    }
    return result;
  }

  /** Spark's own exceptions pass through, as they would from a direct call. */
  static LinkageError failure(ReflectiveOperationException e) {
    if (e instanceof InvocationTargetException) {
      return ExceptionUtils.rethrow(e.getCause());
    }
    return new LinkageError(
        "tilefold-spark does not support Spark " + package$.MODULE$.SPARK_VERSION(), e);
  }
}
