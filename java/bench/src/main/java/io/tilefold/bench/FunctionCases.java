package io.tilefold.bench;

import io.tilefold.View;
import java.util.function.UnaryOperator;
import java.util.function.DoubleUnaryOperator;

/** The cases that store a function of each element. */
final class FunctionCases {
  private static final int MILLION = 1 << 20;

  private FunctionCases() {}

  static void addTo(Catalog catalog) {
    catalog.table("functions");
    add(catalog, "exp", View::exp).loop(d -> each(d, Math::exp)).numpy("np.exp(x, out=out)").torch("torch.exp(x, out=out)");
    add(catalog, "log", View::log).loop(d -> each(d, Math::log)).numpy("np.log(x, out=out)").torch("torch.log(x, out=out)");
    add(catalog, "tanh", View::tanh).loop(d -> each(d, Math::tanh)).numpy("np.tanh(x, out=out)").torch("torch.tanh(x, out=out)");
    add(catalog, "sigmoid", View::sigmoid).torch("torch.sigmoid(x, out=out)");
    add(catalog, "erf", View::erf).torch("torch.erf(x, out=out)");
    add(catalog, "gelu", View::gelu).torch("torch.ops.aten.gelu.out(x, out=out)");
    add(catalog, "`where` and `orElse`", x -> x.where(x.greaterThan(0.5)).orElse(x.times(0.5))).loop(FunctionCases::leaky);
  }

  private static Case<Data> add(Catalog catalog, String name, UnaryOperator<View> function) {
    return catalog.add(name + ", #", MILLION, n -> Data.vector(n).out(n)).ours(d -> function.apply(d.xView).copyTo(d.outView), d -> d.out);
  }

  /** Each loop has a JVM to itself, which inlines the function. */
  private static float[] each(Data d, DoubleUnaryOperator function) {
    for (int i = 0; i < d.x.length; i++) {
      d.out[i] = (float) function.applyAsDouble(d.x[i]);
    }
    return d.out;
  }

  private static float[] leaky(Data d) {
    for (int i = 0; i < d.x.length; i++) {
      d.out[i] = d.x[i] > 0.5f ? d.x[i] : d.x[i] * 0.5f;
    }
    return d.out;
  }
}
