package io.tilefold.bench;

import static io.tilefold.bench.Contender.Role.LIMIT;
import static io.tilefold.bench.Contender.Role.OURS;
import static io.tilefold.bench.Contender.Role.PEER;
import static io.tilefold.bench.Contender.Role.YARDSTICK;

import io.tilefold.Compact;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Scan;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The cases on plain arrays. Elements are floats unless a name says otherwise. */
final class ArrayCases {
  private static final int MILLION = 1 << 20;

  private final Catalog catalog;

  ArrayCases(Catalog catalog) {
    this.catalog = catalog;
  }

  void addAll() {
    catalog.table("peers-cache");
    besidePeers(MILLION);
    scatterSum(MILLION, 1 << 16)
        .numpy(
            "o = np.zeros_like(out); p = post.astype(np.intp); o.fill(0) or np.add.at(o, p, x) or"
                + " o")
        .torch("p = post.long(); torch.zeros_like(out).scatter_add_(0, p, x)");
    catalog.table("peers-memory");
    besidePeers(1 << 26);

    catalog.table("small-calls");
    for (int size : List.of(16, 512)) {
      sum("", size);
      max("", size);
      scan("", size);
      filter("", size, 50);
    }
    catalog
        .add("whole, #", 16, Data::vector)
        .ours(d -> Reduce.whole(Op.SUM, d.xView))
        .loop(d -> Loops.sum(d.x));
    axisSum("", 16, Data::square, 1);
    scatterInto(16, 16);
    scatterInto(1024, 1024);

    catalog.table("sizes");
    sum("", 1 << 14);
    scan("", 1 << 14);
    otherScans(1 << 14);
    catalog.table("scatter");
    scatters();
    catalog.table("callers");
    basics("8 callers: ", MILLION).forEach(work -> work.fromCallers(8));

    catalog.table("more-values");
    otherValues();
    catalog.table("more-scatter");
    otherScatters();
    catalog.table("more-settings");
    for (Case<Data> work : basics("each setting: ", MILLION)) {
      work.oursWith("one thread", "-Dtilefold.threads=1")
          .oursWith("`pin`", "-Dtilefold.access=pin")
          .oursWith("`copy`", "-Dtilefold.access=copy");
    }
  }

  private void besidePeers(int size) {
    sum("", size)
        .vectorApi("sum")
        .also("parallel stream", PEER, d -> stream(d).sum())
        .nd4j("sum")
        .numpy("x.sum()")
        .torch("x.sum()")
        .plainRead(4);
    max("", size)
        .vectorApi("max")
        .also("parallel stream", PEER, d -> stream(d).max().orElseThrow())
        .nd4j("max")
        .numpy("x.max()")
        .torch("x.max()")
        .plainRead(4);
    argMax("", size).nd4j("argMax").numpy("x.argmax()").torch("x.argmax()").plainRead(4);
    for (int axis : List.of(0, 1)) {
      axisSum("", size, Data::square, axis)
          .nd4j("axisSum")
          .numpy("x.sum(axis, out=out)")
          .torch("torch.sum(x, axis, out=out)")
          .plainRead(4);
    }
    scan("", size)
        .nd4j("scan")
        .numpy("x.cumsum(out=out)")
        .torch("torch.cumsum(x, 0, out=out)")
        .also("`arraycopy`", LIMIT, ArrayCases::copy);
    // On a random mask, compress is several times as fast as x[keep]. Passing `out` slows it.
    filter("", size, 50)
        .numpy("x.compress(keep)")
        .torch("x.masked_select(keep)")
        .also("`arraycopy`", LIMIT, ArrayCases::copy);
  }

  private void otherScans(int size) {
    record Pair<A>(A x, A out) {}
    catalog
        .add("scan, double, #", size, n -> new Pair<>(Inputs.doubles(n), new double[n]))
        .ours(p -> Scan.inclusive(p.x, p.out), p -> p.out)
        .loop(p -> Loops.scan(p.x, p.out));
    catalog
        .add("scan, int, #", size, n -> new Pair<>(Inputs.ints(n), new int[n]))
        .ours(p -> Scan.inclusive(p.x, p.out), p -> p.out)
        .loop(p -> Loops.scan(p.x, p.out));
  }

  private void otherValues() {
    otherScans(MILLION);
    catalog
        .add("sum, float, #, subnormal", 1 << 14, n -> Data.vector(n).subnormal())
        .ours(d -> Reduce.sum(d.x))
        .loop(d -> Loops.sum(d.x));
    for (int size : List.of(1 << 14, MILLION)) {
      catalog.add("sum, double, #", size, Inputs::doubles).ours(Reduce::sum).loop(Loops::sum);
    }
    for (int exponents : List.of(30, 200, 2000)) {
      catalog
          .add(
              "exact sum, double, #, over " + exponents + " exponents",
              MILLION,
              n -> Inputs.doubles(n, exponents))
          .ours(Reduce::exactSum)
          .loop(Loops::sum);
    }
    filter("", MILLION, 1);
    filter("", MILLION, 99);
    catalog
        .add("dropInfinite, #, 50% kept", MILLION, n -> Data.vector(n).keep(50).infinite())
        .ours(d -> Compact.dropInfinite(d.x, d.out), d -> d.out)
        .loop(d -> Loops.dropInfinite(d.x, d.out));
  }

