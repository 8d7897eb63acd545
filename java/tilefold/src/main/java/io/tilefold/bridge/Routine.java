package io.tilefold.bridge;

/**
 * What the native library can do, in the order of its table in {@code routines.rs}. That shows what
 * numbers and operands each takes.
 */
public enum Routine {
  WHOLE,
  DOT,
  ARG,
  ALONG,
  ARG_ALONG,
  SEGMENTS,
  PARTIALS,
  TOP,
  STAT_WHOLE,
  STAT_ALONG,
  STAT_SEGMENTS,
  SOFTMAX,
  LOG_SOFTMAX,
  SOFTMAX_SEGMENTS,
  LAYER_NORM,
  RMS_NORM,
  EXACT_SUM,
  EXACT_DIGITS,
  COPY,
  SCAN_TO_TOTAL,
  SCAN_ALONG,
  SCAN_SEGMENTS,
  FILTER,
  INDICES,
  DROP_INFINITE,
  DROP_INFINITE_STREAMS,
  REPEAT,
  INTERLEAVE,
  SCATTER_SUM,
  SCATTER_CONSTANT,
  COUNT,
  SCATTER_INTO,
  SCATTER_REDUCE,
  EVENTS,
  EVENTS_FROM_LIST,
  SCATTER_ARG,
  GROUP,
  PLAN,
  PLAN_INTO,
  PLAN_REDUCE;

  @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
  int tag() {
    return ordinal();
  }
}
