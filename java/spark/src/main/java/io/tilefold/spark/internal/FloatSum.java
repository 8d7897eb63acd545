package io.tilefold.spark.internal;

import static io.tilefold.spark.internal.Expressions.array;
import static io.tilefold.spark.internal.Expressions.cast;
import static io.tilefold.spark.internal.Expressions.literal;
import static io.tilefold.spark.internal.Expressions.orZero;
import static java.util.stream.Collectors.toList;
import static org.apache.spark.sql.types.DataTypes.BinaryType;
import static org.apache.spark.sql.types.DataTypes.BooleanType;
import static org.apache.spark.sql.types.DataTypes.DoubleType;
import static org.apache.spark.sql.types.DataTypes.LongType;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.types.DataType;
import scala.collection.Iterable;

/**
 * The sum of a group's floats or doubles, and of their squares if the shelf keeps those.
 *
 * <p>No small state holds every such sum. So the buffer has digits for one of the {@link Windows},
 * and the handle of the remaining terms on a {@link Shelf}. A group is thus one row, whatever the
 * number of columns and their magnitudes.
 */
public final class FloatSum extends FixedWidthAggregate {
  private static final long serialVersionUID = 1;

  // Where the parts of a buffer start.
  private static final int TALLY = 0;
  private static final int STRAYS = 1;
  private static final int SUM = 2;
  private static final int SQUARES = SUM + Digits.neededFor(Windows.TERM_BITS);
  private static final int END = SQUARES + Digits.neededFor(2 * Windows.TERM_BITS);

  private final Shelf<Total> shelf;

  /**
   * Creates the expression. Catalyst also calls this, to copy one.
   *
   * @param term the one column
   * @param shelf where its strays go
   */
  public FloatSum(Iterable<Expression> term, Shelf<Total> shelf) {
    super(term, shelf.function.function.needsSquares() ? END : SQUARES);
    this.shelf = shelf;
  }

  /** Returns the state of a {@link ScalarAggregate}, from the columns of a buffer. */
  Expression state(List<? extends Attribute> columns, boolean withSquares) {
    return Call.of(
        Windows.class,
        "state",
        BinaryType,
        shelf.literal(),
        columns.get(STRAYS),
        columns.get(TALLY),
        array(columns.subList(SUM, SQUARES)),
        withSquares ? array(columns.subList(SQUARES, END)) : literal(new long[0]));
  }

  @Override
  FloatSum copy(Iterable<Expression> newArguments) {
    return new FloatSum(newArguments, shelf);
  }

  @Override
  List<Expression> updated() {
    Expression term = orZero(cast(arguments.get(0), DoubleType));
    Expression place = call("place", LongType, buffer.get(TALLY), term);
    Expression isNull = new IsNull(arguments.get(0));

    List<Expression> updated = new ArrayList<>();
    updated.add(call("tally", LongType, buffer.get(TALLY), isNull, term, place));
    updated.add(call("addIfStray", LongType, shelf.literal(), buffer.get(STRAYS), term, place));
    updated.addAll(plus("digit", buffer.subList(SUM, SQUARES), term, place));
    updated.addAll(plus("digitOfSquare", buffer.subList(SQUARES, width()), term, place));
    return updated;
  }

  /** Where the windows differ, all of the other buffer goes to the shelf. */
  @Override
  List<Expression> merged(List<Attribute> other) {
    Expression differ = call("differ", BooleanType, buffer.get(TALLY), other.get(TALLY));
    List<Expression> kept =
        other.stream().<Expression>map(part -> new If(differ, literal(0L), part)).collect(toList());

    List<Expression> merged = new ArrayList<>();
    merged.add(call("mergeTallies", LongType, buffer.get(TALLY), kept.get(TALLY)));
    merged.add(
        new If(
            differ,
            shelf.call("addState", LongType, buffer.get(STRAYS), state(other, width() == END)),
            shelf.call("merge", LongType, buffer.get(STRAYS), other.get(STRAYS))));
    merged.addAll(DigitSum.plus(buffer.subList(SUM, SQUARES), kept.subList(SUM, SQUARES)));
    merged.addAll(DigitSum.plus(buffer.subList(SQUARES, width()), kept.subList(SQUARES, width())));
    return merged;
  }

  @Override
  public Expression evaluateExpression() {
    return state(buffer, width() == END);
  }

  @Override
  public String prettyName() {
    return "digit_sum";
  }

  @Override
  public DataType dataType() {
    return BinaryType;
  }

  @Override
  public boolean nullable() {
    return false;
  }

  @Override
  public List<Object> fields() {
    return List.of(children(), shelf);
  }

  private int width() {
    return buffer.size();
  }

  private static List<Expression> plus(
      String digit, List<? extends Expression> digits, Expression term, Expression place) {
    return DigitSum.plus(
        digits,
        IntStream.range(0, digits.size())
            .mapToObj(i -> call(digit, LongType, term, place, literal(i)))
            .collect(toList()));
  }

  private static Expression call(String method, DataType type, Expression... values) {
    return Call.of(Windows.class, method, type, values);
  }
}
