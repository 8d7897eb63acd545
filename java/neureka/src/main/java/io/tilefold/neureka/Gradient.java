package io.tilefold.neureka;

/**
 * Turns the error of a result, in that result's shape, into the gradient of one argument.
 *
 * <p>It lives as long as Neureka's graph, so it holds only what it needs, and never an argument's
 * storage, which may change before the backward pass. It returns new row-major elements, because
 * Neureka adds to gradients in place.
 */
interface Gradient {
  Elements of(Elements error);
}
