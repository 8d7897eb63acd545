package io.tilefold.bench;

import java.time.Duration;
import java.util.function.IntSupplier;

/** Gets vector code compiled before it meets a large array, on which it would crawl until then. */
final class VectorWarmup {
  private static final Duration TIME = Duration.ofMillis(300);

  /** Keeps the JIT from dropping the calls. */
  @SuppressWarnings("UnusedVariable")
  private static volatile int sink;

  private VectorWarmup() {}

  static void run(IntSupplier smallCall) {
    long start = System.nanoTime();
    while (System.nanoTime() - start < TIME.toNanos()) {
      sink = smallCall.getAsInt();
    }
  }
}
