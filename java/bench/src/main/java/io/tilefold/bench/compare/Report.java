package io.tilefold.bench.compare;

import io.tilefold.bench.Case;
import io.tilefold.bench.Contender;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The generated parts of a Markdown page, each under its name. */
final class Report {
  private final Map<String, String> blocks = new LinkedHashMap<>();
  private final Results results;

  Report(String machine, List<Case<?>> cases, Results results) {
    this.results = results;
    cases.stream()
        .collect(Collectors.groupingBy(Case::table, LinkedHashMap::new, Collectors.toList()))
        .forEach((id, rows) -> blocks.put(id, table(rows)));
    blocks.put("machine", machine);
  }

  static String beginning(String block) {
    return "<!-- begin " + block + " -->";
  }

  /** Returns one case's figures, for a reader who can't wait for the tables. */
  static String line(Case<?> work, Results results) {
    Report report = new Report("", List.of(), results);
    return work.contenders().stream()
        .map(contender -> contender.title() + " " + report.cell(work, contender))
        .collect(Collectors.joining(", ", work.name() + ": ", ""));
  }

  String markdown() {
    return blocks.entrySet().stream()
        .map(block -> "## " + block.getKey() + "\n\n" + block.getValue())
        .collect(Collectors.joining("\n"));
  }

  /** Returns a page with each block between its {@link #beginning} and the next end mark. */
  String fill(String page) {
    for (Map.Entry<String, String> block : blocks.entrySet()) {
      String begin = beginning(block.getKey());
      int from = page.indexOf(begin);
      int to = page.indexOf("<!-- end -->", from);
      if (from < 0 || to < 0) {
        throw new IllegalArgumentException("the page lacks " + begin + " or its <!-- end -->");
      }
      page =
          page.substring(0, from) + begin + "\n\n" + block.getValue() + "\n" + page.substring(to);
    }
    return page;
  }

  private String table(List<Case<?>> cases) {
    List<String> titles =
        cases.stream()
            .flatMap(c -> c.contenders().stream())
            .map(Contender::title)
            .distinct()
            .toList();
    List<List<String>> rows = new ArrayList<>();
    for (Case<?> work : cases) {
      Stream<String> cells =
          titles.stream().map(t -> find(work, t).map(c -> cell(work, c)).orElse(""));
      rows.add(Stream.concat(Stream.of(work.name()), cells).toList());
    }
    return Format.table(Stream.concat(Stream.of("case"), titles.stream()).toList(), rows);
  }

  private String cell(Case<?> work, Contender contender) {
    if (results.get(contender).isEmpty()) {
      return Format.MISSING;
    }
    double nanos = results.get(contender).orElseThrow();
    Optional<Double> ours = time(work, Contender.TILEFOLD);
    Optional<String> remark =
        switch (contender.title()) {
          case Contender.TILEFOLD -> Optional.empty();
          case Contender.PLAN_BUILD ->
              ours.flatMap(use -> time(work, Contender.ONE_SHOT).map(once -> once - use))
                  .map(
                      saved ->
                          saved > 0 ? (long) Math.ceil(nanos / saved) + " uses" : "never pays");
          default -> ours.map(time -> Format.ratio(nanos / time));
        };
    return Format.time(nanos) + remark.map(text -> " (" + text + ")").orElse("");
  }

  private Optional<Double> time(Case<?> work, String title) {
    return find(work, title).flatMap(results::get);
  }

  private static Optional<Contender> find(Case<?> work, String title) {
    return work.contenders().stream().filter(c -> c.title().equals(title)).findAny();
  }
}
