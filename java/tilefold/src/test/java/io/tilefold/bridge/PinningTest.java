package io.tilefold.bridge;

import static io.tilefold.bridge.GarbageCollector.GIVES_UP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tilefold.Reduce;
import io.tilefold.testing.ForkedJvm;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When the auto access mode pins. The stress tests show that it causes no false errors. */
class PinningTest {
  @ParameterizedTest
  @CsvSource({
    "G1 Young Generation, 22, WORKS_AROUND",
    "PS Scavenge, 25, WAITS",
    "Copy, 25, WAITS",
    "ZGC Cycles, 17, WAITS",
    "Shenandoah Cycles, 17, WORKS_AROUND"
  })
  void aCollectorIsTrustedFromAVersionOn(String name, int since, GarbageCollector kind) {
    for (int jdk = 11; jdk < 30; jdk++) {
      assertEquals(jdk >= since ? kind : GIVES_UP, GarbageCollector.named(name, jdk));
      assertEquals(GIVES_UP, GarbageCollector.named("scavenge", jdk));
    }
  }

  @Tag("once")
  @ParameterizedTest
  @CsvSource({"G1, 22", "Parallel, 25", "Serial, 25", "Z, 17"})
  void theRunningCollectorIsRecognised(String collector, int since) throws Exception {
    assertEquals(
        String.valueOf(Runtime.version().feature() >= since),
        ForkedJvm.run(ForkedJvm.CURRENT_JDK, List.of("-XX:+Use" + collector + "GC"), Ask.class));
  }

  @Test
  @Tag("once")
  void noCollectorIsTrustedWithoutTheManagementModule() throws Exception {
    List<String> options = List.of("-XX:+UseZGC", "--limit-modules=java.base");
    assertEquals("false", ForkedJvm.run(ForkedJvm.CURRENT_JDK, options, Ask.class));
  }

  @Tag("once")
  @ParameterizedTest
  @ValueSource(strings = {"G1", "Parallel", "Serial"})
  void aLoneThreadThatAllocatesStillPins(String collector) throws Exception {
    assumeTrue(Runtime.version().feature() < 22, "later JDKs may pin without the token");
    List<String> options = List.of("-Xmx64m", "-XX:+Use" + collector + "GC");
    int percent = Integer.parseInt(ForkedJvm.run(ForkedJvm.CURRENT_JDK, options, Allocate.class));
    assertTrue(percent >= 90, percent + "% of calls pinned");
  }

  static final class Ask {
    public static void main(String[] args) {
      System.out.println(GarbageCollector.running() != GIVES_UP);
    }
  }

  /** Prints the percentage of calls that pinned, over many collections. */
  static final class Allocate {
    static volatile byte[] garbage;

    public static void main(String[] args) {
      int[] ones = new int[1 << 16];
      Arrays.fill(ones, 1);
      long calls = 0;
      while (calls < 5000 || collections() < 50) {
        garbage = new byte[100_000];
        assertEquals(ones.length, Reduce.sum(ones));
        calls++;
      }
      System.out.println(100 * Native.tokenPins() / calls);
    }

    private static long collections() {
      return ManagementFactory.getGarbageCollectorMXBeans().stream()
          .mapToLong(GarbageCollectorMXBean::getCollectionCount)
          .sum();
    }
  }
}
