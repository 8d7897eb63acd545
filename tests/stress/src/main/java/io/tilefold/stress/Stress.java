package io.tilefold.stress;

import io.tilefold.stress.AllocationLoad.Work;
import io.tilefold.testing.ForkedJvm;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Runs each stress test in a JVM of its own, and stops at the first failure. No test calls {@code
 * System.exit}, so each also shows that the JVM ends when {@code main} returns.
 */
public final class Stress {
  private static final boolean SHORT = Boolean.getBoolean("tilefold.stress.short");
  private static final List<String> TESTS =
      List.of("mixed", "arguments", "races", "leaks", "exhaustion", "exit", "waits", "allocation");
  private static final List<String> COLLECTORS = List.of("G1", "Parallel", "Serial", "Z");
  private static final int ALLOCATION_RUNS =
      Integer.getInteger("tilefold.stress.runs", SHORT ? 1 : 3);

  private final Path jdk;

  private Stress(Path jdk) {
    this.jdk = jdk;
  }

  /** Takes the names of the tests to run, or none for all. */
  public static void main(String[] args) throws IOException, InterruptedException {
    if (!TESTS.containsAll(List.of(args))) {
      throw new IllegalArgumentException("the tests are " + TESTS + ", not " + List.of(args));
    }
    for (Path jdk : jdks()) {
      System.out.println(jdk);
      for (String test : args.length == 0 ? TESTS : List.of(args)) {
        new Stress(jdk).run(test);
      }
    }
  }

  private static List<Path> jdks() {
    String homes = System.getProperty("tilefold.stress.jdks", "");
    return homes.isEmpty()
        ? List.of(ForkedJvm.CURRENT_JDK)
        : Arrays.stream(homes.split(File.pathSeparator, -1)).map(Path::of).toList();
  }

  private void run(String test) throws IOException, InterruptedException {
    switch (test) {
      case "mixed" -> inEachAccessMode(MixedCalls.class);
      case "arguments" -> inEachAccessMode(BadArguments.class);
      case "races" -> inEachAccessMode(Races.class);
      case "leaks" -> onLinux(Leaks.class, Leaks.JVM_OPTIONS);
      case "exhaustion" -> {
        onLinux(Exhaustion.class, Exhaustion.options("auto"));
        onLinux(Exhaustion.class, Exhaustion.options("copy"));
      }
      case "exit" -> report(Exit.class, List.of("-Dtilefold.threads=4"));
      case "waits" -> waits();
      default -> allocation();
    }
  }

  /** The short form leaves out {@code pin} and {@code copy}, since {@code auto} does both. */
  private void inEachAccessMode(Class<?> test) throws IOException, InterruptedException {
    for (String access : SHORT ? List.of("auto") : List.of("auto", "pin", "copy")) {
      // A roomy young generation, since pin mode is known to cause false errors in a tight one.
      List<String> options =
          List.of("-Xmx3g", "-Xmn1g", "-Dtilefold.threads=4", "-Dtilefold.access=" + access);
      report(test, options, SHORT ? "2" : "5");
    }
  }

  private void onLinux(Class<?> test, List<String> options)
      throws IOException, InterruptedException {
    if (System.getProperty("os.name").equals("Linux")) {
      report(test, options);
    } else {
      System.out.printf("  %-13s skipped: it needs Linux%n", test.getSimpleName());
    }
  }

  private void report(Class<?> test, List<String> options, String... arguments)
      throws IOException, InterruptedException {
    String summary = ForkedJvm.run(jdk, options, test, arguments);
    System.out.printf("  %-13s %s%n", test.getSimpleName(), summary);
  }

  /** The short form leaves this out, since it only measures. */
  private void waits() throws IOException, InterruptedException {
    if (SHORT) {
      return;
    }
    System.out.println("  The longest wait of an allocation / the longest call, in ms:");
    printRow("", List.of(LongCalls.Work.values()));
    for (String collector : COLLECTORS) {
      List<String> options =
          List.of("-Xms2g", "-Xmx2g", "-Xmn128m", "-XX:+Use" + collector + "GC", "-Xlog:disable");
      List<String> waits = new ArrayList<>();
      for (LongCalls.Work work : LongCalls.Work.values()) {
        waits.add(ForkedJvm.run(jdk, options, LongCalls.class, work.name()));
      }
      printRow(collector, waits);
    }
  }

  private void allocation() throws IOException, InterruptedException {
    List<Work> works =
        SHORT
            ? List.of(Work.SUM, Work.SCAN, Work.ALL)
            : List.of(Work.PLAIN_JAVA, Work.SUM, Work.SCAN, Work.SCATTER, Work.COMPACT);
    System.out.println("  No false OutOfMemoryError. The longest allocation stall, in ms:");
    printRow("", works);
    for (String collector : SHORT ? COLLECTORS.subList(0, 3) : COLLECTORS) {
      List<Long> stalls = new ArrayList<>();
      for (Work work : works) {
        stalls.add(longestStall(collector, work));
      }
      printRow(collector, stalls);
    }
  }

  private long longestStall(String collector, Work work) throws IOException, InterruptedException {
    List<String> options = List.of("-Xmx300m", "-XX:+Use" + collector + "GC", "-Xlog:disable");
    long longest = 0;
    for (int run = 0; run < ALLOCATION_RUNS; run++) {
      String stall = ForkedJvm.run(jdk, options, AllocationLoad.class, work.name());
      longest = Math.max(longest, Long.parseLong(stall));
    }
    return longest;
  }

  private static void printRow(String label, List<?> cells) {
    System.out.printf("    %-9s", label);
    cells.forEach(cell -> System.out.printf("%11s", cell));
    System.out.println();
  }
}
