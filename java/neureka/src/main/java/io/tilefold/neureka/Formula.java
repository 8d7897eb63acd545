package io.tilefold.neureka;

import java.util.List;

/** A differentiable function of some tensors, with its other arguments fixed. */
interface Formula {
  /** Checks the arguments against the tensors' shapes and types, and computes the result. */
  Evaluation evaluate(List<Elements> tensors);
}
