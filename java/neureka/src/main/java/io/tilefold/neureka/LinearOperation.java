package io.tilefold.neureka;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import neureka.Tensor;
import neureka.backend.api.Algorithm;
import neureka.backend.api.AutoDiffMode;
import neureka.backend.api.ExecutionCall;
import neureka.backend.api.Operation;
import neureka.backend.api.Result;
import neureka.backend.api.fun.SuitabilityPredicate;
import neureka.backend.api.template.operations.AbstractOperation;
import neureka.math.Function;
import neureka.math.args.Arg;
import neureka.math.implementations.FunctionInput;
import neureka.math.implementations.FunctionNode;

/**
 * A Neureka operation that applies a {@link LinearMap}, and takes part in back-propagation.
 *
 * <p>Neureka records a call in its graph only if the arguments are plain inputs. So every call,
 * from {@link TensorOps} or from an expression, is brought to the form {@code name(I[0])}, with the
 * map as a meta argument. Instances hold no state of a call, and all threads share them.
 */
class LinearOperation extends AbstractOperation {
  // A name must not contain another operation's, in any case, or Neureka's parser fails on some
  // expressions. That rules out scatterAdd ("add") and sumAxes ("max").
  static final LinearOperation SUM = new LinearOperation(AxisSum.NAME, AxisSum::parse);
  static final LinearOperation CUMSUM = new LinearOperation("cumsum", RunningSum::parse);
  static final LinearOperation SCATTER = new LinearOperation("scatterSum", RowScatter::parse);
  static final LinearOperation FILTER = new LinearOperation("filter", RowFilter::parse);
  static final List<LinearOperation> ALL = List.of(SUM, CUMSUM, SCATTER, FILTER);

  /** Makes the map that the arguments in an expression describe. */
  interface Parser {
    LinearMap parse(Arguments arguments);
  }

  private static final class MapArg extends Arg<LinearMap> {
    MapArg(LinearMap map) {
      super(map);
    }
  }

  private final Parser parser;

  LinearOperation(String name, Parser parser) {
    this(name, name, parser);
  }

  private LinearOperation(String name, String operator, Parser parser) {
    super(
        Operation.builder()
            .identifier(name)
            .operator(operator)
            .arity(-1)
            .isOperator(false)
            .isIndexer(false)
            .isDifferentiable(true)
            .isInline(false));
    this.parser = parser;
    setAlgorithm(
        Algorithm.withName("tilefold_" + name)
            .setIsSuitableFor(call -> SuitabilityPredicate.PERFECT)
            .setAutogradModeFor(call -> AutoDiffMode.BACKWARD_ONLY)
            .setExecution((caller, call) -> compute(call.input(0), call.getValOf(MapArg.class)))
            .buildFunAlgorithm());
  }

  /** Returns the same operation with an empty operator, to which no misspelt name is similar. */
  final LinearOperation withoutOperator() {
    return getOperator().isEmpty() ? this : new LinearOperation(getIdentifier(), "", parser);
  }

  /** Applies {@code map} to a tensor, and records that for back-propagation. */
  final <V> Tensor<V> apply(LinearMap map, Tensor<V> tensor) {
    @SuppressWarnings("unchecked") // The result has the input's item type, or Number for objects.
    Tensor<V> result = (Tensor<V>) ofFirstInput(true).with(new MapArg(map)).execute(tensor);
    return result.mut().setIsIntermediate(false);
  }

  @Override
  public final Result execute(Function caller, ExecutionCall<?> call) {
    Setting.check();
    if (call.getDerivativeIndex() >= 0) {
      throw new UnsupportedOperationException(
          getIdentifier() + " has no element-wise derivative; call backward() on its result");
    }
    if (call.get(MapArg.class) != null) {
      return super.execute(caller, call);
    }
    Arguments arguments = new Arguments(caller, call);
    return super.execute(
        ofFirstInput(caller.isDoingAD()),
        call.withInputs(arguments.operand()).withArgs(new MapArg(parser.parse(arguments))));
  }

  @Override
  public final double calculate(double[] inputs, int j, int d, Function[] sources) {
    throw new UnsupportedOperationException(getIdentifier() + " takes tensors, not single numbers");
  }

  private Function ofFirstInput(boolean recorded) {
    return new FunctionNode(this, List.of(FunctionInput.of("I[0]", recorded)), recorded);
  }

  private static Result compute(Tensor<?> tensor, LinearMap map) {
    Elements in = Elements.of(tensor);
    Elements out = map.forward(in);
    // The action holds on to the shapes alone, so the graph keeps no storage alive.
    int[] inputShape = in.layout.shape;
    int[] resultShape = out.layout.shape;
    return Result.of(out.toTensor().mut().setIsIntermediate(true))
        .withADAction(
            target ->
                map.backward(fitted(Elements.of(target.error()), resultShape), inputShape)
                    .toTensor());
  }

  /** Gives an error the shape of the result that it belongs to. */
  private static Elements fitted(Elements error, int[] shape) {
    int[] given = error.layout.shape;
    if (Arrays.equals(given, shape)) {
      return error;
    } else if (error.layout.size() == 1) {
      return error.with(new Layout(error.layout.offset, shape, new int[shape.length]));
    } else if (given.length == shape.length) {
      // Where a product or quotient broadcast the result, Neureka leaves the error in that larger
      // shape. Every copy of an element contributes to its gradient.
      int[] repeated = IntStream.range(0, shape.length).filter(a -> given[a] != shape[a]).toArray();
      if (IntStream.of(repeated).allMatch(axis -> shape[axis] == 1)) {
        return new AxisSum(repeated).forward(error);
      }
    }
    throw new IllegalArgumentException(
        "the error has the shape "
            + Arrays.toString(given)
            + ", but the result had the shape "
            + Arrays.toString(shape));
  }
}
