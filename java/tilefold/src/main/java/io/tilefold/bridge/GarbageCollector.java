package io.tilefold.bridge;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

/**
 * What a pinned array does to a collector.
 *
 * <p>Asking which collector runs takes tens of milliseconds, so the library asks only when the
 * answer matters.
 */
enum GarbageCollector {
  /** It waits, and throws {@link OutOfMemoryError} at a thread that had to wait a few times. */
  GIVES_UP,

  /** It waits for as long as it must. */
  WAITS,

  /** It collects around the array. */
  WORKS_AROUND;

  static GarbageCollector running() {
    try {
      for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
        GarbageCollector collector = named(bean.getName(), Runtime.version().feature());
        if (collector != GIVES_UP) {
          return collector;
        }
      }
      return GIVES_UP;
    } catch (RuntimeException | Error e) {
      // The module java.management is optional, and the heap may be full. This is always safe.
      return GIVES_UP;
    }
  }

  /** Judges a collector by the name of one of its management beans. Unknown ones are distrusted. */
  static GarbageCollector named(String name, int jdk) {
    // JEP 423 taught G1 to pin regions.
    if ((name.startsWith("G1 ") && jdk >= 22) || (name.startsWith("Shenandoah") && jdk >= 17)) {
      return WORKS_AROUND;
    }
    boolean parallelOrSerial = name.equals("PS Scavenge") || name.equals("Copy");
    return (name.startsWith("ZGC") && jdk >= 17) || (parallelOrSerial && jdk >= 25)
        ? WAITS
        : GIVES_UP;
  }

  @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
  int tag() {
    return ordinal();
  }
}
