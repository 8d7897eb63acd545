package io.tilefold.bench;

import io.tilefold.View;

/** The inputs and outputs of a case on one column of doubles. A Python peer gets the public fields. */
public final class Column {
  public final double[] x;
  public int[] keys = {};
  public int groups;
  public double[] out = {};
  int[] counts = {};
  final View view;

  Column(int size) {
    this(Inputs.doubles(size));
  }

  Column(double[] x) {
    this.x = x;
    view = View.of(x);
  }

  /** Adds an output of doubles and one of ints. */
  Column out(int length) {
    out = new double[length];
    counts = new int[length];
    return this;
  }

  /** Adds keys below {@code count}, and the outputs for those. */
  Column keyed(int[] rows, int count) {
    keys = rows;
    groups = count;
    return out(count);
  }

  /** Adds uniform keys. The tests' short columns get fewer groups, so that none is empty. */
  Column keyed(int count) {
    int fitting = x.length < 1 << 16 ? Math.min(count, 50) : count;
    return keyed(Inputs.targets(x.length, fitting), fitting);
  }
}
