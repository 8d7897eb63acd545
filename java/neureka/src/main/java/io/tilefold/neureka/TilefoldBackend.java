package io.tilefold.neureka;

import io.tilefold.Tilefold;
import java.util.Arrays;
import neureka.Neureka;
import neureka.backend.api.BackendContext;

/**
 * Switches {@code Tensor.sum()}, {@code min()}, {@code max()} and arithmetic between tilefold and
 * stock Neureka. Neureka has one backend for each thread, and these methods act on the calling
 * thread's.
 *
 * <p>The backend installs itself when a thread first uses Neureka, and after each reset of Neureka,
 * unless the system property {@code tilefold.neureka} is {@code off}. {@link TensorOps} works
 * either way.
 */
public final class TilefoldBackend {
  private TilefoldBackend() {}

  /**
   * Makes the three reductions and the four operators run on tilefold. Installing twice is
   * harmless.
   *
   * @throws UnsatisfiedLinkError if the native library can't be loaded. Nothing is changed then
   * @throws IllegalArgumentException if a {@code tilefold} system property is invalid
   */
  public static void install() {
    Setting.check();
    installIn(Neureka.get().backend());
  }

  /** Puts back what {@link #install} replaced, if it has. */
  public static void uninstall() {
    BackendContext backend = Neureka.get().backend();
    for (Replacement replacement : Replacement.values()) {
      replacement.uninstallFrom(backend);
    }
    Arithmetic.setInstalled(backend, false);
  }

  /** Returns whether the backend is installed. */
  public static boolean isInstalled() {
    BackendContext backend = Neureka.get().backend();
    return Arrays.stream(Replacement.values()).allMatch(r -> r.isInstalledIn(backend));
  }

  static void installIn(BackendContext backend) {
    // This throws the reason, where the library can't be used.
    Tilefold.describe();
    for (Replacement replacement : Replacement.values()) {
      replacement.installIn(backend);
    }
    Arithmetic.setInstalled(backend, true);
  }
}
