package io.tilefold.neureka;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import neureka.Shape;
import neureka.Tensor;
import neureka.backend.api.AutoDiffMode;
import neureka.backend.api.BackendContext;
import neureka.backend.api.ExecutionCall;
import neureka.backend.api.Operation;
import neureka.backend.api.Result;
import neureka.backend.api.template.algorithms.AbstractDeviceAlgorithm;
import neureka.backend.api.template.algorithms.FallbackAlgorithm;
import neureka.devices.Device;
import neureka.devices.host.CPU;
import neureka.math.Function;
import neureka.math.args.Arg;
import neureka.math.implementations.FunctionInput;
import org.jspecify.annotations.Nullable;

/**
 * Runs one operator on tensors of floats or doubles, ahead of Neureka's three algorithms for it.
 *
 * <p>Replacing their implementations would not do. The algorithms themselves expand constants to
 * find a derivative, and leave the gradient of a broadcast factor unsummed.
 *
 * <p>A call holds all the inputs of an expression, whichever the operator reads. Neureka's own
 * algorithms also make calls of an output and two operands, and those may arrive here too.
 */
final class Arithmetic extends AbstractDeviceAlgorithm<Arithmetic> {
  /** Below this size Neureka stays on the calling thread, where it is as fast. */
  static final int LEAST_SIZE = 32;

  private final Operator operator;

  /** An algorithm can't be removed, so after an uninstall this one declines every call. */
  private boolean isInstalled;

  private Arithmetic(Operator operator) {
    super("tilefold_arithmetic");
    this.operator = operator;
    setImplementationFor(CPU.class, this::intoFirstInput);
  }

  static void setInstalled(BackendContext backend, boolean isInstalled) {
    for (Operator operator : Operator.values()) {
      Operation operation = backend.getOperation(operator.symbol);
      if (isInstalled && !operation.supportsAlgorithm(Arithmetic.class)) {
        operation.setAlgorithm(new Arithmetic(operator));
      }
      if (operation.supportsAlgorithm(Arithmetic.class)) {
        operation.getAlgorithm(Arithmetic.class).isInstalled = isInstalled;
      }
    }
  }

  @Override
  public float isSuitableFor(ExecutionCall<? extends Device<?>> call) {
    int[] shape = isInstalled && call.getDevice() instanceof CPU ? commonShape(call) : null;
    if (shape == null
        || call.getValOf(Arg.VarIdx.class) >= 0
        || (call.getDerivativeIndex() >= 0 && call.arity() > 2)) {
      return UNSUITABLE;
    }
    // A small call comes here too if it broadcasts or is trained: stock gets some of those wrong.
    long size = 1;
    for (int length : shape) {
      size = Math.min(size * length, LEAST_SIZE);
    }
    boolean isWanted = size == LEAST_SIZE;
    for (int i = 0; i < call.arity() && !isWanted; i++) {
      isWanted = Layout.sizeOf(call.input(i).getNDConf().shape()) < size;
    }
    return isWanted || trainedCount(call) > 0 ? PERFECT : UNSUITABLE;
  }

  /** Returns the shape that the inputs broadcast to, or null if they are not for this algorithm. */
  private static int @Nullable [] commonShape(ExecutionCall<?> call) {
    int[] common = null;
    for (int i = 0; i < call.arity(); i++) {
      Tensor<?> input = call.input(i);
      if (input == null
          || !Elements.holdsFloats(input)
          || !input.getDataType().equals(call.input(0).getDataType())) {
        return null;
      }
      int[] shape = input.getNDConf().shape();
      common = common == null ? shape : Layout.broadcast(common, shape);
      if (common == null) {
        return null;
      }
    }
    // Neureka has rules of its own for unequal ranks, which agree with NumPy's for single values.
    for (int i = 0; common != null && i < call.arity(); i++) {
      if (call.input(i).rank() != common.length && call.input(i).size() > 1) {
        return null;
      }
    }
    return common;
  }

  /**
   * Forward mode multiplies the derivatives in another order, so it is kept wherever stock uses it
   * and is right. It can't sum over the copies of an element.
   */
  @Override
  public AutoDiffMode autoDiffModeFrom(ExecutionCall<? extends Device<?>> call) {
    int[] first = call.input(0).getNDConf().shape();
    boolean allAlike = true;
    for (int i = 1; i < call.arity(); i++) {
      allAlike &= Arrays.equals(first, call.input(i).getNDConf().shape());
    }
    return allAlike || scalesForward(call)
        ? AutoDiffMode.FORWARD_AND_BACKWARD
        : AutoDiffMode.BACKWARD_ONLY;
  }

