package io.tilefold.bench;

import static io.tilefold.bench.Contender.Role.OURS;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import io.tilefold.View;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** The cases on sparse matrices of 16 entries a row, and on grouping edges by their targets. */
final class GraphCases {
  private GraphCases() {}

  static void addTo(Catalog catalog) {
    catalog.table("graphs");
    for (int width : List.of(1, 64)) {
      String graph = ", # edges among 2^15, " + width + " wide";
      IntFunction<Data> inputs = edges -> new Data(edges / 16, width).sparseMatrix(edges);
      catalog
          .add("weighted plan" + graph, 1 << 19, inputs)
          .prepared(Contender.TILEFOLD, OURS, GraphCases::planned)
          .loop(GraphCases::csrLoop)
          .scipy(
              "import scipy.sparse as s; m = s.csr_array((y, pre, offsets), (rows, rows)); m @ x")
          .torch("m = torch.sparse_csr_tensor(offsets, pre, y, (rows, rows)); m @ x");
      catalog
          .add("segments of `rows` × weights" + graph, 1 << 19, inputs)
          .ours(GraphCases::segments, d -> d.out)
          .loop(GraphCases::csrLoop);
    }
    catalog
        .add("group, # keys among 2^16", 1 << 24, Keys::new)
        .ours(
            k -> Scatter.group(View.of(k.keys), View.of(k.order), View.of(k.offsets)), k -> k.order)
        .loop(Keys::countingSort);
  }

  private static Supplier<Object> planned(Data d) {
    return ArrayCases.uses(ScatterPlan.weighted(d.pre, d.post, d.y, d.rows, d.rows), d);
  }

  private static void segments(Data d) {
    View weights = d.columns == 1 ? d.yView : d.yView.reshape(d.y.length, 1);
    View products = d.xView.rows(View.of(d.pre)).times(weights);
    Reduce.segments(Op.SUM, products, View.of(d.offsets), d.outView);
  }

  private static float[] csrLoop(Data d) {
    return d.columns == 1
        ? timesVector(d.offsets, d.pre, d.y, d.x, d.out)
        : timesMatrix(d.offsets, d.pre, d.y, d.x, d.columns, d.out);
  }

  private static float[] timesVector(
      int[] offsets, int[] pre, float[] weights, float[] x, float[] out) {
    for (int row = 0; row < out.length; row++) {
      float sum = 0;
      for (int edge = offsets[row], end = offsets[row + 1]; edge < end; edge++) {
        sum += x[pre[edge]] * weights[edge];
      }
      out[row] = sum;
    }
    return out;
  }

  private static float[] timesMatrix(
      int[] offsets, int[] pre, float[] weights, float[] x, int width, float[] out) {
    float[] sums = new float[width];
    for (int row = 0; row + 1 < offsets.length; row++) {
      Arrays.fill(sums, 0);
      for (int edge = offsets[row], end = offsets[row + 1]; edge < end; edge++) {
        int start = pre[edge] * width;
        float weight = weights[edge];
        for (int j = 0; j < sums.length; j++) {
          sums[j] += x[start + j] * weight;
        }
      }
      System.arraycopy(sums, 0, out, row * width, width);
    }
    return out;
  }

  /** Uniform keys, 256 for each slot, and the outputs for sorting them. */
  private static final class Keys {
    final int[] keys;
    final int[] order;
    final int[] offsets;

    Keys(int count) {
      keys = Inputs.targets(count, count / 256);
      order = new int[count];
      offsets = new int[count / 256 + 1];
    }

    int[] countingSort() {
      Arrays.fill(offsets, 0);
      for (int key : keys) {
        offsets[key + 1]++;
      }
      int[] next = Loops.scan(offsets, offsets).clone();
      for (int i = 0; i < keys.length; i++) {
        order[next[keys[i]]++] = i;
      }
      return order;
    }
  }
}
