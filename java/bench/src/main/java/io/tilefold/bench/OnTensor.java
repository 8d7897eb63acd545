package io.tilefold.bench;

import io.tilefold.neureka.TilefoldBackend;
import java.util.concurrent.TimeUnit;
import neureka.Shape;
import neureka.Tensor;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * A benchmark on one Neureka tensor of floats. The JIT takes seconds over Neureka's dispatch, which
 * also allocates so much that a growing heap's page faults would outweigh a short call.
 */
@Fork(
    value = 1,
    jvmArgsAppend = {"-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 10, time = 500, timeUnit = TimeUnit.MILLISECONDS)
public abstract class OnTensor extends OnFloats {
  Tensor<Float> tensor;

  @Override
  public void setUp() {
    super.setUp();
    // This fails where the library can't load, which would otherwise measure stock twice.
    TilefoldBackend.install();
    tensor = Tensor.of(shape(), values);
  }

  Shape shape() {
    return Shape.of(size);
  }

  /** A method that takes this runs on stock Neureka. Each thread has a backend of its own. */
  @State(Scope.Thread)
  public static class Stock {
    @Setup(Level.Iteration)
    public void uninstall() {
      TilefoldBackend.uninstall();
    }
  }
}
