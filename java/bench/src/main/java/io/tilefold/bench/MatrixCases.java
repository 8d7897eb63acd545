package io.tilefold.bench;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.View;
import io.tilefold.Metric;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import io.tilefold.bench.Contender.Role;

/** The cases of products of matrices and of distances. */
final class MatrixCases {
  private static final int DATABASE = 200_000;
  private static final int DEPTH = 384;
  private static final String FLOAT_PRODUCT = "our product of floats";

  private MatrixCases() {}

  static void addTo(Catalog catalog) {
    catalog.table("matrices");
    product(catalog, "512 × 384 × 1,536", new Shape(1, 512, 384, 1536), "");
    product(catalog, "1,024³", new Shape(1, 1024, 1024, 1024), "");
    doubles(catalog, "1,024³", new Shape(1, 1024, 1024, 1024), "");
    product(catalog, "16 × 384 × 1,536", new Shape(1, 16, 384, 1536), "b");
    product(catalog, "96 of 64 × 32 × 64", new Shape(96, 64, 32, 64), "");
    product(catalog, "32 × 384 × 200,000", new Shape(1, 32, DEPTH, DATABASE), "b");
    product(catalog, "1 × 384 × 200,000", new Shape(1, 1, DEPTH, DATABASE), "b");
    catalog.table("queries");
    query(catalog, "squared distances", q -> Reduce.distances(Metric.SQUARED_EUCLIDEAN, q.query, q.floats, q.scores));
    query(catalog, "products with halves", q -> Reduce.matMul(q.halves, q.query, q.scores));
    query(catalog, "products of bytes", q -> Reduce.matMul(q.bytes, q.bytes.range(0, 1).reshape(DEPTH), View.of(q.counts)));
    catalog.add("`HAMMING`, # × 384 bits", DATABASE, Codes::new).ours(Codes::distances).loop(Codes::loop);
    catalog.add("dot, # bytes", DEPTH, Inputs::bytes).ours(a -> Reduce.dot(a, a)).loop(a -> dot(a, a));
    catalog.table("more-matrices");
    for (String transposed : List.of("a", "b")) {
      product(catalog, "512 × 384 × 1,536", new Shape(1, 512, 384, 1536), transposed);
      product(catalog, "1,024³", new Shape(1, 1024, 1024, 1024), transposed);
    }
    for (String transposed : List.of("", "a", "b")) {
      doubles(catalog, "512 × 384 × 1,536", new Shape(1, 512, 384, 1536), transposed);
    }
    product(catalog, "16 × 384 × 1,536", new Shape(1, 16, 384, 1536), "");
    product(catalog, "1 × 768 × 3,072", new Shape(1, 1, 768, 3072), "");
    product(catalog, "4,096 × 8 × 512", new Shape(1, 4096, 8, 512), "");
    product(catalog, "65,536 × 64 × 3", new Shape(1, 65536, 64, 3), "");
    product(catalog, "32 × 2^18 × 32", new Shape(1, 32, 1 << 18, 32), "a");
    product(catalog, "2^17 of 3 × 3 × 3", new Shape(1 << 17, 3, 3, 3), "");
    product(catalog, "8 × 8 × 8", new Shape(1, 8, 8, 8), "");
    catalog
        .add("attention × V along an axis, 12 of 256 × 256 × 64", 1 << 20, n -> new Floats(new Shape(12, 256, 256, 64).within(n), ""))
        .ours(Floats::alongAnAxis)
        .also("`matMul`", Role.OURS, Floats::product);
  }

  private static void product(Catalog catalog, String name, Shape shape, String transposed) {
    Case<Floats> work = catalog.add(title(name, transposed), 1 << 20, n -> new Floats(shape.within(n), transposed)).ours(Floats::product);
    peers(work.loop(Floats::loop), transposed);
  }

  private static void doubles(Catalog catalog, String name, Shape shape, String transposed) {
    Case<Doubles> work = catalog.add(title(name, transposed) + ", double", 1 << 20, n -> new Doubles(shape.within(n), transposed)).ours(Doubles::product);
    peers(work.loop(Doubles::loop), transposed);
  }

  private static String title(String name, String transposed) {
    return "matMul, " + name + (transposed.isEmpty() ? "" : ", " + transposed + " transposed");
  }

  private static void peers(Case<?> work, String transposed) {
    String shaped =
        (transposed.equals("a") ? "a = a.reshape(-1, k, m).mT; " : "a = a.reshape(-1, m, k); ")
            + (transposed.equals("b") ? "b = b.reshape(-1, n, k).mT; " : "b = b.reshape(-1, k, n); ")
            + "out = out.reshape(-1, m, n); "
            + "a, b, out = (a[0], b[0], out[0]) if len(a) == 1 else (a, b, out); ";
    work.numpy(shaped + "np.matmul(a, b, out=out)").torch(shaped + "torch.matmul(a, b, out=out)");
  }

  private static void query(Catalog catalog, String name, Consumer<Database> call) {
    catalog
        .add(name + ", 1 × 384 × #", DATABASE, Database::new)
        .ours(call, q -> q.scores)
        .also(FLOAT_PRODUCT, Role.YARDSTICK, Database::product);
  }

  private static long dot(byte[] a, byte[] b) {
    int sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return sum;
  }

  private record Shape(int batch, int m, int k, int n) {
    /** The tests ask for a small size. */
    Shape within(int size) {
      int most = size < 1 << 20 ? 40 : Integer.MAX_VALUE;
      return new Shape(Math.min(batch, most), Math.min(m, most), Math.min(k, most), Math.min(n, most));
    }
  }

