package io.tilefold;

import io.tilefold.bridge.Library;
import io.tilefold.bridge.Settings;
import java.util.List;
import java.util.SplittableRandom;

/** Runs a check under many settings within one JVM, and then restores the real ones. */
final class Configurations {
  private static final List<Integer> THREAD_COUNTS = List.of(1, 2, 3, 8);
  private static final Settings REAL = Library.settings();

  private Configurations() {}

  /**
   * Covers 1, 2, 3 and 8 threads, each instruction set of this CPU, and each access mode. Any two
   * of these meet in every combination.
   */
  static void all(Runnable check) {
    int sets = Library.simd() + 1;
    for (int row = 0; row < THREAD_COUNTS.size(); row++) {
      for (int access = 0; access < Settings.ACCESS_NAMES.size(); access++) {
        run(THREAD_COUNTS.get(row), (row + access) % sets, access, check);
      }
    }
  }

  /** Leaves out the thread counts, for inputs so small that they never reach the pool. */
  static void small(Runnable check) {
    for (int simd = Library.simd(); simd >= 0; simd--) {
      for (int access = 0; access < Settings.ACCESS_NAMES.size(); access++) {
        run(REAL.threads, simd, access, check);
      }
    }
  }

  /**
   * For one of many random cases: each access mode once, with threads and an instruction set that
   * {@code seed} picks. At least one run that may pin has several threads.
   */
  static void bySeed(long seed, Runnable check) {
    SplittableRandom random = new SplittableRandom(seed);
    int row = random.nextInt(THREAD_COUNTS.size());
    int sets = Library.simd() + 1;
    int simd = random.nextInt(sets);
    for (int access = 0; access < Settings.ACCESS_NAMES.size(); access++) {
      int threads = THREAD_COUNTS.get((row + access) % THREAD_COUNTS.size());
      run(threads, (simd + access) % sets, access, check);
    }
  }

  static void inEachAccessMode(Runnable check) {
    for (int access = 0; access < Settings.ACCESS_NAMES.size(); access++) {
      run(REAL.threads, REAL.simd, access, check);
    }
  }

  private static void run(int threads, int simd, int access, Runnable check) {
    Library.configure(threads, simd, access);
    try {
      check.run();
    } catch (AssertionError | RuntimeException e) {
      String simdName = Settings.SIMD_NAMES.get(simd);
      String accessName = Settings.ACCESS_NAMES.get(access);
      throw new AssertionError(
          "threads=%d simd=%s access=%s: %s".formatted(threads, simdName, accessName, e), e);
    } finally {
      Library.configure(REAL.threads, REAL.simd, REAL.access);
    }
  }
}
