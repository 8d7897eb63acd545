package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.bridge.Library;
import io.tilefold.bridge.Settings;
import io.tilefold.oracle.Operation;
import io.tilefold.oracle.Spec;
import io.tilefold.oracle.Type;
import io.tilefold.testing.ForkedJvm;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  @ParameterizedTest
  @CsvSource({
    "threads, 0", "threads, -1", "threads, 2.5", "threads, many", "threads, 4294967297",
    "threads, ''", "simd, sse2", "simd, avx 2", "access, pinned", "access, ''"
  })
  void aBadValueNamesItsProperty(String name, String value) {
    Properties properties = new Properties();
    properties.setProperty("tilefold." + name, value);
    assertRefused(
        IllegalArgumentException.class,
        () -> new Settings(properties),
        "tilefold." + name + " = \"" + value + "\"");
  }

  @Test
  void describeGivesTheBuildsVersion() {
    assertTrue(Tilefold.isAvailable());
    String version = System.getProperty("tilefold.test.version");
    assertTrue(Tilefold.describe().startsWith("tilefold " + version + " "), Tilefold.describe());
  }

  @Test
  @Tag("once")
  void defaultsFollowTheMachine() throws Exception {
    String best = Settings.SIMD_NAMES.get(Library.simd());
    assertDescribed("simd=" + best + ", threads=5, access=auto", "-XX:ActiveProcessorCount=5");
  }

  @Test
  @Tag("once")
  void caseSpacesAndLocaleDoNotMatter() throws Exception {
    assertDescribed(
        "simd=baseline, threads=3, access=pin",
        "-Dtilefold.threads= 3 ",
        "-Dtilefold.simd=BASELINE\t",
        "-Dtilefold.access= PIN",
        "-Duser.language=tr");
  }

  @Test
  @Tag("once")
  void anyNumberOfThreadsWorks() throws Exception {
    assertDescribed("threads=2147483647", "-Dtilefold.threads=2147483647");
  }

  @Tag("once")
  @ParameterizedTest
  @CsvSource({
    "tilefold.threads, 0, java.lang.IllegalArgumentException",
    "tilefold.library, no-such-file, java.lang.UnsatisfiedLinkError"
  })
  void everyCallThrowsTheCause(String property, String value, String exception) throws Exception {
    List<String> options = List.of("-D" + property + "=" + value);
    String message = ForkedJvm.run(ForkedJvm.CURRENT_JDK, options, Unavailable.class, exception);
    assertTrue(message.contains(property) && message.contains(value), message);
  }

  private static void assertDescribed(String fragment, String... options) throws Exception {
    String description = ForkedJvm.run(ForkedJvm.CURRENT_JDK, List.of(options), Describe.class);
    assertTrue(description.contains(fragment), description);
  }

  static final class Describe {
    public static void main(String[] args) {
      assertEquals(1 << 20, Reduce.sum(Fixtures.filled(1 << 20, 1)));
      System.setProperty("tilefold.threads", "too late to matter");
      System.out.println(Tilefold.describe());
    }
  }

  static final class Unavailable {
    public static void main(String[] args) {
      assertFalse(Tilefold.isAvailable());
      Throwable cause = assertThrows(Throwable.class, Tilefold::describe);
      assertEquals(args[0], cause.getClass().getName());
      assertRefused(cause.getClass(), () -> Reduce.sum(new Number[] {1}), cause.getMessage());
      for (Operation operation : Operation.values()) {
        Spec spec = new Spec(Op.SUM, Type.FLOAT, List.of(4), 0, 1);
        Throwable thrown = assertThrows(Throwable.class, operation.trial(spec)::verify);
        // A trial wraps an exception, to add its description.
        Throwable original = thrown instanceof AssertionError ? thrown.getCause() : thrown;
        assertEquals(cause.toString(), original.toString(), operation.name());
      }
      System.out.println(cause.getMessage());
    }
  }
}
