package io.tilefold.outside.programs;

import io.tilefold.ScatterPlan;

/** An application that keeps a plan of a megabyte or two in a static field, and never closes it. */
public final class OpenPlan {
  static final ScatterPlan PLAN = ScatterPlan.of(new int[1 << 18], new int[1 << 18], 1, 1);

  private OpenPlan() {}
}
