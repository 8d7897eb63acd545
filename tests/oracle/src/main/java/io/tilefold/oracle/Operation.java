package io.tilefold.oracle;

/** The families of calls. Together they reach every computing method of the facades. */
public enum Operation {
  SUM_ARRAY,
  SUM_RANGE,
  WIDE_SUM,
  EXTREME_ARRAY,
  ARG_ARRAY,
  WHOLE,
  ALONG,
  ARG_ALONG,
  SEGMENTS,
  PARTIALS,
  SCAN_ARRAY,
  SCAN_ALONG,
  SCAN_SEGMENTS,
  SCATTER_EDGES,
  SCATTER_ARRAY,
  SCATTER_CONSTANT,
  COUNT,
  SCATTER,
  SCATTER_ARG,
  GROUP,
  PLAN,
  EVENTS,
  FILTER_ARRAY,
  INDICES,
  DROP_INFINITE_ARRAY,
  FILTER,
  DROP_INFINITE,
  REPEAT,
  INTERLEAVE;

  public Trial trial(Spec spec) {
    Trial trial = new Trial(this, spec);
    switch (this) {
      case SUM_ARRAY -> Reductions.sum(trial, spec);
      case SUM_RANGE -> Reductions.sumRange(trial, spec);
      case WIDE_SUM -> Reductions.wideSum(trial, spec);
      case EXTREME_ARRAY -> Reductions.extreme(trial, spec);
      case ARG_ARRAY -> Reductions.arg(trial, spec);
      case WHOLE -> Reductions.whole(trial, spec);
      case ALONG -> Reductions.along(trial, spec);
      case ARG_ALONG -> Reductions.argAlong(trial, spec);
      case SEGMENTS -> Reductions.segments(trial, spec);
      case PARTIALS -> Reductions.partials(trial, spec);
      case SCAN_ARRAY -> Scans.array(trial, spec);
      case SCAN_ALONG -> Scans.along(trial, spec);
      case SCAN_SEGMENTS -> Scans.segments(trial, spec);
      case SCATTER_EDGES -> Scatters.edges(trial, spec);
      case SCATTER_ARRAY -> Scatters.array(trial, spec);
      case SCATTER_CONSTANT -> Scatters.constant(trial, spec);
      case COUNT -> Scatters.count(trial, spec);
      case SCATTER -> Scatters.views(trial, spec);
      case SCATTER_ARG -> Scatters.arg(trial, spec);
      case GROUP -> Scatters.group(trial, spec);
      case PLAN -> Scatters.plan(trial, spec);
      case EVENTS -> Scatters.events(trial, spec);
      case FILTER_ARRAY -> Compactions.filterArray(trial, spec);
      case INDICES -> Compactions.indices(trial, spec);
      case DROP_INFINITE_ARRAY -> Compactions.dropInfiniteArray(trial, spec);
      case FILTER -> Compactions.filter(trial, spec);
      case DROP_INFINITE -> Compactions.dropInfinite(trial, spec);
      case REPEAT -> Compactions.repeat(trial, spec);
      case INTERLEAVE -> Compactions.interleave(trial, spec);
    }
    return trial;
  }
}
