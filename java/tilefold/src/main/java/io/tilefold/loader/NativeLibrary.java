package io.tilefold.loader;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the native library and loads it.
 *
 * <p>The library learns the package of its natives from this class's frame on the stack, so the
 * call of {@code System.load} must stay here. The code runs once, in the interpreter, as a program
 * starts: it has no lambdas, whose first use costs more than all the rest.
 *
 * <p>A file or folder that a setting names is trusted, whoever may write to it. In a container it
 * is often a volume whose owner and mode the user can't change.
 */
public final class NativeLibrary {
  private static final String LIBRARY = "tilefold.library";
  private static final String TMPDIR = "tilefold.tmpdir";
  private static final String FILE_NAME = System.mapLibraryName("tilefold_jni");

  private NativeLibrary() {}

  /**
   * Loads the library and returns the file that it came from.
   *
   * @throws UnsatisfiedLinkError with the cause and the remedy
   */
  public static String load() {
    try {
      String named = setting(LIBRARY);
      return named.isEmpty() ? loadCopy(null) : loadNamed(named);
    } catch (IllegalCallerException e) {
      Module module = NativeLibrary.class.getModule();
      String flag = "--enable-native-access=";
      throw failure(
          "the JVM denies it native access",
          module.isNamed()
              ? "Start Java with " + flag + module.getName()
              : "Start Java with "
                  + flag
                  + "ALL-UNNAMED, or with "
                  + flag
                  + "io.tilefold if you move the jar to the module path",
          e);
    } catch (SecurityException e) {
      throw failure(
          "the security manager forbids it (" + e.getMessage() + ")",
          "Grant that permission to the tilefold jar",
          e);
    }
  }

  private static InputStream bundled() {
    String platform = Platform.name();
    InputStream in;
    try {
      in = Resources.open("native/" + platform + "/" + FILE_NAME);
    } catch (IOException e) {
      throw failure("the jar can't be read (" + reason(e) + ")", "Fetch the jar again", e);
    }
    if (in == null) {
      throw failure(
          "this jar has none for " + platform,
          "Build one with `cargo build --release -p tilefold-jni`, and set -D"
              + LIBRARY
              + " to that file",
          null);
    }
    return in;
  }

  private static InputStream reopen(Path named) {
    try {
      return new FileInputStream(named.toFile());
    } catch (IOException e) {
      throw failure(LIBRARY + " is " + named + ": " + reason(e), "Keep that file readable", e);
    }
  }

  private static String loadNamed(String named) {
    Path file;
    try {
      file = Path.of(named).toRealPath();
      if (!Files.isRegularFile(file)) {
        throw new IOException("not a file");
      }
      try {
        return link(file);
      } catch (UnsatisfiedLinkError e) {
        if (!reason(e).contains("loaded in another classloader")) {
          throw e;
        }
      }
    } catch (IOException | InvalidPathException | LinkageError e) {
      throw failure(
          LIBRARY + " is " + named + ": " + reason(e),
          "Name a "
              + FILE_NAME
              + " of this version, built for "
              + Platform.name()
              + ", or leave "
              + LIBRARY
              + " unset",
          e);
    }
    return loadCopy(file);
  }

  /**
   * Loads a copy of {@code named}, or else of the bundled library. Only a try shows whether a
   * folder will do: a noexec mount refuses at the very last step.
   */
  private static String loadCopy(@Nullable Path named) {
    StringBuilder refusals = new StringBuilder();
    Throwable firstCause = null;
    String chosen = setting(TMPDIR);
    boolean isChosen = !chosen.isEmpty();
    for (String folder : isChosen ? Set.of(chosen) : usualFolders()) {
      // Opened before the try: a jar without the library is no fault of the folder's.
      InputStream library = named == null ? bundled() : reopen(named);
      try (library) {
        return loadCopy(library, Path.of(folder), isChosen);
      } catch (IOException | InvalidPathException | LinkageError e) {
        refusals.append(firstCause == null ? "" : "; ").append(folder + " (" + reason(e) + ")");
        firstCause = firstCause == null ? e : firstCause;
      }
    }
    String otherwise =
        named == null
            ? "Or set -D" + LIBRARY + " to an installed " + FILE_NAME
            : "Another class loader has loaded " + named + ", so this one needs a copy";
    throw failure(
        "it can't be unpacked and run in " + refusals,
        "Set -D"
            + TMPDIR
            + " to a writable folder that is not mounted noexec:"
            + " that one is used even if other users may write to it. "
            + otherwise,
        firstCause);
  }

  private static String loadCopy(InputStream library, Path folder, boolean isTrusted)
      throws IOException {
    LibraryFiles.deleteAbandoned(folder);
    Path file = LibraryFiles.unpack(library, folder, isTrusted, FILE_NAME);
    try {
      return link(file);
    } finally {
      // The mapping outlives the name, so nothing is left however the JVM ends.
      LibraryFiles.delete(file.toFile());
    }
  }

  private static Set<String> usualFolders() {
    Set<String> folders = new LinkedHashSet<>();
    folders.add(setting("java.io.tmpdir"));
    if (File.separatorChar == '/') {
      folders.addAll(List.of("/tmp", "/var/tmp", "/dev/shm"));
    }
    folders.add(setting("user.home"));
    folders.add(setting("user.dir"));
    return folders;
  }

  @SuppressWarnings(
      "restricted") // Newer compilers flag System.load, whose refusal load() explains.
  private static String link(Path file) {
    System.load(file.toString());
    try {
      probe();
    } catch (UnsatisfiedLinkError e) {
      throw new UnsatisfiedLinkError("it is some other library");
    }
    return file.toString();
  }

  /** Does nothing, but only our library registers it. */
  private static native void probe();

  private static String setting(String property) {
    return System.getProperty(property, "").strip();
  }

  /** The message of these two exceptions is only the path. */
  private static String reason(Throwable e) {
    if (e instanceof NoSuchFileException) {
      return "no such file or folder";
    }
    return e instanceof AccessDeniedException
        ? "permission denied"
        : String.valueOf(e.getMessage());
  }

  private static UnsatisfiedLinkError failure(
      String problem, String remedy, @Nullable Throwable cause) {
    UnsatisfiedLinkError error =
        new UnsatisfiedLinkError(
            "tilefold can't load its native library: " + problem + ". " + remedy + ".");
    error.initCause(cause);
    return error;
  }
}
