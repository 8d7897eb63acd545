package io.tilefold.loader;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;

/** Names the running system as the jar's folders of native libraries do. */
final class Platform {
  private Platform() {}

  /**
   * Returns a name such as {@code linux-x86_64}, {@code linux-aarch64-musl} or {@code
   * macos-aarch64}.
   */
  static String name() {
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT).replace(" ", "");
    String cpu = System.getProperty("os.arch").toLowerCase(Locale.ROOT).replace("amd64", "x86_64");
    if (os.startsWith("windows")) {
      return "windows-" + cpu;
    }
    if (os.startsWith("mac")) {
      return "macos-" + cpu;
    }
    return os + "-" + cpu + (os.equals("linux") && runsOnMusl() ? "-musl" : "");
  }

  /** Asks which C library this process has mapped, since a machine can have both. */
  private static boolean runsOnMusl() {
    try (InputStream maps = new FileInputStream("/proc/self/maps")) {
      String mapped = new String(maps.readAllBytes(), ISO_8859_1);
      return mapped.contains("/ld-musl-") || mapped.contains("musl/libc.so");
    } catch (IOException noProcFileSystem) {
      return false;
    }
  }
}
