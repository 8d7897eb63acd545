package io.tilefold.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.openjdk.jmh.runner.options.CommandLineOptions;

class CatalogTest {
  @Test
  void noTwoContendersShareAName() {
    Set<String> ids = new HashSet<>();
    Catalog.contenders().forEach(contender -> assertTrue(ids.add(contender.id()), contender.id()));
  }

  @Test
  void jmhSelectsByPatternAndByType() throws Exception {
    assertEquals(List.of("max, 16: tilefold", "max, 16: Java loop"), selected("^max, 16:"));
    assertEquals(
        List.of("scan, int, 2^14: Java loop"),
        selected("ScanBenchmark.javaLoop", "-p", "type=INT", "-e", "2^20"));
  }

  private static List<String> selected(String... args) throws Exception {
    return Harness.select(new CommandLineOptions(args)).stream().map(Contender::id).toList();
  }
}
