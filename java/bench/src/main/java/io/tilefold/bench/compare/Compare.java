package io.tilefold.bench.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tilefold.Tilefold;
import io.tilefold.bench.Case;
import io.tilefold.bench.Catalog;
import io.tilefold.bench.CliffSearch;
import io.tilefold.bench.CliffSearch.Finding;
import io.tilefold.bench.Contender;
import io.tilefold.bench.Contender.Role;
import java.io.EOFException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.util.ListStatistics;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The command line of {@code ./x compare}. */
@Command(
    name = "compare",
    sortOptions = false,
    description = "Measures tilefold beside its peers, and writes tables and a chart.")
public final class Compare implements Callable<Integer> {
  private static final Path PAGE = Path.of("docs/performance.md");
  private static final Path PAGE_CHART = Path.of("docs/images/peers.png");

  private enum Reuse {
    NONE,
    PEERS,
    ALL
  }

  @Spec private CommandSpec spec;

  @Parameters(
      paramLabel = "NAME",
      description =
          "Measure only the tables and cases of --list that these regular expressions find."
              + " 'targets' stands for all tables but the ones named more-*.")
  private List<String> names = new ArrayList<>();

  @Option(names = "--quick", description = "Time without JMH, in a second or two a case.")
  private boolean quick;

  @Option(
      names = "--peers",
      paramLabel = "PATTERN",
      description = "Only the other libraries that this finds, such as 'NumPy|PyTorch' or 'none'.")
  private String peers = "";

  @Option(names = "--list", description = "List the names, and measure nothing.")
  private boolean list;

  @Option(
      names = "--docs",
      description = "Measure the tables of docs/performance.md, and refresh it and the chart.")
  private boolean docs;

  @Option(
      names = "--reuse",
      paramLabel = "none|peers|all",
      description =
          "Which results of earlier runs to keep. 'peers' measures only tilefold again; 'all'"
              + " resumes.")
  private Reuse reuse = Reuse.NONE;

  @Option(
      names = "--python",
      paramLabel = "FILE",
      defaultValue = "${env:PYTHON:-python3}",
      description = "The Python that has NumPy, SciPy, PyTorch and polars. Default: $PYTHON, or python3.")
  private String pythonExecutable = "";

  @Option(
      names = "--millis",
      paramLabel = "N",
      description = "The length of an iteration. Default: 150, or 40 with --quick.")
  private @Nullable Integer millis;

  @Option(
      names = "--forks",
      paramLabel = "N",
      description = "How often to take each figure, for the median. Default: ${DEFAULT-VALUE}.")
  private int forks = 1;

  @Option(
      names = "--cliffs",
      paramLabel = "N",
      description = "Instead, time N random calls beside their Java loops, and list the worst.")
  private int cliffs;

