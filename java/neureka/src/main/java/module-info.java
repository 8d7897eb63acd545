/** A Neureka backend that runs arithmetic and reductions on tilefold, and installs itself. */
module io.tilefold.neureka {
  requires transitive neureka;
  requires transitive io.tilefold;
  // Neureka is an automatic module, so it can't ask for its own logger.
  requires org.slf4j;
  requires static org.jspecify;

  exports io.tilefold.neureka;

  provides neureka.backend.api.Operation with
      io.tilefold.neureka.Extension.Provider;
}
