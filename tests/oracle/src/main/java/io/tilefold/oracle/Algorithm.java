package io.tilefold.oracle;

/**
 * The calls that multiply matrices, fold by key, order, or move along a line. Each input is stored
 * about half of the time, and otherwise derived.
 */
public enum Algorithm {
  /** The spec's shape is (…, m, k, n). Ones stand for the first axes of a shorter one. */
  MAT_MUL,
  /** The spec's shape ends in (m, k, n). */
  SQUARED_EUCLIDEAN,
  /** The spec's shape ends in (m, k, n). */
  HAMMING,
  /** The spec's shape is (groups, …), and its size is the number of rows. */
  GROUP_BY,
  SORT,
  ARG_SORT,
  SEARCH,
  QUANTILES,
  SEGMENT_QUANTILES,
  HISTOGRAM,
  SEGMENT_TOP,
  ROLLING_FOLD,
  ROLLING_STAT,
  LINEAR;

  /** The trials of variances and floating windows call the library already as they are made. */
  public Trial trial(Spec spec) {
    Trial trial = new Trial(this, spec);
    trial.explained(() -> prepare(trial, spec));
    return trial;
  }

  private void prepare(Trial trial, Spec spec) {
    Operands operands = new Operands(trial, spec);
    switch (this) {
      case MAT_MUL -> Matrices.matMul(operands);
      case SQUARED_EUCLIDEAN -> Matrices.squaredEuclidean(operands);
      case HAMMING -> Matrices.hamming(operands);
      case GROUP_BY -> Groups.folds(operands);
      case SORT -> Sorts.along(operands);
      case ARG_SORT -> Sorts.arg(operands);
      case SEARCH -> Searches.search(operands);
      case QUANTILES -> Quantiles.along(operands);
      case SEGMENT_QUANTILES -> Quantiles.segments(operands);
      case HISTOGRAM -> Searches.histogram(operands);
      case SEGMENT_TOP -> Sorts.top(operands);
      case ROLLING_FOLD -> Windows.rolling(operands, Aggregate.of(spec.op()));
      case ROLLING_STAT -> Windows.rolling(operands, Draw.one(trial.random, Aggregate.STATS));
      case LINEAR -> Windows.linear(operands);
    }
  }
}
