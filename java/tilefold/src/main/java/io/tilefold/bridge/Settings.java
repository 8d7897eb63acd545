package io.tilefold.bridge;

import java.util.List;
import java.util.Locale;
import java.util.Properties;

/** The system properties that decide how calls run. */
public final class Settings {
  /** The values of {@code tilefold.simd}, each at the index that the native library gives it. */
  public static final List<String> SIMD_NAMES = List.of("baseline", "avx2", "avx512");

  /** The values of {@code tilefold.access}, likewise. */
  public static final List<String> ACCESS_NAMES = List.of("auto", "pin", "copy");

  private static final String THREADS = "tilefold.threads";

  public final int threads;
  public final int simd;
  public final int access;

  /** Reads the settings, or throws an {@link IllegalArgumentException} that names the bad one. */
  public Settings(Properties properties) {
    threads = threads(properties);
    simd = choice(properties, "tilefold.simd", SIMD_NAMES, "avx512");
    access = choice(properties, "tilefold.access", ACCESS_NAMES, "auto");
  }

  private static int threads(Properties properties) {
    String text = properties.getProperty(THREADS);
    if (text == null) {
      return Runtime.getRuntime().availableProcessors();
    }
    int threads;
    try {
      threads = Integer.parseInt(text.strip());
    } catch (NumberFormatException e) {
      threads = 0;
    }
    if (threads < 1) {
      throw refusal(THREADS, text, "a whole number in 1.." + Integer.MAX_VALUE);
    }
    return threads;
  }

  private static int choice(
      Properties properties, String property, List<String> names, String byDefault) {
    String text = properties.getProperty(property, byDefault);
    int index = names.indexOf(text.strip().toLowerCase(Locale.ROOT));
    if (index < 0) {
      throw refusal(property, text, "one of " + String.join(", ", names));
    }
    return index;
  }

  private static IllegalArgumentException refusal(String property, String text, String allowed) {
    return new IllegalArgumentException(property + " = \"" + text + "\" is not " + allowed);
  }
}