  @Option(names = "--seed", paramLabel = "N", description = "The seed of the first such call.")
  private long seed = 1;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Where to write. Default: ${DEFAULT-VALUE}.")
  private Path out = Path.of("build/compare");

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] args) {
    System.setProperty("java.awt.headless", "true");
    System.exit(
        new CommandLine(new Compare())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setOut(new PrintWriter(System.out, true, UTF_8))
            .execute(args));
  }

  @Override
  public Integer call() throws IOException {
    int length = millis != null ? millis : quick ? 40 : 150;
    require(length > 0 && forks > 0, "--millis and --forks must be at least 1.");
    require(!docs || names.isEmpty(), "--docs takes no names. Add --reuse all in their place.");
    require(!docs || Files.exists(PAGE), "--docs must run in the project's root folder.");
    List<Case<?>> cases = selected();
    if (list) {
      cases.forEach(work -> console().printf("%-18s %s%n", work.table(), work.name()));
      return 0;
    }
    console().println(Tilefold.describe());
    if (cliffs > 0) {
      searchCliffs();
      return 0;
    }
    try (Stopwatch stopwatch = new Stopwatch(pythonExecutable, quick, length)) {
      Results results = new Results();
      int failures = 0;
      for (Case<?> work : cases) {
        failures += measure(work, stopwatch, results);
      }
      String machine =
          "- Machine: %s, %s\n- Library: %s\n%s- Command: `./x compare %s--millis %s --forks %s`\n"
              .formatted(
                  Machine.cpuAndJdk(),
                  System.getProperty("os.name"),
                  Machine.library(),
                  stopwatch.versions().isEmpty()
                      ? ""
                      : "- Python peers: " + stopwatch.versions() + "\n",
                  quick ? "--quick " : "",
                  length,
                  forks);
      write(new Report(machine, cases, results), cases, results);
      return failures == 0 ? 0 : 1;
    }
  }

  private List<Case<?>> selected() throws IOException {
    List<Case<?>> all = Catalog.cases();
    for (Case<?> work : all) {
      work.contenders().removeIf(c -> c.role() == Role.PEER && !Catalog.matches(peers, c.title()));
    }
    for (String name : names) {
      require(
          all.stream().anyMatch(c -> answers(c, name)),
          "Nothing is named '" + name + "'; see --list.");
    }
    String page = docs ? Files.readString(PAGE) : "";
    return all.stream()
        .filter(c -> names.isEmpty() || names.stream().anyMatch(name -> answers(c, name)))
        .filter(c -> !docs || page.contains(Report.beginning(c.table())))
        .toList();
  }

  private static boolean answers(Case<?> work, String name) {
    return (name.equals("targets") && !work.table().startsWith(Catalog.MORE))
        || Catalog.matches(name, work.table())
        || Catalog.matches(name, work.name());
  }

  /**
   * Times a case's contenders in turns, since a machine's speed drifts, and returns how many
   * failed. Each figure goes to the file at once, so that a stopped run can resume.
   */
  private int measure(Case<?> work, Stopwatch stopwatch, Results results) throws IOException {
    Path file = Files.createDirectories(out).resolve("results.tsv");
    Results saved = Results.read(file);
    List<Contender> wanted = new ArrayList<>();
    for (Contender contender : work.contenders()) {
      boolean reused =
          reuse == Reuse.ALL || (reuse == Reuse.PEERS && !contender.role().runsTilefold());
      saved
          .get(contender)
          .filter(nanos -> reused)
          .ifPresent(nanos -> results.put(contender, nanos));
      if (stopwatch.canTime(contender) && results.get(contender).isEmpty()) {
        wanted.add(contender);
      }
    }
    Map<String, ListStatistics> times = new HashMap<>();
    int failures = 0;
    for (int fork = 0; fork < forks; fork++) {
      for (List<Contender> group : stopwatch.groups(wanted)) {
        try {
          double[] nanos = stopwatch.time(work, group);
          for (int i = 0; i < nanos.length; i++) {
            Contender timed = group.get(i);
            ListStatistics taken = times.computeIfAbsent(timed.id(), id -> new ListStatistics());
            taken.addValue(nanos[i]);
            results.put(timed, taken.getPercentile(50));
            saved.put(timed, taken.getPercentile(50));
          }
          saved.write(file);
        } catch (RunnerException | EOFException e) {
          failures++;
          console().println("FAILED: " + group.get(0).id());
          e.printStackTrace(console());
        }
      }
    }
    console().println(Report.line(work, results));
    return failures;
  }

  private void searchCliffs() {
    List<List<String>> worst =
        LongStream.range(seed, seed + cliffs)
            .mapToObj(CliffSearch::time)
            .sorted(Comparator.comparingDouble((Finding f) -> f.loop() / f.ours()))
            .limit(30)
            .map(
                f ->
                    List.of(
                        "" + f.seed(),
                        f.work(),
                        Format.time(f.ours()),
                        Format.time(f.loop()) + " (" + Format.ratio(f.loop() / f.ours()) + ")"))
            .toList();
    console().println("\n" + Format.table(List.of("seed", "call", "tilefold", "Java loop"), worst));
  }

  private void write(Report report, List<Case<?>> cases, Results results) throws IOException {
    console().println("\n" + report.markdown());
    console().println("Wrote " + Files.writeString(out.resolve("report.md"), report.markdown()));
    List<Case<?>> headline =
        cases.stream().filter(c -> Catalog.HEADLINE.contains(c.name())).toList();
    Path chart = out.resolve(PAGE_CHART.getFileName());
    if (!headline.isEmpty()) {
      Chart.write(headline, results, Machine.cpuAndJdk() + ".", chart);
      console().println("Wrote " + chart);
    }
    if (docs) {
      Files.writeString(PAGE, report.fill(Files.readString(PAGE)));
      Files.copy(chart, PAGE_CHART, StandardCopyOption.REPLACE_EXISTING);
      console().println("Wrote " + PAGE + " and " + PAGE_CHART);
    }
  }

  private void require(boolean condition, String message) {
    if (!condition) {
      throw new ParameterException(spec.commandLine(), message);
    }
  }

  private PrintWriter console() {
    return spec.commandLine().getOut();
  }
}
