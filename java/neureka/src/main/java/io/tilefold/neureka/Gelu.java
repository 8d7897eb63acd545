package io.tilefold.neureka;

import io.tilefold.View;
import java.util.List;

/** The activation x·Φ(x). Its gradient keeps only the slopes. */
final class Gelu implements Formula {
  /** Beyond this the slope is 0 or 1 in any type. Stopping there keeps ∞ from giving NaN. */
  private static final double FLAT = 40;

  @Override
  public Evaluation evaluate(List<Elements> tensors) {
    Elements in = tensors.get(0).floating();
    return new Evaluation(
        in.store(in.view().gelu()),
        argument -> {
          View x = in.view().max(-FLAT).min(FLAT);
          View below = x.times(Math.sqrt(0.5)).erf().plus(1).times(0.5);
          View density = x.times(x).times(-0.5).exp().times(1 / Math.sqrt(2 * Math.PI));
          Elements slopes = in.store(below.plus(x.times(density)));
          return error -> slopes.store(error.view().times(slopes.view()));
        });
  }
}
