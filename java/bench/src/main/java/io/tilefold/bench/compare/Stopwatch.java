package io.tilefold.bench.compare;

import io.tilefold.bench.Case;
import io.tilefold.bench.Catalog;
import io.tilefold.bench.Contender;
import io.tilefold.bench.Harness;
import io.tilefold.bench.Python;
import io.tilefold.bench.QuickTimer;
import java.io.IOException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Times contenders: those in Java in other JVMs, which get this one's options, and the others in
 * Python. A time is the median of the iterations, which shrugs off one that was disturbed.
 */
final class Stopwatch implements AutoCloseable {
  private static final int ITERATIONS = 5;

  /** Several, since the JIT compiles JMH's own loop between them. */
  private static final int WARMUPS = 4;

  /** A sweep's code is warm after its first case, so later turns are this many times shorter. */
  private static final int SWEEP_SPEEDUP = 10;

  private final String executable;
  private final boolean quick;
  private final int millis;
  private final Map<String, String> versions = new TreeMap<>();
  private @Nullable Python python;
  private @Nullable QuickTimer timer;

  /** The options of {@link #timer}, while it may serve the rest of a sweep. */
  private @Nullable List<String> sweepFlags;

  Stopwatch(String executable, boolean quick, int millis) {
    this.quick = quick;
    this.executable = executable;
    this.millis = millis;
  }

  boolean canTime(Contender contender) {
    if (contender.python() == null) {
      return Catalog.isBuilt(contender);
    }
    return !versions.computeIfAbsent(contender.title(), this::version).isEmpty();
  }

  /**
   * Divides a case's contenders into those that are timed together. Another library always has a
   * process to itself, since its threads and its settings would get in the way.
   */
  Collection<List<Contender>> groups(List<Contender> contenders) {
    Function<Contender, Object> company =
        c -> quick && c.role() != Contender.Role.PEER ? settings(c) : c.id();
    return contenders.stream()
        .collect(Collectors.groupingBy(company, LinkedHashMap::new, Collectors.toList()))
        .values();
  }

  /** Returns the nanoseconds of one call of each. Of several callers, that is one call's share. */
  double[] time(Case<?> work, List<Contender> group) throws IOException, RunnerException {
    Contender first = group.get(0);
    if (first.python() != null) {
      return new double[] {python().time(first, WARMUPS * millis, millis, ITERATIONS)};
    }
    // A call into a framework goes through so much Java code that the JIT needs longer for it.
    boolean warmsSlowly = first.id().matches("Tensor.*|.*ND4J");
    if (!quick) {
      return new double[] {underJmh(first, millis * (warmsSlowly ? 15L : 3L))};
    }
    List<String> flags = group.stream().flatMap(c -> c.flags().stream()).distinct().toList();
    long micros = millis * (warmsSlowly ? 3000L : 1000L);
    if (timer != null && work.isInSweep() && flags.equals(sweepFlags)) {
      micros /= SWEEP_SPEEDUP;
    } else {
      closeTimer();
      timer = new QuickTimer(flags);
    }
    sweepFlags = null;
    double[] times = timer.time(group, micros);
    if (work.isInSweep()) {
      sweepFlags = flags;
    } else {
      closeTimer();
    }
    return times;
  }

  private static List<String> settings(Contender contender) {
    return contender.flags().stream().filter(flag -> !flag.equals(Case.VECTOR_MODULE)).toList();
  }

  private double underJmh(Contender contender, long warmup) throws RunnerException {
    Options options =
        new OptionsBuilder()
            .warmupIterations(WARMUPS)
            .warmupTime(TimeValue.milliseconds(warmup))
            .measurementIterations(ITERATIONS)
            .measurementTime(TimeValue.milliseconds(millis))
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    RunResult result = Harness.run(contender, options).iterator().next();
    return result.getPrimaryResult().getStatistics().getPercentile(50) / contender.callers();
  }

  /** Names the Python libraries that {@link #canTime} was asked for. */
  String versions() {
    return versions.entrySet().stream()
        .map(
            v ->
                v.getKey()
                    + " "
                    + (v.getValue().isEmpty() ? "missing (see --python)" : v.getValue()))
        .collect(Collectors.joining(", "));
  }

  private String version(String library) {
    try {
      return python().version(library);
    } catch (IOException noPython) {
      return "";
    }
  }

  private Python python() throws IOException {
    if (python == null) {
      python = new Python(executable);
    }
    return python;
  }

  private void closeTimer() {
    if (timer != null) {
      timer.close();
      timer = null;
    }
  }

  @Override
  public void close() {
    closeTimer();
    if (python != null) {
      python.close();
    }
  }
}
