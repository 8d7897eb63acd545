package io.tilefold.bridge;

/**
 * What the native library can do, in the order of its table in {@code routines.rs}. That shows what
 * numbers and operands each takes, and which run on a GPU.
 */
public enum Routine {
  WHOLE("Reduce.whole"),
  DOT("Reduce.dot"),
  ARG("Reduce.argMin"),
  ALONG("Reduce.along"),
  ARG_ALONG("Reduce.argAlong"),
  SEGMENTS("Reduce.segments"),
  PARTIALS("Reduce.partials"),
  TOP("Reduce.top"),
  STAT_WHOLE("Stats.whole"),
  STAT_ALONG("Stats.along"),
  STAT_SEGMENTS("Stats.segments"),
  SOFTMAX("Normalize.softmax"),
  LOG_SOFTMAX("Normalize.logSoftmax"),
  SOFTMAX_SEGMENTS("Normalize.softmax"),
  LAYER_NORM("Normalize.layerNorm"),
  RMS_NORM("Normalize.rmsNorm"),
  EXACT_SUM("Reduce.exactSum"),
  EXACT_DIGITS("ExactSum.add"),
  COPY("View.copyTo"),
  SCAN_TO_TOTAL("Scan.inclusive"),
  SCAN_ALONG("Scan.along"),
  SCAN_SEGMENTS("Scan.segments"),
  FILTER("Compact.filter"),
  INDICES("Compact.indices"),
  DROP_INFINITE("Compact.dropInfinite"),
  DROP_INFINITE_STREAMS("Compact.dropInfinite"),
  REPEAT("Compact.repeat"),
  INTERLEAVE("Compact.interleave"),
  SCATTER_SUM("Scatter.sum"),
  SCATTER_CONSTANT("Scatter.sumConstant"),
  COUNT("Scatter.count"),
  SCATTER_INTO("Scatter.into"),
  SCATTER_REDUCE("Scatter.reduce"),
  EVENTS("Scatter.events"),
  EVENTS_FROM_LIST("Scatter.events"),
  SCATTER_ARG("Scatter.arg"),
  GROUP("Scatter.group"),
  PLAN("ScatterPlan.of"),
  PLAN_INTO("ScatterPlan.into"),
  PLAN_REDUCE("ScatterPlan.reduce"),
  MAT_MUL("Reduce.matMul"),
  DISTANCES("Reduce.distances"),
  GROUP_BY_CHECK("GroupBy"),
  GROUP_BY("GroupBy"),
  SORT("Sort.along"),
  ARG_SORT("Sort.arg"),
  SEARCH("Sort.search"),
  QUANTILES("Stats.quantiles"),
  SEGMENT_QUANTILES("Stats.quantiles"),
  HISTOGRAM("Stats.histogram"),
  SEGMENT_TOP("Reduce.top"),
  ROLLING("Rolling.along"),
  LINEAR("Scan.linear");

  /** The public call that errors name. */
  final String call;

  Routine(String call) {
    this.call = call;
  }

  @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
  int tag() {
    return ordinal();
  }
}