  /** The shape of a product, and which operand is stored transposed. */
  public static class Operands {
    public final int m;
    public final int k;
    public final int n;
    final int batch;
    final boolean isATransposed;
    final boolean isBTransposed;

    Operands(Shape shape, String transposed) {
      batch = shape.batch;
      m = shape.m;
      k = shape.k;
      n = shape.n;
      isATransposed = transposed.equals("a");
      isBTransposed = transposed.equals("b");
    }

    View first(View a) {
      return isATransposed ? a.reshape(batch, k, m).permute(0, 2, 1) : a.reshape(batch, m, k);
    }

    View second(View b) {
      return isBTransposed ? b.reshape(batch, n, k).permute(0, 2, 1) : b.reshape(batch, k, n);
    }

    /** Where term {@code t} of a row of all the matrices lies in the first operand. */
    int place(int row, int t) {
      return isATransposed ? (row / m * k + t) * m + row % m : row * k + t;
    }
  }

  /** A product of floats. */
  public static final class Floats extends Operands {
    public final float[] a;
    public final float[] b;
    public final float[] out;
    private final View[] views;

    Floats(Shape shape, String transposed) {
      super(shape, transposed);
      a = Inputs.floats(batch * m * k);
      b = Inputs.floats(batch * k * n);
      out = new float[batch * m * n];
      views = new View[] {first(View.of(a)), second(View.of(b)), View.of(out)};
    }

    float[] product() {
      Reduce.matMul(views[0], views[1], views[2]);
      return out;
    }

    float[] alongAnAxis() {
      View terms = views[0].reshape(batch, m, k, 1).times(views[1].reshape(batch, 1, k, n));
      Reduce.along(Op.SUM, terms, new int[] {2}, views[2]);
      return out;
    }

    /** The inner loop follows the second operand's memory. */
    float[] loop() {
      Arrays.fill(out, 0);
      for (int row = 0; row < batch * m; row++) {
        int start = row / m * k * n;
        for (int j = 0; isBTransposed && j < n; j++) {
          float sum = 0;
          for (int t = 0; t < k; t++) {
            sum += a[row * k + t] * b[start + j * k + t];
          }
          out[row * n + j] = sum;
        }
        for (int t = 0; !isBTransposed && t < k; t++) {
          float factor = a[place(row, t)];
          for (int j = 0; j < n; j++) {
            out[row * n + j] += factor * b[start + t * n + j];
          }
        }
      }
      return out;
    }
  }

  /** A product of doubles. */
  public static final class Doubles extends Operands {
    public final double[] a;
    public final double[] b;
    public final double[] out;
    private final View[] views;

    Doubles(Shape shape, String transposed) {
      super(shape, transposed);
      a = Inputs.doubles(batch * m * k);
      b = Inputs.doubles(batch * k * n);
      out = new double[batch * m * n];
      views = new View[] {first(View.of(a)), second(View.of(b)), View.of(out)};
    }

    double[] product() {
      Reduce.matMul(views[0], views[1], views[2]);
      return out;
    }

    /** The inner loop follows the second operand's memory. */
    double[] loop() {
      Arrays.fill(out, 0);
      for (int row = 0; row < batch * m; row++) {
        int start = row / m * k * n;
        for (int j = 0; isBTransposed && j < n; j++) {
          double sum = 0;
          for (int t = 0; t < k; t++) {
            sum += a[row * k + t] * b[start + j * k + t];
          }
          out[row * n + j] = sum;
        }
        for (int t = 0; !isBTransposed && t < k; t++) {
          double factor = a[place(row, t)];
          for (int j = 0; j < n; j++) {
            out[row * n + j] += factor * b[start + t * n + j];
          }
        }
      }
      return out;
    }
  }

  /** Rows to score against one query, in three encodings. */
  private static final class Database {
    final View query = View.of(Inputs.factors(DEPTH));
    final View floats;
    final View halves;
    final View bytes;
    final View scores;
    final int[] counts;

    Database(int rows) {
      floats = View.of(Inputs.floats(rows * DEPTH)).reshape(rows, DEPTH);
      halves = View.of(new short[rows * DEPTH]).asFloat16().reshape(rows, DEPTH);
      floats.copyTo(halves);
      bytes = View.of(Inputs.bytes(rows * DEPTH)).reshape(rows, DEPTH);
      scores = View.of(new float[rows]);
      counts = new int[rows];
    }

    View product() {
      Reduce.matMul(floats, query, scores);
      return scores;
    }
  }

  /** Rows of six longs. */
  private static final class Codes {
    private static final int WORDS = DEPTH / Long.SIZE;
    final long[] query = new SplittableRandom(2).longs(WORDS).toArray();
    final long[] codes;
    final int[] out;

    Codes(int rows) {
      codes = new SplittableRandom(1).longs((long) rows * WORDS).toArray();
      out = new int[rows];
    }

    int[] distances() {
      Reduce.distances(Metric.HAMMING, View.of(query), View.of(codes).reshape(out.length, WORDS), View.of(out));
      return out;
    }

    int[] loop() {
      for (int row = 0; row < out.length; row++) {
        int bits = 0;
        for (int word = 0; word < query.length; word++) {
          bits += Long.bitCount(query[word] ^ codes[row * query.length + word]);
        }
        out[row] = bits;
      }
      return out;
    }
  }
}
