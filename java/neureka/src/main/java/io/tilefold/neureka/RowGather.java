package io.tilefold.neureka;

import io.tilefold.View;
import java.util.Objects;

/** Takes rows by their index. Its gradient adds each row of the error to the row it came from. */
final class RowGather implements LinearMap {
  private final int[] index;

  RowGather(int[] index) {
    if (index.length == 0) {
      throw new IllegalArgumentException("index is empty, and a tensor can't be");
    }
    this.index = index;
  }

  static RowGather parse(Arguments arguments) {
    arguments.require(
        arguments.tensorCount() == 2 && arguments.numberCount() == 0, "gatherRows(t, index)");
    return new RowGather(arguments.indices(1, "index"));
  }

  @Override
  public Elements forward(Elements in) {
    int[] shape = in.layout.shapeWithRows(index.length);
    if (!in.holdsObjects()) {
      return in.store(in.view().rows(View.of(index)));
    }
    // A view would round them to doubles, and moving rows has no reason to.
    Number[] items = in.objects();
    int rows = in.layout.shape[0];
    int rowSize = items.length / rows;
    Object[] taken = new Object[Layout.rowMajor(shape).size()];
    for (int i = 0; i < index.length; i++) {
      int row = Objects.checkIndex(index[i], rows);
      System.arraycopy(items, row * rowSize, taken, i * rowSize, rowSize);
    }
    return in.withItems(taken, shape);
  }

  @Override
  public Elements backward(Elements error, int[] inputShape) {
    return new RowScatter(null, index, inputShape[0]).forward(error);
  }
}
