package io.tilefold.neureka;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.neureka.probe.Probe;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Stream;
import neureka.Neureka;
import neureka.Tensor;
import neureka.backend.api.BackendContext;
import neureka.backend.api.DeviceAlgorithm;
import neureka.devices.Device;
import neureka.devices.host.CPU;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BackendTest {
  @AfterEach
  void reinstall() {
    TilefoldBackend.install();
  }

  private static List<String> answersOn(Executor executor) {
    return Stream.generate(() -> CompletableFuture.supplyAsync(Probe::answers, executor))
        .limit(4)
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .distinct()
        .toList();
  }

  private static List<?> implementations() {
    return Stream.of("sumItems", "min", "max")
        .map(Neureka.get().backend()::getOperation)
        .map(operation -> (DeviceAlgorithm<?>) operation.getAlgorithm(DeviceAlgorithm.class))
        .map(algorithm -> algorithm.getImplementationFor(CPU.class))
        .toList();
  }

  @Test
  void newThreadsAndPoolThreadsHaveItWhateverThisThreadDid() {
    TilefoldBackend.uninstall();
    ExecutorService pool = Executors.newFixedThreadPool(2);
    try {
      for (Executor executor :
          List.<Executor>of(task -> new Thread(task).start(), pool, ForkJoinPool.commonPool())) {
        assertEquals(List.of(Probe.TILEFOLD), answersOn(executor));
      }
    } finally {
      pool.shutdown();
    }
    assertEquals(Probe.STOCK, Probe.answers());
  }

  @Test
  void uninstallPutsBackTheVeryImplementationsThatWereThere() {
    TilefoldBackend.uninstall();
    List<?> stock = implementations();
    TilefoldBackend.uninstall();
    TilefoldBackend.install();
    TilefoldBackend.install();
    assertEquals(Probe.TILEFOLD, Probe.answers());
    assertTrue(implementations().get(0) instanceof TilefoldSum);

    TilefoldBackend.uninstall();
    assertEquals(stock, implementations());
    assertEquals(Probe.STOCK, Probe.answers());
  }

  @Test
  void isThereAfterAReset() {
    BackendContext backend = Neureka.get().backend();
    int operations = backend.size();
    Iterator<?> underWay = backend.getOperations().iterator();
    Neureka.get().reset();
    assertEquals(backend.getOperation(0), underWay.next());
    assertEquals(Probe.TILEFOLD, Probe.answers());

    TilefoldBackend.uninstall();
    backend.reset();
    assertEquals(Probe.TILEFOLD, Probe.answers());
    assertEquals(operations, backend.size());
  }

  @Test
  void canBeSwitchedInAClonedBackend() {
    Neureka.get()
        .backend()
        .clone()
        .runner()
        .run(
            () -> {
              assertEquals(Probe.TILEFOLD, Probe.answers());
              TilefoldBackend.uninstall();
              assertEquals(Probe.STOCK, Probe.answers());
            });
  }

  @Test
  void tensorOpsWorkWithoutIt() {
    TilefoldBackend.uninstall();
    assertEquals(3, TensorOps.sum(Tensor.of(new int[] {1, 2})).item());
    assertFalse(TilefoldBackend.isInstalled());
  }

  @Test
  void leavesTheSearchForDevicesAlone() {
    assertEquals(CPU.get(), Device.get("cpu"));
    assertNull(Device.get("tilefold"));
  }
}
