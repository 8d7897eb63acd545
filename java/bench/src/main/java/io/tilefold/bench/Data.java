package io.tilefold.bench;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.View;
import java.util.Arrays;

/** The inputs and outputs of a case on floats. A Python peer gets the public fields. */
public final class Data {
  public final float[] x;
  public final int rows;
  public final int columns;
  public int axis;
  public float[] y = {};
  public int[] offsets = {};
  public boolean[] keep = {};
  public int[] pre = {};
  public int[] post = {};
  public float[] out = {};

  // The views are made beforehand, as a caller in a loop would.
  final View xView;
  int[] axes = {};
  View yView = View.of(y);
  View postView = View.of(post);
  View outView = View.of(out);

  /** One column stands for a vector. */
  Data(int rows, int columns) {
    this.rows = rows;
    this.columns = columns;
    x = Inputs.floats(rows * columns);
    xView = rowsOf(x);
  }

  static Data vector(int size) {
    return new Data(size, 1);
  }

  static Data square(int size) {
    int side = (int) Math.sqrt(size);
    return new Data(side, side);
  }

  static Data rows(int size, int width) {
    return new Data(size / width, width);
  }

  /** Adds a second operand, of one axis. */
  Data operand(int length) {
    y = Inputs.factors(length);
    yView = View.of(y);
    return this;
  }

  /** Adds an output of that many rows. */
  Data out(int outRows) {
    out = new float[outRows * columns];
    outView = rowsOf(out);
    return this;
  }

  /** Adds an axis to fold, and an output for that. */
  Data along(int folded) {
    axis = folded;
    axes = new int[] {folded};
    out = new float[folded == 0 ? columns : rows];
    outView = View.of(out);
    return this;
  }

  /** Adds a mask of the rows, and an output that could hold them all. */
  Data keep(double percent) {
    keep = Inputs.rowMask(rows, percent);
    return out(rows);
  }

  /** Makes the rows that the mask leaves out start with an infinity. */
  Data infinite() {
    for (int row = 0; row < rows; row++) {
      x[row * columns] = keep[row] ? x[row * columns] : Float.POSITIVE_INFINITY;
    }
    return this;
  }

  /** Adds edges from random rows to these targets, and an output of that many rows. */
  Data edges(int[] targets, int slots) {
    pre = Inputs.sources(targets.length, rows);
    post = targets;
    postView = View.of(post);
    return out(slots);
  }

  /** Adds a random target for each row. */
  Data into(int slots) {
    return edges(Inputs.targets(rows, slots), slots);
  }

  /** Adds a square matrix in CSR form: {@link #offsets}, columns {@link #pre} and {@link #y}. */
  Data sparseMatrix(int entries) {
    int[] targets = Inputs.targets(entries, rows);
    Arrays.sort(targets);
    offsets = new int[rows + 1];
    Arrays.stream(targets).forEach(row -> offsets[row + 1]++);
    Loops.scan(offsets, offsets);
    return edges(targets, rows).operand(entries);
  }

  /** Sums along the axis, with tilefold. */
  float[] axisSum() {
    Reduce.along(Op.SUM, xView, axes, outView);
    return out;
  }

  Data subnormal() {
    Arrays.fill(x, Float.MIN_VALUE);
    return this;
  }

  private View rowsOf(float[] array) {
    return columns == 1 ? View.of(array) : View.of(array).reshape(array.length / columns, columns);
  }
}
