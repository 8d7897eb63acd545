package io.tilefold.neureka;

import io.tilefold.Compact;
import io.tilefold.Reduce;
import io.tilefold.View;
import java.util.stream.IntStream;

/** Keeps some rows. Its gradient puts each row of the error back, with zeros in between. */
final class RowFilter implements LinearMap {
  private final boolean[] keep;

  RowFilter(boolean[] keep) {
    this.keep = keep;
  }

  static RowFilter parse(Arguments arguments) {
    arguments.require(
        arguments.tensorCount() == 2 && arguments.numbers().length == 0, "filter(t, keep)");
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
    int[] shape = in.layout.shapeWithRows(kept);
    if (in.holdsObjects()) {
      // A view would round them to doubles, and a filter has no reason to.
      Number[] items = in.objects();
      int rowSize = items.length / rows;
      return in.withItems(
          IntStream.range(0, items.length)
              .filter(i -> keep[i / rowSize])
              .mapToObj(i -> items[i])
              .toArray(),
          shape);
    }
    Elements out = in.zeros(shape);
    Compact.filter(in.view(), View.of(keep), out.view());
    return out;
  }

  @Override
  public Elements backward(Elements error, int[] inputShape) {
    int[] keptRows = new int[error.layout.shape[0]];
    Compact.indices(keep, keptRows);
    return new RowScatter(null, keptRows, inputShape[0]).forward(error);
  }
}
