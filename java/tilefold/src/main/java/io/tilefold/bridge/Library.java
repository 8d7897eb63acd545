package io.tilefold.bridge;

import static java.util.Objects.requireNonNull;

import io.tilefold.loader.NativeLibrary;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of the one attempt to load and configure the native library.
 *
 * <p>The outcome is a constant, so the JIT compiles {@link #require} to nothing. A failure is kept
 * rather than thrown from the initializer, where it would become a bare {@link
 * NoClassDefFoundError} from the second call on.
 */
public final class Library {
  private static final @Nullable Throwable FAILURE;
  private static final @Nullable Settings SETTINGS;
  private static final @Nullable String FILE;

  static {
    Throwable failure = null;
    Settings settings = null;
    String file = null;
    try {
      settings = new Settings(System.getProperties());
      file = NativeLibrary.load();
      Native.configure(settings.threads, settings.simd, settings.access);
    } catch (RuntimeException | Error e) {
      failure = e;
    }
    FAILURE = failure;
    SETTINGS = settings;
    FILE = file;
  }

  private Library() {}

  /** Returns whether the library is loaded, and the settings are valid. */
  public static boolean isAvailable() {
    return FAILURE == null;
  }

  /** Throws the reason why the library can't be used, if there is one. Precedes any native call. */
  public static void require() {
    if (FAILURE != null) {
      fail(FAILURE);
    }
  }

  /** Returns the settings as they were read. */
  public static Settings settings() {
    require();
    return requireNonNull(SETTINGS);
  }

  /** Returns the file that was loaded. */
  public static String file() {
    require();
    return requireNonNull(FILE);
  }

  /** Returns the instruction set in use, as an index of {@link Settings#SIMD_NAMES}. */
  public static int simd() {
    require();
    return Native.simd();
  }

  /** For tests: changes how later calls run. The numbers are those of {@link Settings}. */
  public static void configure(int threads, int simd, int access) {
    require();
    Native.configure(threads, simd, access);
  }

  /** Throws a new exception each time, so that each has the stack of its own call. */
  private static void fail(Throwable cause) {
    if (cause instanceof IllegalArgumentException) {
      throw new IllegalArgumentException(cause.getMessage(), cause);
    }
    UnsatisfiedLinkError error =
        new UnsatisfiedLinkError(
            cause instanceof UnsatisfiedLinkError
                ? cause.getMessage()
                : "tilefold could not start its native library: " + cause);
    error.initCause(cause);
    throw error;
  }
}
