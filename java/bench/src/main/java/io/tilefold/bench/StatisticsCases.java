package io.tilefold.bench;

import static io.tilefold.bench.Contender.Role.YARDSTICK;

import io.tilefold.Normalize;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Stat;
import io.tilefold.Stats;
import io.tilefold.View;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** The cases of {@link Stats}, {@link Normalize} and {@link Reduce#top}, with their loops. */
final class StatisticsCases {
  private static final int MILLION = 1 << 20;
  private static final float EPSILON = 1e-5f;
  private static final int BEST = 50;

  private StatisticsCases() {}

  static void addTo(Catalog catalog) {
    catalog.table("statistics");
    catalog
        .add("variance, #", MILLION, Data::vector)
        .ours(d -> Stats.whole(Stat.VARIANCE, d.xView))
        .loop(d -> variance(d.x, 0, d.x.length))
        .numpy("x.var()")
        .torch("x.var(correction=0)")
        .also(Contender.PLAIN_SUM, YARDSTICK, d -> Reduce.sum(d.x));
    for (int axis : List.of(0, 1)) {
      catalog
          .add("variance along " + axis + ", #", MILLION, n -> Data.square(n).along(axis))
          .ours(d -> Stats.along(Stat.VARIANCE, d.xView, d.axes, d.outView), d -> d.out)
          .loop(d -> axis == 0 ? columnVariances(d) : eachRow(d, StatisticsCases::rowVariance))
          .numpy("x.var(axis, out=out)")
          .torch("torch.var(x, axis, correction=0, out=out)")
          .also(Contender.PLAIN_SUM, YARDSTICK, Data::axisSum);
    }
    for (int width : List.of(4096, 16)) {
      String shape = width == 16 ? ", 65,536 × 16" : ", 256 × 4,096";
      catalog
          .add("softmax" + shape, MILLION, n -> Data.rows(n, width).out(n / width))
          .ours(d -> Normalize.softmax(d.xView, 1, d.outView), d -> d.out)
          .loop(d -> eachRow(d, StatisticsCases::softmax))
          .torch("torch.softmax(x, 1, out=out.view(x.shape))");
      catalog
          .add("logSoftmax" + shape, MILLION, n -> Data.rows(n, width).out(n / width))
          .ours(d -> Normalize.logSoftmax(d.xView, 1, d.outView), d -> d.out)
          .loop(d -> eachRow(d, StatisticsCases::logSoftmax))
          .torch("torch.log_softmax(x, 1, out=out.view(x.shape))");
      catalog
          .add("`LOG_SUM_EXP`" + shape, MILLION, n -> Data.rows(n, width).along(1))
          .ours(d -> Stats.along(Stat.LOG_SUM_EXP, d.xView, d.axes, d.outView), d -> d.out)
          .loop(d -> eachRow(d, StatisticsCases::rowLogSumExp))
          .torch("torch.logsumexp(x, 1, out=out)");
    }
    // One vector serves as the scale and as the shift.
    catalog
        .add("layerNorm, 256 × 4,096", MILLION, StatisticsCases::scaledRows)
        .ours(d -> Normalize.layerNorm(d.xView, d.yView, d.yView, EPSILON, d.outView), d -> d.out)
        .loop(d -> eachRow(d, StatisticsCases::layerNorm))
        .torch("torch.layer_norm(x, (columns,), y, y, 1e-5)");
    catalog
        .add("rmsNorm, 256 × 4,096", MILLION, StatisticsCases::scaledRows)
        .ours(d -> Normalize.rmsNorm(d.xView, d.yView, EPSILON, d.outView), d -> d.out)
        .loop(d -> eachRow(d, StatisticsCases::rmsNorm))
        .torch("torch.rms_norm(x, (columns,), y, 1e-5)");
    catalog
        .add("top 50 of #", 1 << 17, Data::vector)
        .ours(StatisticsCases::top)
        .loop(d -> topByHeap(d.x))
        .numpy("(best := x.argpartition(-50)[-50:])[(-x[best]).argsort()]")
        .torch("x.topk(50).indices")
        .plainRead(4);
  }

  private static Data scaledRows(int size) {
    return Data.rows(size, 4096).operand(4096).out(size / 4096);
  }

  private interface RowLoop {
    void run(Data d, int from, int to);
  }

  private static float[] eachRow(Data d, RowLoop loop) {
    for (int from = 0; from < d.x.length; from += d.columns) {
      loop.run(d, from, from + d.columns);
    }
    return d.out;
  }

  private static float mean(float[] x, int from, int to) {
    float sum = 0;
    for (int i = from; i < to; i++) {
      sum += x[i];
    }
    return sum / (to - from);
  }

  private static float meanSquare(float[] x, int from, int to, float centre) {
    float sum = 0;
    for (int i = from; i < to; i++) {
      sum += (x[i] - centre) * (x[i] - centre);
    }
    return sum / (to - from);
  }

  private static float variance(float[] x, int from, int to) {
    return meanSquare(x, from, to, mean(x, from, to));
  }

  private static void rowVariance(Data d, int from, int to) {
    d.out[from / d.columns] = variance(d.x, from, to);
  }

  private static float[] columnVariances(Data d) {
    float[] x = d.x;
    float[] out = d.out;
    float[] means = Loops.sumColumns(x, new float[out.length]);
    for (int j = 0; j < out.length; j++) {
      means[j] /= d.rows;
    }
    Arrays.fill(out, 0);
    for (int start = 0; start < x.length; start += out.length) {
      for (int j = 0; j < out.length; j++) {
        out[j] += (x[start + j] - means[j]) * (x[start + j] - means[j]);
      }
    }
    for (int j = 0; j < out.length; j++) {
      out[j] /= d.rows;
    }
    return out;
  }

  private static float max(float[] x, int from, int to) {
    float max = Float.NEGATIVE_INFINITY;
    for (int i = from; i < to; i++) {
      max = Math.max(max, x[i]);
    }
    return max;
  }

  private static float logSumExp(float[] x, int from, int to) {
    float max = max(x, from, to);
    double sum = 0;
    for (int i = from; i < to; i++) {
      sum += Math.exp(x[i] - max);
    }
    return max + (float) Math.log(sum);
  }

  private static void rowLogSumExp(Data d, int from, int to) {
    d.out[from / d.columns] = logSumExp(d.x, from, to);
  }

  private static void softmax(Data d, int from, int to) {
    float max = max(d.x, from, to);
    float sum = 0;
    for (int i = from; i < to; i++) {
      d.out[i] = (float) Math.exp(d.x[i] - max);
      sum += d.out[i];
    }
    for (int i = from; i < to; i++) {
      d.out[i] /= sum;
    }
  }

  private static void logSoftmax(Data d, int from, int to) {
    float total = logSumExp(d.x, from, to);
    for (int i = from; i < to; i++) {
      d.out[i] = d.x[i] - total;
    }
  }

  private static void layerNorm(Data d, int from, int to) {
    float mean = mean(d.x, from, to);
    float factor = 1 / (float) Math.sqrt(meanSquare(d.x, from, to, mean) + EPSILON);
    for (int j = 0; j < d.columns; j++) {
      d.out[from + j] = (d.x[from + j] - mean) * factor * d.y[j] + d.y[j];
    }
  }

  private static void rmsNorm(Data d, int from, int to) {
    float factor = 1 / (float) Math.sqrt(meanSquare(d.x, from, to, 0) + EPSILON);
    for (int j = 0; j < d.columns; j++) {
      d.out[from + j] = d.x[from + j] * factor * d.y[j];
    }
  }

  private static int[] top(Data d) {
    int[] best = new int[BEST];
    Reduce.top(Op.MAX, d.xView, 0, View.of(best));
    return best;
  }

  /** Nearly every value fails one comparison with the worst of the heap, and goes no further. */
  private static int[] topByHeap(float[] x) {
    PriorityQueue<Integer> heap = new PriorityQueue<>(Comparator.comparingDouble(i -> x[i]));
    float threshold = Float.NEGATIVE_INFINITY;
    for (int i = above(x, 0, threshold); i < x.length; i = above(x, i + 1, threshold)) {
      heap.add(i);
      if (heap.size() > BEST) {
        heap.remove();
        threshold = x[heap.element()];
      }
    }
    int[] best = new int[BEST];
    for (int rank = BEST - 1; rank >= 0; rank--) {
      best[rank] = heap.remove();
    }
    return best;
  }

  private static int above(float[] x, int from, float threshold) {
    int i = from;
    while (i < x.length && x[i] <= threshold) {
      i++;
    }
    return i;
  }
}
