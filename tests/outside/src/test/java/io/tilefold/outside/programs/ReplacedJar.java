package io.tilefold.outside.programs;

import io.tilefold.Op;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Puts another file in the place of the jar that it is given, as a deployment might, and sums. */
public final class ReplacedJar {
  private ReplacedJar() {}

  public static void main(String[] args) throws IOException {
    // This opens the jar, and loads no library.
    Objects.requireNonNull(Op.SUM);
    Path jar = Path.of(args[0]);
    Files.delete(jar);
    Files.writeString(jar, "not a jar");
    Sum.main(args);
  }
}
