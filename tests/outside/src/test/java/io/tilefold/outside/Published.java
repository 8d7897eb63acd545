package io.tilefold.outside;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The jars in build/repo, and the command lines that run a program on them. */
final class Published {
  static final Path ROOT = Path.of(System.getProperty("tilefold.test.root"));
  static final Path REPOSITORY = ROOT.resolve("build/repo");
  static final String VERSION = System.getProperty("tilefold.test.version");
  static final Path JAR = file("tilefold", ".jar");
  static final Path PROGRAMS = programs();

  private Published() {}

  static Path file(String artifact, String ending) {
    return REPOSITORY.resolve(
        Path.of("io", "tilefold", artifact, VERSION, artifact + "-" + VERSION + ending));
  }

  /**
   * Returns the command that runs a class of the programs package, with the jar on the class path.
   */
  static List<String> command(String java, String program, String... flags) {
    List<String> command = new ArrayList<>(List.of(java, "--enable-native-access=ALL-UNNAMED"));
    command.addAll(List.of(flags));
    command.addAll(List.of("-cp", JAR + File.pathSeparator + PROGRAMS, className(program)));
    return command;
  }

  /** As {@link #command}, with {@code jar} on the module path. */
  static List<String> moduleCommand(String java, Path jar, String program, String flag) {
    List<String> command = new ArrayList<>(List.of(java, flag, "--add-modules=io.tilefold"));
    command.addAll(List.of("-p", jar.toString(), "-cp", PROGRAMS.toString(), className(program)));
    return command;
  }

  static String className(String program) {
    return "io.tilefold.outside.programs." + program;
  }

  /** Copies this machine's native library out of the jar, as one would to install it. */
  static Path unpackLibrary(Path folder) throws IOException {
    String name = System.mapLibraryName("tilefold_jni");
    try (FileSystem jar = FileSystems.newFileSystem(JAR)) {
      Path platform =
          jar.getPath("io/tilefold/native", System.getProperty("tilefold.test.platform"));
      return Files.copy(platform.resolve(name), folder.resolve(name));
    }
  }

  private static Path programs() {
    try {
      return Path.of(Published.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }
}
