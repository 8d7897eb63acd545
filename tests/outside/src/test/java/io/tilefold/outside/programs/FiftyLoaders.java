package io.tilefold.outside.programs;

import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Uses and discards fifty class loaders, each with an open plan, from a thread that outlives them
 * all and then ends. A thread-local destructor on that thread would either keep the libraries
 * mapped or crash at its end.
 */
public final class FiftyLoaders {
  private static final int WARM_UP = 10;

  private FiftyLoaders() {}

  public static void main(String[] args) throws Exception {
    ExecutorService caller = Executors.newSingleThreadExecutor();
    try {
      Set<String> fingerprints = new HashSet<>();
      long warmKib = 0;
      for (int loader = 1; loader <= WARM_UP + 50; loader++) {
        fingerprints.add(caller.submit(FiftyLoaders::useAndDiscard).get());
        if (loader == WARM_UP) {
          awaitUnloading();
          warmKib = Footprint.residentKib();
        } else if (loader % 5 == 0) {
          awaitUnloading();
        }
      }
      System.out.println("results=" + fingerprints.size());
      System.out.println("grownKib=" + (Footprint.residentKib() - warmKib));
    } finally {
      caller.shutdown();
    }
  }

  private static String useAndDiscard() throws IOException, ReflectiveOperationException {
    try (Isolated loader = new Isolated()) {
      String fingerprint = loader.fingerprint();
      // A server runs an application with its loader as the context.
      Thread.currentThread().setContextClassLoader(loader);
      Class.forName(OpenPlan.class.getName(), true, loader);
      Thread.currentThread().setContextClassLoader(null);
      if (Footprint.workers() == 0 || Footprint.mappings() == 0) {
        throw new AssertionError("the library is in use, but nothing shows it");
      }
      return fingerprint;
    }
  }

  private static void awaitUnloading() throws IOException, InterruptedException {
    for (int round = 0; Footprint.workers() > 0 || Footprint.mappings() > 0; round++) {
      if (round == 500) {
        throw new AssertionError(
            Footprint.workers() + " workers and " + Footprint.mappings() + " mappings remain");
      }
      System.gc();
      Thread.sleep(20);
    }
  }
}
