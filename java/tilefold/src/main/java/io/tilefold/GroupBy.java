package io.tilefold;

import static java.util.Objects.requireNonNull;

import io.tilefold.bridge.Bridge;
import io.tilefold.bridge.Checks;
import io.tilefold.bridge.Operand;
import io.tilefold.bridge.Routine;
import java.util.Arrays;

/**
 * Several folds of rows by one key, in one pass, with results that don't depend on the order of the
 * rows. Immutable: nothing is computed before {@link #run}.
 *
 * <pre>{@code
 * GroupBy.of(store.where(day.atMost(last)), stores)
 *     .fold(Op.SUM, price.times(quantity), revenue)
 *     .fold(Stat.COUNT, price, sales)
 *     .run();
 * }</pre>
 *
 * <p>A sum or a mean is the true value, rounded once, under {@link ExactSum}'s rules for NaN and
 * infinities. Variances have the accuracy of {@link Stats}. A row whose key or value is absent is
 * left out. A group with nothing present has the count and the sum 0. Its mean, variance and
 * extremes are NaN, but for the identity in an integer output.
 *
 * <p>See the <a href="package-summary.html#rules">rules for views</a>.
 */
public final class GroupBy {
  private static final int MAX_FOLDS = 64;

  private final int groups;
  private final int[] aggregates;

  /** The keys, and then the values of each fold. */
  private final View[] inputs;

  private final View[] outputs;

  private GroupBy(int groups, int[] aggregates, View[] inputs, View[] outputs) {
    this.groups = groups;
    this.aggregates = aggregates;
    this.inputs = inputs;
    this.outputs = outputs;
  }

  /**
   * Groups rows by their keys.
   *
   * @param keys of one axis: a mask, or integers from 0 to {@code groups - 1}
   */
  public static GroupBy of(View keys, int groups) {
    View[] inputs = {requireNonNull(keys, "keys is null")};
    GroupBy none = new GroupBy(Checks.size(groups, "groups"), new int[0], inputs, new View[0]);
    none.call(Routine.GROUP_BY_CHECK);
    return none;
  }

  /**
   * Returns these folds and one more: the sum, mean, minimum or maximum of each group's values.
   *
   * @param op any but {@link Op#PRODUCT}
   * @param values shaped as the keys
   * @param out with an element for each group, of a type as for {@link Reduce#along}
   * @throws IllegalArgumentException if a type or shape doesn't fit, or there are 64 folds already
   */
  public GroupBy fold(Op op, View values, View out) {
    return with(Op.tag(op), values, out);
  }

  /**
   * As {@link #fold(Op, View, View)}, for the count, a variance or a deviation. The latter read the
   * rows a second time.
   *
   * @param out with an element for each group, of a type as for {@link Stats#along}
   */
  public GroupBy fold(Stat stat, View values, View out) {
    return with(Stat.aggregate(stat), values, out);
  }

  /**
   * Writes all outputs, or none if it throws. Steps that several folds share are computed once.
   *
   * @throws IndexOutOfBoundsException if a key that is present is outside the groups
   * @throws ArithmeticException if a sum doesn't fit its integer output
   * @throws IllegalArgumentException if two outputs overlap
   */
  public void run() {
    call(Routine.GROUP_BY);
  }

  private GroupBy with(int aggregate, View values, View out) {
    if (aggregates.length == MAX_FOLDS) {
      throw new IllegalArgumentException("one more fold would pass the limit of " + MAX_FOLDS);
    }
    View[] columns = {inputs[0], requireNonNull(values, "values is null")};
    View[] target = {requireNonNull(out, "out is null")};
    new GroupBy(groups, new int[] {aggregate}, columns, target).call(Routine.GROUP_BY_CHECK);
    int[] all = Arrays.copyOf(aggregates, aggregates.length + 1);
    all[aggregates.length] = aggregate;
    return new GroupBy(groups, all, appended(inputs, values), appended(outputs, out));
  }

  private void call(Routine routine) {
    Operand sources = View.inputs(inputs, "values");
    Bridge.call(routine, groups, 0, aggregates, sources, View.outputs(outputs, "out"));
  }

  private static View[] appended(View[] views, View last) {
    View[] all = Arrays.copyOf(views, views.length + 1);
    all[views.length] = last;
    return all;
  }
}
