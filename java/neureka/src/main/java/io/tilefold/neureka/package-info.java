/**
 * Runs Neureka's tensor arithmetic and reductions on tilefold.
 *
 * <p>With this library on the class path or the module path, the four operators, {@code
 * Tensor.sum()}, {@code min()} and {@code max()} use tilefold on every thread. {@link
 * io.tilefold.neureka.TilefoldBackend} switches that off and on, and {@link
 * io.tilefold.neureka.TensorOps} adds operations to train through.
 */
@NullMarked
package io.tilefold.neureka;

import org.jspecify.annotations.NullMarked;
