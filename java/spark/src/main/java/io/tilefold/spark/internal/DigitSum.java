package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.Expressions.literal;
import static org.apache.spark.sql.types.DataTypes.LongType;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.collection.Iterable;

/** The sum of integers that come as {@link Digits}, with a long of state for each digit. */
public final class DigitSum extends FixedWidthAggregate {
  private static final long serialVersionUID = 1;

  /**
   * Creates the expression. Catalyst also calls this, to copy one.
   *
   * @param term the digits of a row's integer, lowest first and never null
   */
  public DigitSum(Iterable<Expression> term) {
    super(term, term.size());
  }

  /** Returns the digits of the sum of two integers. */
  static List<Expression> plus(
      List<? extends Expression> digits, List<? extends Expression> addend) {
    List<Expression> sum = new ArrayList<>();
    for (int i = 0; i < digits.size(); i++) {
      String method = i == digits.size() - 1 ? "addToTop" : "add";
      Expression below = i == 0 ? literal(0L) : digits.get(i - 1);
      sum.add(Call.of(Digits.class, method, LongType, digits.get(i), below, addend.get(i)));
    }
    return sum;
  }

  @Override
  DigitSum copy(Iterable<Expression> newArguments) {
    return new DigitSum(newArguments);
  }

  @Override
  List<Expression> updated() {
    return plus(buffer, arguments);
  }

  @Override
  List<Expression> merged(List<Attribute> other) {
    return plus(buffer, other);
  }

  @Override
  public Expression evaluateExpression() {
    return Expressions.array(buffer);
  }

  @Override
  public String prettyName() {
    return "digit_sum";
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
  public List<Object> fields() {
    return List.of(children());
  }
}
