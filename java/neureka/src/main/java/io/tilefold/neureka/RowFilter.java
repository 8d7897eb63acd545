package io.tilefold.neureka;

import io.tilefold.Compact;
import io.tilefold.Reduce;
import io.tilefold.View;

/** Keeps some rows. Its gradient puts each row of the error back, with zeros in between. */
final class RowFilter implements LinearMap {
  private final boolean[] keep;

  RowFilter(boolean[] keep) {
    this.keep = keep;
  }

  static RowFilter parse(Arguments arguments) {
    arguments.require(
        arguments.tensorCount() == 2 && arguments.numberCount() == 0, "filter(t, keep)");
    return new RowFilter(arguments.mask(1, "keep"));
  }

  @Override
  public Elements forward(Elements in) {
    int rows = in.layout.shape[in.layout.axis(0)];
    if (keep.length != rows) {
      throw new IllegalArgumentException(
          "keep has " + keep.length + " entries, but the tensor has " + rows + " rows");
    }
    int kept = Reduce.sum(keep);
    if (kept == 0) {
      throw new IllegalArgumentException(
          "keep is false for every row, and a tensor can't be empty");
    }
    if (in.holdsObjects()) {
      return keptRows(kept).forward(in);
    }
    Elements out = in.zeros(in.layout.shapeWithRows(kept));
    Compact.filter(in.view(), View.of(keep), out.view());
    return out;
  }

  @Override
  public Elements backward(Elements error, int[] inputShape) {
    return keptRows(error.layout.shape[0]).backward(error, inputShape);
  }

  private RowGather keptRows(int count) {
    int[] rows = new int[count];
    Compact.indices(keep, rows);
    return new RowGather(rows);
  }
}
