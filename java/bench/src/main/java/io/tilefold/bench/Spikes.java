package io.tilefold.bench;

import java.util.Arrays;
import java.util.stream.IntStream;

/** A spiking network whose neurons have 80 synapses each, and of which 0.2% fire at a step. */
final class Spikes {
  static final float WEIGHT = 0.6f;
  private static final int SYNAPSES = 80;

  /** Other neurons fire at each step, or the branch predictor would learn which. */
  private static final int STEPS = 64;

  final int[] offsets;
  final int[] post;
  final float[] out;
  private final boolean[][] fired = new boolean[STEPS][];
  private int step;

  Spikes(int neurons) {
    boolean[] all = Inputs.mask(STEPS * neurons, 0.2);
    Arrays.setAll(fired, s -> Arrays.copyOfRange(all, s * neurons, (s + 1) * neurons));
    offsets = IntStream.rangeClosed(0, neurons).map(row -> row * SYNAPSES).toArray();
    post = Inputs.targets(neurons * SYNAPSES, neurons);
    out = new float[neurons];
  }

  boolean[] nextStep() {
    step = (step + 1) % STEPS;
    return fired[step];
  }

  float[] loop() {
    boolean[] now = nextStep();
    for (int row = findFired(now, 0); row < now.length; row = findFired(now, row + 1)) {
      for (int edge = offsets[row], end = offsets[row + 1]; edge < end; edge++) {
        out[post[edge]] += WEIGHT;
      }
    }
    return out;
  }

  /** As a loop of its own the search gets unrolled, which halves the time of two nested loops. */
  private static int findFired(boolean[] fired, int from) {
    int row = from;
    while (row < fired.length && !fired[row]) {
      row++;
    }
    return row;
  }
}
