package io.tilefold.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.results.format.ResultFormatFactory;
import org.openjdk.jmh.results.format.ResultFormatType;
import org.openjdk.jmh.runner.Defaults;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/**
 * The one JMH benchmark. Each contender gets a JVM of its own, so the JIT sees one target at every
 * call on the way to it, and inlines them all.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsPrepend = "-Xmx4g")
public class Harness {
  @Param("")
  public String contender;

  /** Zero stands for the case's own. */
  @Param("0")
  public int size;

  private Supplier<Object> call;

  @Setup
  public void prepare() {
    Contender chosen =
        Catalog.contenders().filter(c -> c.id().equals(contender)).findAny().orElseThrow();
    call = chosen.prepare().apply(size == 0 ? chosen.size() : size);
  }

  @Benchmark
  public void call(Blackhole sink) {
    Object result = call.get();
    // Unboxing lets the JIT drop the box, which a caller of the library never makes.
    if (result instanceof Number number) {
      sink.consume(number.doubleValue());
    } else {
      sink.consume(result);
    }
  }

  public static Collection<RunResult> run(Contender contender, Options options)
      throws RunnerException {
    List<String> flags = new ArrayList<>(contender.flags());
    flags.addAll(options.getJvmArgsAppend().orElse(List.of()));
    return new Runner(
            new OptionsBuilder()
                .parent(options)
                .include(Harness.class.getName())
                .param("contender", contender.id())
                .threads(options.getThreads().orElse(contender.callers()))
                .jvmArgsAppend(flags.toArray(String[]::new))
                .build())
        .run();
  }

  /** {@code ./x jmh}: JMH's command line, whose patterns select among the contenders. */
  public static void main(String[] args)
      throws CommandLineOptionException, IOException, RunnerException {
    CommandLineOptions options = new CommandLineOptions(args);
    if (options.shouldHelp()
        || options.shouldListProfilers()
        || options.shouldListResultFormats()) {
      org.openjdk.jmh.Main.main(args);
      return;
    }
    List<Contender> chosen = select(options);
    if (options.shouldList() || options.shouldListWithParams()) {
      chosen.forEach(contender -> System.out.println(contender.id()));
      return;
    }
    List<RunResult> results = new ArrayList<>();
    for (Contender contender : chosen) {
      results.addAll(run(contender, options));
    }
    ResultFormatFactory.getInstance(ResultFormatType.TEXT, System.out).writeOut(results);
    // Each run has overwritten the file with its own result.
    if (options.getResult().hasValue() || options.getResultFormat().hasValue()) {
      ResultFormatType format = options.getResultFormat().orElse(Defaults.RESULT_FORMAT);
      String usual = Defaults.RESULT_FILE_PREFIX + "." + Catalog.words(format);
      ResultFormatFactory.getInstance(format, options.getResult().orElse(usual)).writeOut(results);
    }
  }

  static List<Contender> select(Options options) {
    Collection<String> includes = options.getIncludes();
    Collection<String> types =
        options.getParameter("type").orElse(List.of()).stream()
            .map(type -> "\\b" + type + "\\b")
            .toList();
    List<Contender> chosen =
        Catalog.contenders()
            .filter(c -> c.python() == null && Catalog.isBuilt(c))
            .filter(c -> includes.isEmpty() || matchesAny(c, includes))
            .filter(c -> types.isEmpty() || matchesAny(c, types))
            .filter(c -> !matchesAny(c, options.getExcludes()))
            .toList();
    if (chosen.isEmpty()) {
      throw new IllegalArgumentException("no contender matches; ./x jmh -l lists them");
    }
    return chosen;
  }

  /** A pattern may also be spelt as JMH's usually are: {@code ArgMaxBenchmark.javaLoop}. */
  private static boolean matchesAny(Contender contender, Collection<String> patterns) {
    String name = contender.id() + " " + contender.id().replaceAll("\\W", "");
    return patterns.stream()
        .map(pattern -> pattern.replaceFirst("^(\\w+)Benchmark\\.?", "\\\\b$1.*"))
        .anyMatch(pattern -> Catalog.matches(pattern, name));
  }
}
