package io.tilefold.oracle;

import java.util.Arrays;
import java.util.random.RandomGenerator;

/** Ways in which edges spread over their targets. */
public enum Edges {
  UNIFORM,
  SORTED,
  POWER_LAW,
  HALF_TO_ONE,
  ALL_TO_ONE;

  public long[] draw(RandomGenerator random, int count, int slots) {
    long[] targets = new long[count];
    int favourite = random.nextInt(slots);
    for (int i = 0; i < count; i++) {
      targets[i] =
          switch (this) {
            case UNIFORM, SORTED -> random.nextInt(slots);
            case POWER_LAW -> (favourite + (long) Math.pow(slots, random.nextDouble())) % slots;
            case HALF_TO_ONE -> random.nextBoolean() ? favourite : random.nextInt(slots);
            case ALL_TO_ONE -> favourite;
          };
    }
    if (this == SORTED) {
      Arrays.sort(targets);
    }
    return targets;
  }
}
