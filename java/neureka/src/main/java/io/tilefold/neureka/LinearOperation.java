package io.tilefold.neureka;

/**
 * An operation of one tensor. It is the released superclass of the public {@link
 * Extension.Provider}, so the compatibility check needs it to stay.
 */
class LinearOperation extends TensorOperation {
  LinearOperation(String name, Parser parser) {
    super(name, 1, parser);
  }
}
