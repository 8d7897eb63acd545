package io.tilefold.neureka;

import io.tilefold.Op;
import neureka.backend.api.BackendContext;
import neureka.backend.api.DeviceAlgorithm;
import neureka.backend.api.ImplementationFor;
import neureka.backend.api.Operation;
import neureka.backend.main.algorithms.ElementwiseAlgorithm;
import neureka.devices.host.CPU;

/** Neureka's operations whose CPU implementation tilefold replaces. */
enum Replacement {
  SUM("sumItems"),
  MIN("min"),
  MAX("max"),
  COPY("left_inline");

  private final String identifier;

  Replacement(String identifier) {
    this.identifier = identifier;
  }

  boolean isInstalledIn(BackendContext backend) {
    return algorithmIn(backend).getImplementationFor(CPU.class) instanceof StandIn;
  }

  void installIn(BackendContext backend) {
    if (isInstalledIn(backend)) {
      return;
    }
    DeviceAlgorithm<?> algorithm = algorithmIn(backend);
    ImplementationFor<CPU> stock = algorithm.getImplementationFor(CPU.class);
    if (this == SUM) {
      algorithm.setImplementationFor(CPU.class, new TilefoldSum(stock));
      return;
    } else if (this == COPY) {
      algorithm.setImplementationFor(CPU.class, new TilefoldCopy(stock));
      return;
    }
    algorithm.setImplementationFor(
        CPU.class, new TilefoldExtremum(this == MIN ? Op.MIN : Op.MAX, stock));
    Operation operation = backend.getOperation(identifier);
    if (!operation.supportsAlgorithm(RowMajorIndexing.class)) {
      operation.setAlgorithm(new RowMajorIndexing(algorithm));
    }
  }

  void uninstallFrom(BackendContext backend) {
    DeviceAlgorithm<?> algorithm = algorithmIn(backend);
    ImplementationFor<CPU> current = algorithm.getImplementationFor(CPU.class);
    if (current instanceof StandIn) {
      algorithm.setImplementationFor(CPU.class, ((StandIn) current).displaced);
    }
  }

  private DeviceAlgorithm<?> algorithmIn(BackendContext backend) {
    Operation operation = backend.getOperation(identifier);
    return this == COPY
        ? operation.getAlgorithm(ElementwiseAlgorithm.class)
        : operation.getAlgorithm(DeviceAlgorithm.class);
  }
}
