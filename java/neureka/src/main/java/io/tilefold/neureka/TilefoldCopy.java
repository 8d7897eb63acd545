package io.tilefold.neureka;

import java.util.Arrays;
import neureka.Tensor;
import neureka.backend.api.ExecutionCall;
import neureka.backend.api.ImplementationFor;
import neureka.devices.host.CPU;

/**
 * The implementation behind an assignment, where floats or doubles move between two layouts. The
 * in-place operators end in one, and the gradient of {@code matMul} copies a transpose with it.
 */
final class TilefoldCopy extends StandIn {
  TilefoldCopy(ImplementationFor<CPU> displaced) {
    super(displaced);
  }

  @Override
  public Tensor<?> run(ExecutionCall<CPU> call) {
    Tensor<?> target = call.input(0);
    Tensor<?> source = call.input(1);
    int[] shape = target.getNDConf().shape();
    if (Layout.sizeOf(shape) < Arithmetic.LEAST_SIZE
        || call.arity() != 2
        || call.getDerivativeIndex() >= 0
        || !Elements.holdsFloats(target)
        || !Elements.holdsFloats(source)
        || !source.getDataType().equals(target.getDataType())
        || source.isVirtual()
        || !Arrays.equals(shape, source.getNDConf().shape())
        // Between two of these, Neureka uses System.arraycopy.
        || (target.getNDConf().isSimple() && source.getNDConf().isSimple())) {
      return displaced.run(call);
    }
    Setting.check();
    target.mut().setIsVirtual(false);
    Elements.of(source).view().copyTo(Elements.of(target).view());
    return target;
  }
}
