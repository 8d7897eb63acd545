package io.tilefold.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.testing.SharedData;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("once")
class ExamplesTest {
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private final PrintStream out = new PrintStream(printed, true, UTF_8);

  private List<String> lines() {
    return printed.toString(UTF_8).lines().toList();
  }

  @Test
  void theMainJobPrintsEqualSumsForEveryType() {
    assertTrue(NeurekaSum.compare(20_000, Duration.ZERO, out));
    List<String[]> rows =
        lines().stream()
            .filter(line -> line.contains(" match "))
            .map(line -> line.split(" +"))
            .toList();
    assertEquals(
        List.of("Float", "Double", "Byte", "Short", "Integer", "Long", "BigDecimal"),
        rows.stream().map(row -> row[0]).toList());
    rows.forEach(row -> assertEquals(row[1], row[2]));
  }

  @Test
  void theGraphConvolutionLearns() {
    GraphConvolution model = new GraphConvolution();
    double[] losses = model.train(20, out);
    for (int epoch = 1; epoch < losses.length; epoch++) {
      assertTrue(losses[epoch] < losses[epoch - 1], Arrays.toString(losses));
    }
    assertTrue(losses[19] < losses[0] / 3, Arrays.toString(losses));
    assertTrue(model.accuracy() > 0.95, "accuracy " + model.accuracy());
    assertEquals(3, lines().size());
  }

  @Test
  void theQueryAgreesWithItsLoop() {
    Query query = new Query(new LineItems(100_000));
    assertTrue(query.compare(1, out), printed.toString(UTF_8));
    assertTrue(Reduce.whole(Op.SUM, query.revenue()).doubleValue() > 1e6);
  }

  @Test
  void thePricingSummaryHasTheTrueSumsRoundedOnce() {
    LineItems items = new LineItems(50_000);
    PricingSummary summary = new PricingSummary(items);
    assertTrue(summary.compare(1, out), printed.toString(UTF_8));
    assertEquals(
        List.of("A F", "N F", "N O", "R F"),
        lines().stream()
            .filter(line -> line.matches("\\w \\w .*"))
            .map(line -> line.substring(0, 3))
            .toList());

    double[][] table = summary.fold();
    for (int group = 0; group < PricingSummary.GROUPS; group++) {
      BigDecimal[] sums = new BigDecimal[6];
      Arrays.fill(sums, BigDecimal.ZERO);
      for (int i = 0; i < items.price.length; i++) {
        if (items.shipped[i] <= LineItems.day(1998, 9, 2)
            && items.flag[i] * 2 + items.status[i] == group) {
          double net = items.price[i] * (1 - items.discount[i]);
          double[] terms = {
            items.quantity[i], items.price[i], net, net * (1 + items.tax[i]), items.discount[i], 1
          };
          Arrays.setAll(sums, column -> sums[column].add(new BigDecimal(terms[column])));
        }
      }
      double[] expected = {
        sums[0].doubleValue(), sums[1].doubleValue(), sums[2].doubleValue(), sums[3].doubleValue(),
        mean(sums[0], sums[5]), mean(sums[1], sums[5]), mean(sums[4], sums[5]),
            sums[5].doubleValue()
      };
      assertArrayEquals(expected, table[group], "group " + group);
    }
  }

  private static double mean(BigDecimal sum, BigDecimal count) {
    return count.signum() == 0 ? Double.NaN : sum.divide(count, new MathContext(100)).doubleValue();
  }

  @Test
  void thePlanRanksAsTheLoopDoes() {
    assertTrue(CsrMatrix.show(500, 10_000, out));
    assertTrue(lines().get(1).startsWith("best page   0,"), lines().get(1));
  }

  /** The ranks must be the fixed point of the dense matrix, which is made with no library. */
  @Test
  void theWormsCellsGetTheirPageRank() throws IOException {
    int cells = Files.readAllLines(SharedData.file("celegans/cells.txt")).size();
    List<int[]> edges =
        Files.readAllLines(SharedData.file("celegans/edges.tsv")).stream()
            .skip(1)
            .map(line -> Arrays.stream(line.split("\t")).mapToInt(Integer::parseInt).toArray())
            .toList();
    int[] from = edges.stream().mapToInt(edge -> edge[0]).toArray();
    int[] to = edges.stream().mapToInt(edge -> edge[1]).toArray();
    double[] weights = edges.stream().mapToDouble(edge -> edge[2]).toArray();
    double[] ranks = new CsrMatrix(from, to, weights, cells).pageRank(250);

    double[][] dense = new double[cells][cells];
    edges.forEach(edge -> dense[edge[0]][edge[1]] += edge[2]);
    double[] next = new double[cells];
    for (int cell = 0; cell < cells; cell++) {
      double total = Arrays.stream(dense[cell]).sum();
      for (int other = 0; other < cells; other++) {
        double share = total == 0 ? 1.0 / cells : dense[cell][other] / total;
        next[other] += ranks[cell] * (CsrMatrix.DAMPING * share + (1 - CsrMatrix.DAMPING) / cells);
      }
    }
    assertEquals(1, Arrays.stream(ranks).sum(), 1e-12);
    assertArrayEquals(next, ranks, 1e-14);
  }
}
