package io.tilefold.bench;

import java.util.function.Supplier;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Reductions of floats with the Vector API, on one thread and with four accumulators. */
public final class VectorApi {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length();
  private static final float[] SMALL = Inputs.floats(9 * LANES + 1);

  private VectorApi() {}

  public static Supplier<Object> sum(Data d) {
    VectorWarmup.run(() -> (int) sumOf(SMALL));
    return () -> sumOf(d.x);
  }

  public static Supplier<Object> max(Data d) {
    VectorWarmup.run(() -> (int) maxOf(SMALL));
    return () -> maxOf(d.x);
  }

  private static float sumOf(float[] in) {
    FloatVector a = FloatVector.zero(SPECIES);
    FloatVector b = a;
    FloatVector c = a;
    FloatVector d = a;
    int i = 0;
    for (; i <= in.length - 4 * LANES; i += 4 * LANES) {
      a = a.add(FloatVector.fromArray(SPECIES, in, i));
      b = b.add(FloatVector.fromArray(SPECIES, in, i + LANES));
      c = c.add(FloatVector.fromArray(SPECIES, in, i + 2 * LANES));
      d = d.add(FloatVector.fromArray(SPECIES, in, i + 3 * LANES));
    }
    float sum = a.add(b).add(c.add(d)).reduceLanes(VectorOperators.ADD);
    for (; i < in.length; i++) {
      sum += in[i];
    }
    return sum;
  }

  private static float maxOf(float[] in) {
    FloatVector a = FloatVector.broadcast(SPECIES, Float.NEGATIVE_INFINITY);
    FloatVector b = a;
    FloatVector c = a;
    FloatVector d = a;
    int i = 0;
    for (; i <= in.length - 4 * LANES; i += 4 * LANES) {
      a = a.max(FloatVector.fromArray(SPECIES, in, i));
      b = b.max(FloatVector.fromArray(SPECIES, in, i + LANES));
      c = c.max(FloatVector.fromArray(SPECIES, in, i + 2 * LANES));
      d = d.max(FloatVector.fromArray(SPECIES, in, i + 3 * LANES));
    }
    float max = a.max(b).max(c.max(d)).reduceLanes(VectorOperators.MAX);
    for (; i < in.length; i++) {
      max = Math.max(max, in[i]);
    }
    return max;
  }
}
