package io.tilefold.neureka;

import java.util.Arrays;
import neureka.Tensor;
import neureka.backend.api.Algorithm;
import neureka.backend.api.AutoDiffMode;
import neureka.backend.api.DeviceAlgorithm;
import neureka.backend.api.ExecutionCall;
import neureka.backend.api.Result;
import neureka.devices.Device;
import neureka.devices.host.CPU;
import neureka.math.Function;
import neureka.ndim.NDConstructor;
import neureka.ndim.config.NDConfiguration;

/**
 * Makes {@code min()} and {@code max()} right for a slice of a transposed matrix.
 *
 * <p>Neureka reads the extreme with {@code item(index)}. It gives such a slice an index map that
 * isn't row-major, with which {@code item} reaches outside the slice, and some elements have no
 * index at all. No implementation can mend that by the index that it returns. So this algorithm
 * takes those calls, and passes them on with a row-major description of the same storage.
 */
final class RowMajorIndexing implements Algorithm {
  private final DeviceAlgorithm<?> extremum;

  RowMajorIndexing(DeviceAlgorithm<?> extremum) {
    this.extremum = extremum;
  }

  @Override
  public String getName() {
    return "tilefold_row_major_indexing";
  }

  @Override
  public float isSuitableFor(ExecutionCall<? extends Device<?>> call) {
    // An algorithm can't be removed, so after an uninstall this one declines every call.
    boolean needed =
        call.getDevice() instanceof CPU
            && extremum.getImplementationFor(CPU.class) instanceof StandIn
            && Arrays.stream(call.inputs()).anyMatch(t -> t != null && !isRowMajor(t.getNDConf()))
            && extremum.isSuitableFor(call) > UNSUITABLE;
    return needed ? PERFECT : UNSUITABLE;
  }

  @Override
  public AutoDiffMode autoDiffModeFrom(ExecutionCall<? extends Device<?>> call) {
    return extremum.autoDiffModeFrom(call);
  }

  @Override
  public Result execute(Function caller, ExecutionCall<? extends Device<?>> call) {
    Tensor<?>[] inputs = call.inputs();
    Arrays.setAll(inputs, i -> redescribed(inputs[i]));
    return extremum.execute(caller, call.withInputs(inputs));
  }

  /** In the form of Neureka's own algorithms. */
  @Override
  public String toString() {
    return "RowMajorIndexing@" + Integer.toHexString(hashCode()) + "[name=" + getName() + "]";
  }

  private static boolean isRowMajor(NDConfiguration config) {
    return config.isVirtual() || Arrays.equals(config.indicesMap(), rowMajorMap(config));
  }

  private static int[] rowMajorMap(NDConfiguration config) {
    return Layout.rowMajor(config.shape()).strides;
  }

  private static <V> Tensor<V> redescribed(Tensor<V> tensor) {
    NDConfiguration old = tensor.getNDConf();
    if (isRowMajor(old)) {
      return tensor;
    }
    return Tensor.of(
        tensor.getDataType(),
        NDConstructor.of(old.shape(), old.strides(), rowMajorMap(old), old.spread(), old.offset()),
        tensor.mut().getData());
  }
}
