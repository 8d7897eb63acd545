package io.tilefold.outside;

import static io.tilefold.testing.Subprocess.JAVA;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.testing.Subprocess;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The jar of a release gives this machine's bits on the JVMs that install-emulators brings. */
@Tag("platforms")
class PlatformsTest {
  private static Path cache;
  private static String expected;

  @BeforeAll
  static void runNatively() throws Exception {
    cache = Path.of(Subprocess.run(List.of(Published.ROOT + "/gradle/cache-folder")));
    expected = Subprocess.run(Published.command(JAVA, "Fingerprint")).split("\n", -1)[1];
  }

  @Test
  void cpuWithOnlySse2() throws Exception {
    assertSameBits("baseline", List.of("qemu-x86_64", "-cpu", "qemu64,-sse3"), JAVA, ":");
  }

  @Test
  void aarch64() throws Exception {
    Path root = cache.resolve("aarch64");
    String java = root.resolve("usr/lib/jvm/java-17-openjdk-arm64/bin/java").toString();
    assertSameBits(
        "baseline",
        List.of("qemu-aarch64", "-cpu", "cortex-a72", "-L", root.toString()),
        java,
        ":");
  }

  @Test
  void windows() throws Exception {
    String java = cache.resolve("jdk-windows/Library/lib/jvm/bin/java.exe").toString();
    List<String> wine =
        List.of("env", "WINEDEBUG=-all", "WINEPREFIX=" + cache.resolve("wine"), "wine");
    assertSameBits("tilefold_jni.dll", wine, java, ";");
  }

  @Test
  @EnabledIfEnvironmentVariable(named = "MUSL_JAVA", matches = ".+")
  void musl() throws Exception {
    assertSameBits("libtilefold_jni.so", List.of(), System.getenv("MUSL_JAVA"), ":");
  }

  private static void assertSameBits(
      String described, List<String> emulator, String java, String pathSeparator) throws Exception {
    List<String> command = new ArrayList<>(emulator);
    command.addAll(
        List.of(
            java,
            "-Dtilefold.threads=3",
            "-cp",
            Published.JAR + pathSeparator + Published.PROGRAMS));
    command.add(Published.className("Fingerprint"));
    String output = Subprocess.run(command);
    System.out.println(output);
    assertTrue(output.contains(described), output);
    assertEquals(expected, output.substring(output.lastIndexOf('\n') + 1));
  }
}
