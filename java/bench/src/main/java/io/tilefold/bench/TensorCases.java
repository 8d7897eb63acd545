package io.tilefold.bench;

import static io.tilefold.bench.Contender.Role.OURS;
import static io.tilefold.bench.Contender.Role.PEER;

import io.tilefold.neureka.TensorOps;
import io.tilefold.neureka.TilefoldBackend;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import neureka.Shape;
import neureka.Tensor;

/** The cases on Neureka's tensors of floats, with the backend and without. */
final class TensorCases {
  private static final int MILLION = 1 << 20;

  private final Catalog catalog;

  TensorCases(Catalog catalog) {
    this.catalog = catalog;
  }

  /** A matrix that is square or twice as wide, with one of its rows and one of its columns. */
  private record Operands(Tensor<Float> x, Tensor<Float> row, Tensor<Float> column) {
    static Operands of(int size) {
      int rows = 1 << (Integer.numberOfTrailingZeros(size) / 2);
      int columns = size / rows;
      float[] x = Inputs.floats(size);
      return new Operands(
          Tensor.of(Shape.of(rows, columns), x),
          Tensor.of(Shape.of(1, columns), Arrays.copyOf(x, columns)),
          Tensor.of(Shape.of(rows, 1), Arrays.copyOf(x, rows)));
    }

    /** Returns the gradient of the sum of {@code f} of a new tensor of the same items. */
    Tensor<Float> gradient(Function<Tensor<Float>, Tensor<Float>> f) {
      Tensor<Float> trained = Tensor.of(x.shape(), x.mut().getData()).setRqsGradient(true);
      f.apply(trained).backward();
      return trained.gradient().orElseThrow();
    }
  }

  private interface Call extends Function<Operands, Tensor<Float>> {}

  void addAll() {
    catalog.table("more-tensors");
    add("Tensor.sum(), #", 16, o -> o.x.sum());
    add("Tensor.sum(), #", MILLION, o -> o.x.sum());
    add("Tensor.max(), #", MILLION, o -> o.x.max());
    // A tensor remembers its slices, so on one tensor each stock call is slower than the last.
    for (int axis : List.of(0, 1)) {
      add(
          "Tensor sum along " + axis + ", #",
          1 << 18,
          o -> TensorOps.sum(o.x, axis),
          o -> o.x.deepCopy().sum(axis));
    }
    for (int size : List.of(MILLION / 2, 16)) {
      add("Tensor plus a tensor, #", size, o -> o.x.plus(o.x));
      add("Tensor plus a row, #", size, o -> o.x.plus(o.row));
      add("Tensor div a column, #", size, o -> o.x.div(o.column));
      add("Tensor times a constant, #", size, o -> o.x.times(3f));
      add("Tensor times a tensor, with gradient, #", size, o -> o.gradient(o.x::times));
      add("Tensor minus a column, with gradient, #", size, o -> o.gradient(t -> t.minus(o.column)));
      add("Tensor softmax(1), #", size, o -> TensorOps.softmax(o.x, 1), o -> o.x.softmax(1));
    }
  }

  private void add(String name, int size, Call both) {
    add(name, size, both, both);
  }

  /** Neureka allocates so much that a growing heap's page faults would outweigh a short call. */
  private void add(String name, int size, Call ours, Call stock) {
    catalog
        .add(name, size, Operands::of)
        .flags("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch")
        .prepared(Contender.TILEFOLD, OURS, o -> withBackend(true, ours, o))
        .prepared("stock Neureka", PEER, o -> withBackend(false, stock, o));
  }

  /** Each call checks the backend, since the contenders may take turns on one thread. */
  private static Supplier<Object> withBackend(boolean installed, Call call, Operands operands) {
    Runnable choose = installed ? TilefoldBackend::install : TilefoldBackend::uninstall;
    return () -> {
      if (TilefoldBackend.isInstalled() != installed) {
        choose.run();
      }
      return call.apply(operands);
    };
  }
}