  private boolean scalesForward(ExecutionCall<?> call) {
    Tensor<?> last = call.input(call.arity() - 1);
    // Stock finds the derivatives in this mode. Among more than two inputs it overwrites the first,
    // unless there are three and the last is one stored value. A derivative expands a virtual one.
    boolean isSingle = last.size() == 1 || (last.isVirtual() && trainedCount(call) <= 1);
    if (operator != Operator.TIMES || call.arity() > 3 || !isSingle) {
      return false;
    }
    int[] shape = commonShape(call);
    return Arrays.stream(call.inputs())
        .allMatch(t -> !Bystanders.isTrained(t) || Arrays.equals(t.getNDConf().shape(), shape));
  }

  private static int trainedCount(ExecutionCall<?> call) {
    int count = 0;
    for (int i = 0; i < call.arity(); i++) {
      count += Bystanders.isTrained(call.input(i)) ? 1 : 0;
    }
    return count;
  }

  @Override
  public Result execute(Function caller, ExecutionCall<? extends Device<?>> call) {
    Setting.check();
    List<Function> operands = caller.getSubFunctions();
    int d = call.getDerivativeIndex();
    if (!caller.isFlat() || operands.size() != 2 || (d >= 0 && !isPlainDerivative(operands, d))) {
      return Result.of(executeFor(caller, call, AbstractDeviceAlgorithm::executeDeviceAlgorithm))
          .withAutoDiff(FallbackAlgorithm::ADAction);
    }
    Tensor<?>[] pair = operandsOf(caller, call);
    if (d >= 0) {
      return Result.of(derivative(operands.get(0).dependsOn(d), pair));
    }

    // Neureka picks forward mode only for a single trained input, and there it minds no bystander.
    if (caller.isDoingAD() && (trainedCount(call) > 1 || !autoDiffModeFrom(call).allowsForward())) {
      Bystanders.hide(caller, call);
    }
    Elements a = Elements.of(pair[0]);
    Elements b = Elements.of(pair[1]);
    Elements value = a.store(operator.apply(a.view(), b.view()));
    if (autoDiffModeFrom(call).allowsForward()) {
      if (b.layout.size() < value.layout.size() || trainedCount(call) > 0) {
        // Neureka would delete a padded or computed operand while it still needs it.
        pair[0].mut().setIsIntermediate(false);
        pair[1].mut().setIsIntermediate(false);
      }
      return Result.of(value.toIntermediate()).withAutoDiff(FallbackAlgorithm::ADAction);
    }
    return new Evaluation(value, input -> gradient(operands, input, a, b)).toResult();
  }

  /** Evaluates the two operands. Plain inputs skip Neureka's way, which takes microseconds. */
  private static Tensor<?>[] operandsOf(Function caller, ExecutionCall<?> call) {
    Tensor<?>[] pair = new Tensor<?>[2];
    for (int i = 0; i < pair.length; i++) {
      Function operand = caller.getSubFunctions().get(i);
      FunctionInput input = operand instanceof FunctionInput ? (FunctionInput) operand : null;
      if (input == null || input.providesGradient() || input.index() >= call.arity()) {
        return flatten(caller, call).inputs();
      }
      pair[i] = call.input(input.index());
    }
    return pair;
  }

  /** Neureka derives sums and quotients before it picks an algorithm. */
  private boolean isPlainDerivative(List<Function> operands, int input) {
    return (operator == Operator.MINUS || operator == Operator.TIMES)
        && operands.get(0).dependsOn(input) != operands.get(1).dependsOn(input);
  }

  /** Returns the derivative of a difference or product by one operand, in the result's shape. */
  private Tensor<?> derivative(boolean byFirst, Tensor<?>[] pair) {
    Tensor<?> other = pair[byFirst ? 1 : 0];
    int[] shape =
        requireNonNull(Layout.broadcast(pair[0].getNDConf().shape(), pair[1].getNDConf().shape()));
    if (operator == Operator.TIMES && !other.isVirtual() && other.size() > 1) {
      return Elements.of(other).broadcastTo(shape).copy().toIntermediate();
    }
    Object value = operator == Operator.TIMES ? other.item(0) : (Object) (byFirst ? 1 : -1);
    return Tensor.of(other.getDataType(), Shape.of(shape), value).mut().setIsIntermediate(true);
  }

  private Gradient gradient(List<Function> operands, int input, Elements a, Elements b) {
    boolean isFirst = operands.get(0).dependsOn(input);
    Gradient one = operator.gradient(isFirst, a, b);
    if (!isFirst || !operands.get(1).dependsOn(input)) {
      return one;
    }
    Gradient other = operator.gradient(false, a, b);
    return error -> error.store(one.of(error).view().plus(other.of(error).view()));
  }

  private Tensor<?> intoFirstInput(ExecutionCall<CPU> call) {
    Elements out = Elements.of(call.input(0));
    Elements a = Elements.of(call.input(1)).broadcastTo(out.layout.shape);
    Elements b = Elements.of(call.input(2)).broadcastTo(out.layout.shape);
    operator.apply(a.view(), b.view()).copyTo(out.view());
    return call.input(0);
  }
}
