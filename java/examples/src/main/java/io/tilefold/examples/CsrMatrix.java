package io.tilefold.examples;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import io.tilefold.View;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;

/**
 * Makes a compressed sparse row matrix of a list of links, and ranks the pages: {@code ./x csr}.
 *
 * <p>{@link Scatter#group} sorts the links by the page that they leave, and a weighted {@link
 * ScatterPlan} is the matrix that PageRank multiplies by. The plain loop checks every bit.
 */
public final class CsrMatrix {
  static final double DAMPING = 0.85;

  /** Page {@code p} has the links from {@code offsets[p]} up to {@code offsets[p + 1]}. */
  private final int[] offsets;

  /** The two ends of each link. */
  private final int[] rows;

  private final int[] columns;

  /** The part of its page's rank that each link passes on. */
  private final double[] shares;

  CsrMatrix(int[] from, int[] to, double[] weights, int pages) {
    offsets = new int[pages + 1];
    View order = View.of(new int[from.length]);
    Scatter.group(View.of(from), order, View.of(offsets));

    rows = new int[from.length];
    columns = new int[from.length];
    View.of(from).rows(order).copyTo(View.of(rows));
    View.of(to).rows(order).copyTo(View.of(columns));

    View sorted = View.of(weights).rows(order);
    View totals = View.of(new double[pages]);
    Reduce.segments(Op.SUM, sorted, View.of(offsets), totals);
    shares = new double[from.length];
    sorted.dividedBy(totals.rows(View.of(rows))).copyTo(View.of(shares));
  }

  /** Returns each page's rank. A page with no links spreads its own over all pages. */
  double[] pageRank(int steps) {
    int pages = offsets.length - 1;
    try (ScatterPlan links = ScatterPlan.weighted(rows, columns, shares, pages, pages)) {
      return iterate(steps, (ranks, next) -> links.into(Op.SUM, View.of(ranks), View.of(next)));
    }
  }

  double[] pageRankByLoop(int steps) {
    return iterate(
        steps,
        (ranks, next) -> {
          for (int link = 0; link < shares.length; link++) {
            next[columns[link]] += ranks[rows[link]] * shares[link];
          }
        });
  }

  private double[] iterate(int steps, BiConsumer<double[], double[]> followLinks) {
    int pages = offsets.length - 1;
    double[] ranks = new double[pages];
    double[] next = new double[pages];
    Arrays.fill(ranks, 1.0 / pages);
    for (int step = 0; step < steps; step++) {
      Arrays.fill(next, 0);
      followLinks.accept(ranks, next);
      double jump = (1 - DAMPING * Reduce.sum(next)) / pages;
      View.of(next).times(DAMPING).plus(jump).copyTo(View.of(ranks));
    }
    return ranks;
  }

  public static void main(String[] args) {
    if (!show(1 << 16, 1 << 21, System.out)) {
      System.exit(1);
    }
  }

  /** Ranks a random web, and returns whether the plan and the loop agree. */
  static boolean show(int pages, int links, PrintStream out) {
    SplittableRandom random = new SplittableRandom(1);
    int[] from = random.ints(links, 0, pages).toArray();
    // Pages with low numbers get most of the links.
    int[] to = random.doubles(links).mapToInt(x -> (int) (pages * x * x * x)).toArray();
    CsrMatrix web = new CsrMatrix(from, to, random.doubles(links, 1, 2).toArray(), pages);

    long start = System.nanoTime();
    double[] ranks = web.pageRank(50);
    long middle = System.nanoTime();
    boolean same = Arrays.equals(ranks, web.pageRankByLoop(50));
    long end = System.nanoTime();

    int best = Reduce.argMax(ranks);
    out.printf(Locale.ROOT, "%,d links among %,d pages%n", links, pages);
    out.printf(Locale.ROOT, "best page   %d, with rank %.4f%n", best, ranks[best]);
    out.printf(Locale.ROOT, "plan        %.0f ms, with building it%n", (middle - start) / 1e6);
    out.printf(Locale.ROOT, "plain loop  %.0f ms%n", (end - middle) / 1e6);
    out.println("same bits   " + same);
    return same;
  }
}
