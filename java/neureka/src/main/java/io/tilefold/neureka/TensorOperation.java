package io.tilefold.neureka;

import java.util.ArrayList;
import java.util.List;
import neureka.Tensor;
import neureka.backend.api.Algorithm;
import neureka.backend.api.AutoDiffMode;
import neureka.backend.api.ExecutionCall;
import neureka.backend.api.Operation;
import neureka.backend.api.Result;
import neureka.backend.api.fun.SuitabilityPredicate;
import neureka.backend.api.template.operations.AbstractOperation;
import neureka.devices.host.CPU;
import neureka.math.Function;
import neureka.math.args.Arg;
import neureka.math.implementations.FunctionInput;
import neureka.math.implementations.FunctionNode;

/**
 * A Neureka operation that applies a {@link Formula}, and takes part in back-propagation.
 *
 * <p>Neureka records a call in its graph only if the arguments are plain inputs. So every call,
 * from {@link TensorOps} or from an expression, is brought to the form {@code name(I[0], ...)},
 * with the formula as a meta argument. Instances hold no state of a call, and all threads share
 * them.
 */
class TensorOperation extends AbstractOperation {
  // A name must not contain another operation's, in any case, or Neureka's parser fails on some
  // expressions. That rules out scatterAdd ("add"), sumAxes and softmax ("max") and logSumExp.
  static final TensorOperation SUM = new TensorOperation(AxisSum.NAME, 1, AxisSum::parse);
  static final TensorOperation CUMSUM = new TensorOperation("cumsum", 1, RunningSum::parse);
  static final TensorOperation SCATTER = new TensorOperation("scatterSum", 1, RowScatter::parse);
  static final TensorOperation FILTER = new TensorOperation("filter", 1, RowFilter::parse);
  static final TensorOperation GATHER = new TensorOperation("gatherRows", 1, RowGather::parse);
  static final TensorOperation BROADCAST = new TensorOperation("broadcastTo", 1, Repetition::parse);
  static final TensorOperation MEAN =
      new TensorOperation("meanAlong", 1, a -> Statistic.mean(a.axes("meanAlong(t, axis, ...)")));
  static final TensorOperation VARIANCE =
      new TensorOperation(
          "varianceAlong", 1, a -> Statistic.variance(a.axes("varianceAlong(t, axis, ...)")));
  static final TensorOperation LAYER_NORM = new TensorOperation("layerNorm", 3, Norm::parseLayer);
  static final TensorOperation RMS_NORM = new TensorOperation("rmsNorm", 2, Norm::parseRms);
  static final TensorOperation CROSS_ENTROPY =
      new TensorOperation("crossEntropy", 1, Softmax::parseCrossEntropy);

  /** The operations that expressions know. */
  static final List<TensorOperation> NAMED =
      List.of(
          SUM,
          CUMSUM,
          SCATTER,
          FILTER,
          GATHER,
          BROADCAST,
          MEAN,
          VARIANCE,
          LAYER_NORM,
          RMS_NORM,
          CROSS_ENTROPY);

  static final TensorOperation MIN = unnamed("minAlong", 1);
  static final TensorOperation MAX = unnamed("maxAlong", 1);
  static final TensorOperation LOG_SUM_EXP = unnamed("logSumExp", 1);
  static final TensorOperation DOT = unnamed("dotProduct", 2);
  static final TensorOperation MAT_MUL = unnamed("matrixProduct", 2);
  static final TensorOperation GELU = unnamed("exactGelu", 1);
  static final TensorOperation SOFTMAX = unnamed("softmax", 1);
  static final TensorOperation LOG_SOFTMAX = unnamed("logSoftmax", 1);

  /** Makes the formula that the arguments in an expression describe. */
  interface Parser {
    Formula parse(Arguments arguments);
  }

  private static final class FormulaArg extends Arg<Formula> {
    FormulaArg(Formula formula) {
      super(formula);
    }
  }

  private final int operandCount;
  private final Parser parser;

  TensorOperation(String name, int operandCount, Parser parser) {
    this(name, name, operandCount, parser);
  }

  private TensorOperation(String name, String operator, int operandCount, Parser parser) {
    super(
        Operation.builder()
            .identifier(name)
            .operator(operator)
            .arity(-1)
            .isOperator(false)
            .isIndexer(false)
            .isDifferentiable(true)
            .isInline(false));
    this.operandCount = operandCount;
    this.parser = parser;
    setAlgorithm(
        Algorithm.withName("tilefold_" + name)
            .setIsSuitableFor(call -> SuitabilityPredicate.PERFECT)
            .setAutogradModeFor(call -> AutoDiffMode.BACKWARD_ONLY)
            .setExecution((caller, call) -> compute(call))
            .buildFunAlgorithm());
  }

  /** Returns an operation that no backend lists. Its name shows only in a printed graph. */
  private static TensorOperation unnamed(String name, int operandCount) {
    return new TensorOperation(
        name,
        operandCount,
        arguments -> {
          throw new UnsupportedOperationException(name + " must be called through TensorOps");
        });
  }

  /** Returns the same operation with an empty operator, to which no misspelt name is similar. */
  final TensorOperation withoutOperator() {
    return getOperator().isEmpty()
        ? this
        : new TensorOperation(getIdentifier(), "", operandCount, parser);
  }

  /** Applies a formula to its tensors, and records that for back-propagation. */
  final <V> Tensor<V> apply(Formula formula, Tensor<?>... tensors) {
    // Not through the function, which would pad the tensors to one rank, and record that too.
    ExecutionCall<CPU> call =
        ExecutionCall.of(tensors).andArgs(new FormulaArg(formula)).running(this).on(CPU.get());
    Tensor<V> result = execute(ofInputs(true), call).get();
    return result.mut().setIsIntermediate(false);
  }

  @Override
  public final Result execute(Function caller, ExecutionCall<?> call) {
    Setting.check();
    if (call.getDerivativeIndex() >= 0) {
      throw new UnsupportedOperationException(
          getIdentifier() + " has no element-wise derivative; call backward() on its result");
    }
    if (call.get(FormulaArg.class) != null) {
      return super.execute(caller, call);
    }
    Arguments arguments = new Arguments(caller, call);
    FormulaArg formula = new FormulaArg(parser.parse(arguments));
    return super.execute(
        ofInputs(caller.isDoingAD()),
        call.withInputs(arguments.operands(operandCount)).withArgs(formula));
  }

  @Override
  public final double calculate(double[] inputs, int j, int d, Function[] sources) {
    throw new UnsupportedOperationException(getIdentifier() + " takes tensors, not single numbers");
  }

  private Function ofInputs(boolean recorded) {
    List<Function> inputs = new ArrayList<>();
    for (int i = 0; i < operandCount; i++) {
      inputs.add(FunctionInput.of("I[" + i + "]", recorded));
    }
    return new FunctionNode(this, inputs, recorded);
  }

  private static Result compute(ExecutionCall<?> call) {
    List<Elements> tensors = new ArrayList<>();
    for (Tensor<?> input : call.inputs()) {
      tensors.add(Elements.of(input));
    }
    return call.getValOf(FormulaArg.class).evaluate(tensors).toResult();
  }
}
