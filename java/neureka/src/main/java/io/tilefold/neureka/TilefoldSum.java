package io.tilefold.neureka;

import io.tilefold.Op;
import io.tilefold.Reduce;
import neureka.Tensor;
import neureka.backend.api.ExecutionCall;
import neureka.backend.api.ImplementationFor;
import neureka.backend.main.operations.other.internal.CPUSum;
import neureka.devices.host.CPU;

/**
 * The implementation behind {@code Tensor.sum()}, in place of Neureka's {@code CPUSum}.
 *
 * <p>A tensor that covers its whole storage, transposed or not, is summed in the order of that
 * storage, which gives the bits of {@code CPUSum}. Any other view is summed in tile order over its
 * own elements. {@link TilefoldBackend} installs it, so few programs name this class.
 */
public final class TilefoldSum extends StandIn implements ImplementationFor<CPU> {
  /** Creates an implementation to pass to {@code DeviceAlgorithm.setImplementationFor}. */
  public TilefoldSum() {
    this(new CPUSum());
  }

  TilefoldSum(ImplementationFor<CPU> displaced) {
    super(displaced);
  }

  /**
   * Sums the call's first input, or its second where the first is null. The input is not changed.
   *
   * @return the input itself if it has one element. Otherwise a tensor of shape {@code [1]}, with
   *     the input's item type if that is one of the six boxes, and {@link Number} if not
   * @throws IllegalArgumentException if the input is on another device or is not numeric
   */
  @Override
  public Tensor<?> run(ExecutionCall<CPU> call) {
    Tensor<?> tensor = operandOf(call);
    if (tensor.size() == 1) {
      return tensor;
    }
    Elements in = Elements.of(tensor);
    in = in.with(in.coversStorage() ? Layout.rowMajor(tensor.size()) : in.layout.flattened());
    return in.scalar(in.holdsObjects() ? Reduce.sum(in.objects()) : Reduce.whole(Op.SUM, in.view()))
        .toTensor();
  }
}
