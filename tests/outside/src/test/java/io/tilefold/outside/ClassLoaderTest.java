package io.tilefold.outside;

import static io.tilefold.testing.Subprocess.JAVA;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.condition.OS.LINUX;

import io.tilefold.testing.Subprocess;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;

/** Class loaders get a library each, and give it back. */
class ClassLoaderTest {
  @Test
  void twoLoadersWorkSideBySide(@TempDir Path folder) throws Exception {
    String expected = Subprocess.run(Published.command(JAVA, "Fingerprint")).split("\n", -1)[1];
    for (String library : List.of("", Published.unpackLibrary(folder).toString())) {
      String output =
          Subprocess.run(Published.command(JAVA, "TwoLoaders", "-Dtilefold.library=" + library));
      assertEquals(List.of(expected, expected, expected), output.lines().toList());
    }
  }

  @Test
  void theFirstCallMayComeOnAnInterruptedThread(@TempDir Path folder) throws Exception {
    for (String library : List.of("", Published.unpackLibrary(folder).toString())) {
      List<String> command =
          Published.command(JAVA, "Interrupted", "-Dtilefold.library=" + library);
      assertEquals("true true", Subprocess.run(command));
    }
  }

  @EnabledOnOs(LINUX)
  @Test
  void fiftyDiscardedLoadersLeaveNoThreadMappingOrMemory() throws Exception {
    // With the heap touched beforehand and no optimising compiler, growth is the library's.
    String[] steadyJvm = {
      "-Dtilefold.threads=4",
      "-Xms192m",
      "-Xmx192m",
      "-XX:+AlwaysPreTouch",
      "-XX:+UseSerialGC",
      "-XX:TieredStopAtLevel=1"
    };
    // Each further arena of malloc keeps some megabytes that were freed, whichever threads get it.
    List<String> command = new ArrayList<>(List.of("env", "MALLOC_ARENA_MAX=1"));
    command.addAll(Published.command(JAVA, "FiftyLoaders", steadyJvm));
    String output = Subprocess.run(command);
    System.out.println(output);
    Properties report = new Properties();
    report.load(new StringReader(output));
    assertEquals("1", report.getProperty("results"));
    assertTrue(Long.parseLong(report.getProperty("grownKib")) < 8 * 1024, output);
  }
}
