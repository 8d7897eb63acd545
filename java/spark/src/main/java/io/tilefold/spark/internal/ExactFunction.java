package io.tilefold.spark.internal;

import java.util.List;
import java.util.Locale;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkBuildInfo;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.NamedArgumentExpression;
import scala.Function1;
import scala.Tuple3;
import scala.collection.Iterable;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** The functions that this library gives Spark, and the ways of handing them over. */
public enum ExactFunction {
  /** The true sum. */
  EXACT_SUM("the true sum of the values, rounded once", "(1e100), (1), (-1e100)", "1.0"),
  /** The true mean. */
  EXACT_AVG("the true mean of the values, rounded once", "(0.1D), (0.1D), (0.1D)", "0.1"),
  /** The true sample variance. */
  EXACT_VARIANCE(
      "the true sample variance of the values, rounded once", "(0.1), (0.2), (0.6)", "0.07"),
  /** The true sample standard deviation. */
  EXACT_STDDEV(
      "the true sample standard deviation of the values, rounded once",
      "(0.1), (0.2), (0.3)",
      "0.1"),
  /** The true sum at each position of the arrays. */
  EXACT_VECTOR_SUM(
      "the true element-wise sum of the arrays, each element rounded once",
      "(array(0.1, 1)), (array(0.2, 2))",
      "[0.3,3.0]");

  private static final String SOURCE = "java_udf";

  private final String result;
  private final String exampleRows;
  private final String exampleResult;

  ExactFunction(String result, String exampleRows, String exampleResult) {
    this.result = result;
    this.exampleRows = exampleRows;
    this.exampleResult = exampleResult;
  }

  /**
   * Applies the function to a column.
   *
   * @param argument the values
   * @return the aggregate
   */
  public Column column(Column argument) {
    return SparkVersions.column(of(SparkVersions.expression(argument)).toAggregateExpression());
  }

  /**
   * Registers the function in a running session.
   *
   * @param spark the session
   */
  public void registerIn(SparkSession spark) {
    FunctionRegistry registry = spark.sessionState().functionRegistry();
    Function1<Seq<Expression>, Expression> builder = builder();
    registry.createOrReplaceTempFunction(sqlName(), builder, SOURCE);
    // That call takes no description, but knows how this version of Spark qualifies the name.
    for (FunctionIdentifier name :
        SparkVersions.callForList(FunctionIdentifier.class, registry, "listFunction")) {
      if (registry.lookupFunctionBuilder(name).contains(builder)) {
        registry.registerFunction(name, description(), builder);
      }
    }
  }

  /**
   * Registers the function for sessions to come.
   *
   * @param extensions what those sessions are built with
   */
  public void injectInto(SparkSessionExtensions extensions) {
    extensions.injectFunction(
        new Tuple3<>(new FunctionIdentifier(sqlName()), description(), builder()));
  }

  boolean needsSquares() {
    return this == EXACT_VARIANCE || this == EXACT_STDDEV;
  }

  String sqlName() {
    return name().toLowerCase(Locale.ROOT);
  }

  private ExpressionInfo description() {
    String usage = "_FUNC_(expr) - Returns " + result + ".";
    String example =
        String.format(
            "%n    Examples:%n      > SELECT _FUNC_(x) FROM VALUES %s AS t(x);%n       %s%n  ",
            exampleRows, exampleResult);
    return new ExpressionInfo(
        getClass().getName(), null, sqlName(), usage, "", example, "", "agg_funcs", "", "", SOURCE);
  }

  /** Takes an Iterable, since {@code Seq} names one class in Scala 2.12 and another in 2.13. */
  private <S extends Iterable<Expression>> Function1<S, Expression> builder() {
    return arguments -> of(onlyArgument(SparkVersions.toJava(arguments)));
  }

  private Expression onlyArgument(List<Expression> arguments) {
    String name = "`" + sqlName() + "`";
    if (arguments.size() != 1) {
      return refuse(
          "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
          new Map.Map4<>(
              "functionName",
              name,
              "expectedNum",
              "1",
              "actualNum",
              Integer.toString(arguments.size()),
              "docroot",
              SparkBuildInfo.spark_doc_root()));
    }
    if (arguments.get(0) instanceof NamedArgumentExpression) {
      return refuse("NAMED_PARAMETERS_NOT_SUPPORTED", new Map.Map1<>("functionName", name));
    }
    return arguments.get(0);
  }

  /** Throws what Spark's own functions do. Java alone takes it for a checked exception. */
  private static Expression refuse(String condition, Map<String, String> parameters) {
    return ExceptionUtils.rethrow(new AnalysisException(condition, parameters));
  }

  private ExactAggregate<?> of(Expression argument) {
    return this == EXACT_VECTOR_SUM
        ? new VectorAggregate(this, argument, 0, 0)
        : new ScalarAggregate(this, argument, 0, 0);
  }
}
