package io.tilefold.bench;

import static io.tilefold.bench.Placed.Place.FLOATS;

import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.bench.Placed.Memory;
import io.tilefold.bench.Placed.Order;
import io.tilefold.bench.Placed.Place;
import java.util.List;

/** The cases on other types, shapes and layouts. Each is a {@link Trial}, which brings its loop. */
final class LayoutCases {
  private static final int MILLION = 1 << 20;

  private final Catalog catalog;

  LayoutCases(Catalog catalog) {
    this.catalog = catalog;
  }

  void addAll() {
    catalog.table("sum-memory");
    for (Class<?> type : Placed.TYPES) {
      int width = Placed.width(type);
      catalog
          .add(
              "sum, " + type + ", 256 MiB",
              (256 << 20) / width,
              n -> new Placed("x", FLOATS.of(type), n).fillRandomly().view)
          .ours(view -> Reduce.whole(Op.SUM, view))
          .plainRead(width);
    }

    catalog.table("scatter");
    scatterRows(64);
    catalog.table("more-rows");
    List.of(16, 256).forEach(this::scatterRows);
    for (int width : List.of(2, 3, 4)) {
      catalog.addTrial(
          "filter, # rows of " + width + ", 50% kept", 1 << 18, n -> sum(n, width).filter(50));
    }
    for (int width : List.of(3, 10)) {
      for (int axis : List.of(0, 1)) {
        catalog.addTrial(
            "axis sum along " + axis + ", # rows of " + width,
            1_000_000,
            n -> sum(n, width, 1).along(axis));
      }
    }

    catalog.table("cliffs");
    cliffs();

    for (String access : List.of("auto", "pin", "copy")) {
      catalog.table("large-output-" + access);
      for (Op op : Op.values()) {
        for (boolean planned : List.of(false, true)) {
          intoLargeOutputs(access, op, op == Op.MEAN, planned);
          if (op == Op.SUM) {
            intoLargeOutputs(access, op, true, planned);
          }
        }
      }
    }
  }

  private void scatterRows(int width) {
    catalog.addTrial(
        "scatter, # rows of " + width + " into 4,000",
        1 << 16,
        n -> sum(n, width).scatter(4000, false, false));
  }

  private void cliffs() {
    scatterRows(3);
    for (Place in : List.of(FLOATS.laid(Order.STRIDED), FLOATS.in(Memory.BIG_ENDIAN))) {
      catalog.addTrial(
          "sum, #, " + in, MILLION, n -> new Trial(Op.SUM, in, FLOATS, n, 1, 1).along(0));
    }
    for (int width : List.of(1, 3)) {
      for (int length : List.of(2, 8)) {
        catalog.addTrial(
            "segments of " + length + ", # rows of " + width,
            1 << 18,
            n -> sum(n, width).segments(length));
      }
    }
    for (int width : List.of(2, 16)) {
      catalog.addTrial(
          "sum along 0 and 2, (n, 2, " + width + "), #",
          MILLION,
          n -> sum(n / 2 / width, 2, width).along(0, 2));
    }
    for (Place out : List.of(FLOATS.in(Memory.TYPED_HEAP_BYTES), FLOATS.in(Memory.BIG_ENDIAN))) {
      catalog.addTrial(
          "scan, #, into " + Catalog.words(out.memory()),
          MILLION,
          n -> new Trial(Op.SUM, FLOATS, out, n, 1, 1).scan(0));
    }
    catalog.addTrial(
        "scatter MEAN, # into 2^16",
        MILLION,
        n -> new Trial(Op.MEAN, FLOATS, FLOATS, n, 1).scatter(1 << 16, true, false));
    Place big = FLOATS.in(Memory.BIG_ENDIAN);
    catalog.addTrial(
        "scatter, # into 2^16, big-endian",
        MILLION,
        n -> new Trial(Op.SUM, big, big, n, 1).scatter(1 << 16, false, false));
  }

  private void intoLargeOutputs(String access, Op op, boolean replaces, boolean planned) {
    record Output(String name, Place place) {}
    List<Output> outputs =
        List.of(
            new Output("plain", FLOATS),
            new Output("strided", FLOATS.laid(Order.STRIDED)),
            new Output("big-endian", FLOATS.in(Memory.BIG_ENDIAN)),
            new Output("typed-heap-bytes", FLOATS.in(Memory.TYPED_HEAP_BYTES)),
            new Output("widened", FLOATS.of(double.class)));
    // The other ops reach their memory as the sum does.
    for (Output out : op == Op.SUM || op == Op.MEAN ? outputs : outputs.subList(0, 1)) {
      String call = (planned ? "plan." : "Scatter.") + (replaces ? "reduce " : "into ") + op;
      catalog
          .add(
              call + ", 256 edges into # " + out.name() + ", " + access,
              1 << 25,
              slots -> new Trial(op, FLOATS, out.place(), 256, 1).scatter(slots, replaces, planned))
          .inSweep()
          .flags("-Dtilefold.access=" + access)
          .ours(Trial::ours)
          .oursAt("into 2^12", 1 << 12);
    }
  }

  private static Trial sum(int... shape) {
    return new Trial(Op.SUM, FLOATS, FLOATS, shape);
  }
}