  private void otherScatters() {
    scatterSum(320_000, 4000);
    scatterSum(1 << 24, 1 << 24);
    scatterInto(320_000, 4000);
    scatterInto(1 << 22, MILLION);
    plan("power law", 320_000, 4000, Inputs::powerLawTargets);
    plan("all to one", 320_000, 4000, (edges, nodes) -> new int[edges]);
    plan("uniform", 1 << 24, MILLION, Inputs::targets);
  }

  private void scatters() {
    plan("uniform", 320_000, 4000, Inputs::targets);
    plan("uniform", 1 << 22, 1 << 18, Inputs::targets);
    catalog
        .add("events, # rows of 80, 0.2% fired", 4000, Spikes::new)
        .ours(
            s -> Scatter.events(s.nextStep(), s.offsets, s.post, Spikes.WEIGHT, s.out), s -> s.out)
        .loop(Spikes::loop);
  }

  private List<Case<Data>> basics(String prefix, int size) {
    return List.of(
        sum(prefix, size),
        argMax(prefix, size),
        axisSum(prefix, size, Data::square, 0),
        scan(prefix, size),
        filter(prefix, size, 50));
  }

  private Case<Data> sum(String prefix, int size) {
    return catalog
        .add(prefix + "sum, float, #", size, Data::vector)
        .ours(d -> Reduce.sum(d.x))
        .loop(d -> Loops.sum(d.x));
  }

  private Case<Data> max(String prefix, int size) {
    return catalog
        .add(prefix + "max, #", size, Data::vector)
        .ours(d -> Reduce.max(d.x))
        .loop(d -> Loops.max(d.x));
  }

  private Case<Data> argMax(String prefix, int size) {
    return catalog
        .add(prefix + "argMax, #", size, Data::vector)
        .ours(d -> Reduce.argMax(d.x))
        .loop(d -> Loops.argMax(d.x));
  }

  private Case<Data> axisSum(String prefix, int size, IntFunction<Data> matrix, int axis) {
    return catalog
        .add(prefix + "axis sum along " + axis + ", #", size, n -> matrix.apply(n).along(axis))
        .ours(Data::axisSum)
        .loop(d -> axis == 0 ? Loops.sumColumns(d.x, d.out) : Loops.sumRows(d.x, d.columns, d.out));
  }

  private Case<Data> scan(String prefix, int size) {
    return catalog
        .add(prefix + "scan, float, #", size, n -> Data.vector(n).out(n))
        .ours(d -> Scan.inclusive(d.x, d.out), d -> d.out)
        .loop(d -> Loops.scan(d.x, d.out));
  }

  private Case<Data> filter(String prefix, int size, int percent) {
    return catalog
        .add(prefix + "filter, #, " + percent + "% kept", size, n -> Data.vector(n).keep(percent))
        .ours(d -> Compact.filter(d.x, d.keep, d.out), d -> d.out)
        .loop(d -> Loops.filter(d.x, d.keep, d.out));
  }

  private Case<Data> scatterSum(int edges, int slots) {
    return catalog
        .add("Scatter.sum, # into " + Catalog.count(slots), edges, n -> Data.vector(n).into(slots))
        .ours(d -> Scatter.sum(d.x, d.post, slots))
        .loop(d -> Loops.scatter(d.x, d.post, new float[slots]));
  }

  private void scatterInto(int edges, int slots) {
    catalog
        .add("Scatter.into, # into " + Catalog.count(slots), edges, n -> Data.vector(n).into(slots))
        .ours(d -> Scatter.into(Op.SUM, d.xView, d.postView, d.outView), d -> d.out)
        .loop(d -> Loops.checkAndScatter(d.x, d.post, d.out));
  }

  private void plan(
      String pattern, int edges, int nodes, BiFunction<Integer, Integer, int[]> targets) {
    Function<Data, ScatterPlan> build = d -> ScatterPlan.of(d.pre, d.post, nodes, nodes);
    String name = "plan, " + pattern + ", # among " + Catalog.count(nodes);
    catalog
        .add(name, edges, n -> Data.vector(nodes).edges(targets.apply(n, nodes), nodes))
        .prepared(Contender.TILEFOLD, OURS, d -> uses(build.apply(d), d))
        .loop(d -> Loops.scatter(d.x, d.pre, d.post, d.out))
        .also(Contender.ONE_SHOT, OURS, d -> Scatter.sum(d.x, d.pre, d.post, nodes))
        .also(
            Contender.PLAN_BUILD,
            YARDSTICK,
            d -> {
              build.apply(d).close();
              return d;
            });
  }

  static Supplier<Object> uses(ScatterPlan plan, Data d) {
    return () -> {
      plan.into(Op.SUM, d.xView, d.outView);
      return d.out;
    };
  }

  private static DoubleStream stream(Data d) {
    return IntStream.range(0, d.x.length).parallel().mapToDouble(i -> d.x[i]);
  }

  private static float[] copy(Data d) {
    System.arraycopy(d.x, 0, d.out, 0, d.x.length);
    return d.out;
  }
}
