package io.tilefold.neureka;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import neureka.Tensor;
import neureka.backend.api.ExecutionCall;
import neureka.backend.api.template.algorithms.AbstractDeviceAlgorithm;
import neureka.math.Function;
import neureka.math.args.Arg;
import neureka.math.implementations.FunctionConstant;
import neureka.math.implementations.FunctionNode;

/**
 * The evaluated arguments of one call in an expression, such as {@code scatterSum(I[0] * 2, I[1],
 * 5)}: first tensors, then numbers.
 */
final class Arguments {
  private final Function caller;
  private final ExecutionCall<?> call;
  private final List<Tensor<?>> tensors = new ArrayList<>();
  private final double[] numbers;

  Arguments(Function caller, ExecutionCall<?> call) {
    this.caller = caller;
    this.call = call;
    List<Function> all = caller.getSubFunctions();
    int firstNumber = all.size();
    while (firstNumber > 0 && isNumber(all.get(firstNumber - 1))) {
      firstNumber--;
    }
    require(
        firstNumber > 0 && all.subList(0, firstNumber).stream().noneMatch(Arguments::isNumber),
        "tensors first, and numbers only after them");
    numbers =
        all.subList(firstNumber, all.size()).stream()
            .mapToDouble(number -> number.call(new double[0]))
            .toArray();
    for (Function argument : all.subList(0, firstNumber)) {
      tensors.add(evaluate(argument));
    }
  }

  private Tensor<?> evaluate(Function argument) {
    // Neureka wants all the inputs of I[0] * I[0] to have one shape, even those it doesn't read.
    // So an argument doesn't get to see the index lists that come after its own inputs.
    int needed = call.arity();
    while (needed > 1 && !argument.dependsOn(needed - 1)) {
      needed--;
    }
    Function alone = new FunctionNode(caller.getOperation(), List.of(argument), caller.isDoingAD());
    ExecutionCall<?> narrowed = call.withInputs(Arrays.copyOf(call.inputs(), needed));
    return AbstractDeviceAlgorithm.flatten(alone, narrowed).input(0);
  }

  /** Returns whether an argument, such as {@code -1} or {@code 2 * 3}, uses no input. */
  private static boolean isNumber(Function argument) {
    return argument.getAllFunctions().stream()
        .allMatch(node -> node.getOperation() != null || node instanceof FunctionConstant);
  }

  /** Refuses a call that isn't of the form that {@code usage} shows. */
  void require(boolean fits, String usage) {
    if (!fits) {
      throw new IllegalArgumentException("expected " + usage + ", but found " + caller);
    }
  }

  /** Returns the first tensors, which the operation acts on. The rest are index lists. */
  Tensor<?>[] operands(int count) {
    return tensors.subList(0, count).toArray(new Tensor<?>[0]);
  }

  int tensorCount() {
    return tensors.size();
  }

  int numberCount() {
    return numbers.length;
  }

  int[] numbers() {
    return Arrays.stream(numbers)
        .mapToInt(number -> toInt(number, () -> "an argument of " + caller))
        .toArray();
  }

  /** Returns the one number, whole or not, that follows so many tensors. */
  double numberAfter(int tensorCount, String usage) {
    require(tensorCount() == tensorCount && numbers.length == 1, usage);
    return numbers[0];
  }

  /** Returns the axes that follow a single tensor, or else the call's {@link Arg.Axis}, if any. */
  int[] axes(String usage) {
    require(tensorCount() == 1, usage);
    Integer axis = call.getValOf(Arg.Axis.class);
    return numbers.length == 0 && axis != null ? new int[] {axis} : numbers();
  }

  int[] indices(int position, String name) {
    Tensor<?> vector = vector(position, name);
    int[] indices = new int[vector.size()];
    Iterator<?> items = vector.iterator();
    for (int i = 0; i < indices.length; i++) {
      int at = i;
      indices[i] = toInt(valueOf(items.next(), name), () -> name + "[" + at + "]");
    }
    return indices;
  }

  /** Reads a tensor of booleans, or of numbers of which any but zero is true. */
  boolean[] mask(int position, String name) {
    Tensor<?> vector = vector(position, name);
    boolean[] mask = new boolean[vector.size()];
    int i = 0;
    for (Object item : vector) {
      mask[i++] = item instanceof Boolean ? (Boolean) item : valueOf(item, name) != 0;
    }
    return mask;
  }

  /** Neureka pads a function's inputs to equal rank, so axes of length 1 don't count. */
  private Tensor<?> vector(int position, String name) {
    Tensor<?> tensor = tensors.get(position);
    if (tensor.shape().stream().filter(length -> length > 1).count() > 1) {
      throw new IllegalArgumentException(
          name + " has the shape " + tensor.shape() + ", but must have one axis");
    }
    return tensor;
  }

  private static double valueOf(Object item, String name) {
    if (!(item instanceof Number)) {
      throw new IllegalArgumentException(name + " holds " + item + ", which is not a number");
    }
    return ((Number) item).doubleValue();
  }

  private static int toInt(double value, Supplier<String> name) {
    if (value != (int) value) {
      throw new IllegalArgumentException(name.get() + " is " + value + ", which is not an int");
    }
    return (int) value;
  }
}
