package io.tilefold;

import io.tilefold.bridge.Library;
import io.tilefold.bridge.Settings;

/**
 * The state of the native library, which loads at the first call that needs it.
 *
 * <p>These system properties are read once, at that moment. Letter case and surrounding spaces
 * don't matter in a word or number. None of them changes a result.
 *
 * <table class="striped">
 * <caption>Settings</caption>
 * <tr><th>Property<th>Values<th>Default
 * <tr><td>{@code tilefold.threads}<td>1 or more, the caller included
 *     <td>{@link Runtime#availableProcessors()}
 * <tr><td>{@code tilefold.simd}<td>a ceiling: {@code avx512}, {@code avx2} or {@code baseline}
 *     <td>the best that the CPU has
 * <tr><td>{@code tilefold.access}<td>how arrays are reached: {@code auto}, {@code pin} or
 *     {@code copy}<td>{@code auto}
 * <tr><td>{@code tilefold.library}<td>a native library file to load<td>the one in the jar
 * <tr><td>{@code tilefold.tmpdir}<td>where to unpack that one
 *     <td>{@code java.io.tmpdir}, then other usable folders
 * </table>
 */
public final class Tilefold {
  // A constant, because a shaded jar has lost its manifest. A test holds it to the build's version.
  private static final String VERSION = "0.1.0";

  private Tilefold() {}

  /**
   * Returns whether the native library is loaded and the settings are valid. Never throws. If this
   * is false, {@link #describe} and every computation throw the reason.
   */
  public static boolean isAvailable() {
    return Library.isAvailable();
  }

  /**
   * Returns one line for logs and bug reports, with the version, library file, instruction set,
   * thread count and access mode. The wording may change.
   *
   * @throws UnsatisfiedLinkError if the native library can't be loaded
   * @throws IllegalArgumentException if a setting is invalid
   */
  public static String describe() {
    Settings settings = Library.settings();
    return "tilefold "
        + VERSION
        + " (library="
        + Library.file()
        + ", simd="
        + Settings.SIMD_NAMES.get(Library.simd())
        + ", threads="
        + settings.threads
        + ", access="
        + Settings.ACCESS_NAMES.get(settings.access)
        + ")";
  }
}
