package io.tilefold.bench.compare;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.bench.Case;
import io.tilefold.bench.Catalog;
import io.tilefold.bench.Contender;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportTest {
  @Test
  void givesRatiosAndTheUsesThatPayForAPlan(@TempDir Path folder) throws IOException {
    Case<?> plan =
        Catalog.cases().stream()
            .filter(c -> c.name().startsWith("plan, "))
            .findFirst()
            .orElseThrow();
    List<Contender> contenders = plan.contenders();
    Results results = new Results();
    results.put(contenders.get(0), 500);
    results.put(contenders.get(2), 1500);
    results.put(contenders.get(3), 2_000_100);
    results.write(folder.resolve("results.tsv"));

    Report report =
        new Report("here\n", List.of(plan), Results.read(folder.resolve("results.tsv")));
    String page = "a <!-- begin scatter -->old<!-- end --> b <!-- begin machine --><!-- end -->";
    assertEquals(
        """
        a <!-- begin scatter -->

        | case | tilefold | Java loop | `Scatter.sum` | building the plan |
        | --- | --- | --- | --- | --- |
        | plan, uniform, 320,000 among 4,000 | 500 ns | missing | 1.5 µs (3×) | 2 ms (2001 uses) |

        <!-- end --> b <!-- begin machine -->

        here

        <!-- end -->\
        """,
        report.fill(page).replaceAll(" +", " "));
  }

  @Test
  void everyBlockOfThePageIsATable() throws IOException {
    String page = Files.readString(Path.of(System.getProperty("tilefold.test.page")));
    List<String> tables = Catalog.cases().stream().map(Case::table).toList();
    List<String> onThePage =
        Catalog.cases().stream()
            .filter(work -> page.contains(Report.beginning(work.table())))
            .map(Case::name)
            .toList();
    assertTrue(onThePage.containsAll(Catalog.HEADLINE), "--docs must measure the chart's cases");
    Pattern.compile("<!-- begin (?!machine)(\\S+) -->")
        .matcher(page)
        .results()
        .forEach(block -> assertTrue(tables.contains(block.group(1)), block.group(1)));
  }
}
