package io.tilefold.bench;

import io.tilefold.View;
import java.util.function.Supplier;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.transforms.custom.CumSum;
import org.nd4j.linalg.factory.Nd4j;

/** ND4J on floats that are already in its own memory, with outputs allocated beforehand. */
public final class Nd4jPeer {
  private Nd4jPeer() {}

  public static Supplier<Object> sum(Data d) {
    return copyOf(d)::sumNumber;
  }

  public static Supplier<Object> max(Data d) {
    return copyOf(d)::maxNumber;
  }

  public static Supplier<Object> argMax(Data d) {
    INDArray x = copyOf(d);
    return () -> x.argMax().getLong(0);
  }

  public static Supplier<Object> axisSum(Data d) {
    INDArray x = copyOf(d).reshape(d.rows, d.columns);
    INDArray out = x.sum(d.axis);
    View result = View.of(out.data().asNioFloat());
    return () -> {
      x.sum(out, d.axis);
      return result;
    };
  }

  public static Supplier<Object> scan(Data d) {
    INDArray x = copyOf(d);
    INDArray out = x.like();
    View result = View.of(out.data().asNioFloat());
    return () -> {
      Nd4j.exec(new CumSum(x, out, false, false, 0));
      return result;
    };
  }

  private static INDArray copyOf(Data d) {
    Nd4j.getEnvironment().setMaxThreads(Catalog.threads());
    Nd4j.getEnvironment().setMaxMasterThreads(Catalog.threads());
    return Nd4j.createFromArray(d.x);
  }
}
