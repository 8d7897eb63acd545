package io.tilefold.neureka;

import java.lang.reflect.Field;
import neureka.Tensor;
import neureka.autograd.GraphNode;
import neureka.backend.api.Call;
import neureka.backend.api.ExecutionCall;
import neureka.backend.api.Result;
import neureka.math.Function;

/**
 * The trained inputs of an expression that one of its operators doesn't read, as {@code I[2]} is
 * for the product in {@code I[0] * I[1] + I[2]}.
 *
 * <p>Neureka hands that product all three inputs, and records the call once the algorithm has run.
 * In backward mode it then throws at a trained input that wasn't read.
 */
final class Bystanders {
  private Bystanders() {}

  /** Puts untrained tensors of the same shapes in their place, in this call alone. */
  static void hide(Function caller, ExecutionCall<?> call) {
    for (int i = 0; i < call.arity(); i++) {
      Tensor<?> input = call.input(i);
      if (!caller.dependsOn(i) && isTrained(input)) {
        Tensor<?> zeros = Tensor.of(input.getDataType(), input.shape(), (Object) 0);
        // A node attaches itself to its tensor, and every input of a recorded call needs one.
        GraphNode<?> unused = new GraphNode<>(caller, null, () -> Result.of(zeros));
        inputsOf(call)[i] = zeros;
      }
    }
  }

  static boolean isTrained(Tensor<?> tensor) {
    return tensor.rqsGradient() || tensor.graphNode().map(GraphNode::usesAD).orElse(false);
  }

  /** Neureka's public methods can reorder a call's inputs, but not replace one. */
  private static Tensor<?>[] inputsOf(ExecutionCall<?> call) {
    try {
      Field inputs = Call.class.getDeclaredField("_inputs");
      inputs.setAccessible(true);
      return (Tensor<?>[]) inputs.get(call);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("tilefold doesn't support this version of Neureka", e);
    }
  }
}
