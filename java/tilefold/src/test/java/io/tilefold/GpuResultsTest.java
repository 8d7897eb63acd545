package io.tilefold;

import static io.tilefold.oracle.Type.BOOLEAN;
import static io.tilefold.oracle.Type.BYTE;
import static io.tilefold.oracle.Type.FLOAT;
import static io.tilefold.oracle.Type.INT;
import static io.tilefold.oracle.Type.LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Values;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every operation, on every type, gives the bits that the CPU gives. */
@Tag("once")
class GpuResultsTest extends OnGpu {
  private static final List<Op> COMBINING = List.of(Op.SUM, Op.PRODUCT, Op.MIN, Op.MAX);

  /** Around a tile, a work-group's block of each width, and a tile of tiles. */
  private static final int[] LENGTHS = {
    0, 1, 2, 3, 127, 128, 129, 257, 2047, 2048, 2049, 4096, 4099, 8193, 16_384, 16_385, 50_021
  };

  private static final int FOUR_LEVELS = 2 * 128 * 128 * 128 + 20_011;

  /** A device compiles each type anew, which on PoCL takes seconds. The rest are slow tests. */
  static List<Type> numbers() {
    return List.of(INT, FLOAT);
  }

  static Stream<Arguments> typePairs() {
    return Stream.of(arguments(INT, INT), arguments(INT, LONG), arguments(FLOAT, FLOAT));
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(
      names = {"INT", "FLOAT"},
      mode = EnumSource.Mode.EXCLUDE)
  void otherTypes(Type type) {
    whole(type);
    if (type != BOOLEAN) {
      repeat(type);
      interleave(type);
      otherPairs(type, type);
    }
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"FLOAT, DOUBLE", "LONG, DOUBLE", "BOOLEAN, LONG"})
  void otherPairs(Type type, Type result) {
    scan(type, result);
    partials(type, result);
    scatter(type, result);
  }

  @ParameterizedTest
  @MethodSource("numbers")
  void whole(Type type) {
    for (int length : LENGTHS) {
      for (Values kind : Values.values()) {
        Object in = draw(kind, type, length);
        GpuArray onDevice = upload(in);
        for (Op op : Op.values()) {
          assertEquals(
              Reduce.whole(op, view(in)), gpu.whole(op, onDevice), op + " " + kind + " " + length);
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource("typePairs")
  void scan(Type type, Type result) {
    for (int length : LENGTHS) {
      for (Op op : COMBINING) {
        for (Values kind : kindsFor(op, result)) {
          checkScans(op, draw(kind, type, length), result, kind + " " + length);
        }
      }
      closeArrays();
    }
  }

  @Test
  void fourLevelsOfTiles() {
    for (Op op : List.of(Op.SUM, Op.MIN)) {
      Object in = draw(Values.ROUGH, FLOAT, FOUR_LEVELS);
      assertEquals(Reduce.whole(op, view(in)), gpu.whole(op, upload(in)));
      checkScans(op, in, FLOAT, "");
    }
    checkPartials(FLOAT, FLOAT, Values.ROUGH, 2, 128 * 128 * 128 + 3, 1);
  }

  @ParameterizedTest
  @MethodSource("typePairs")
  void partials(Type type, Type result) {
    // Sums, factor and pack: short and long packs, with one to three levels of tiles.
    int[][] shapes = {
      {0, 4, 2},
      {1, 1, 1},
      {300, 1, 1},
      {1001, 4, 1},
      {1001, 4, 2},
      {77, 30, 30},
      {1, 5000, 1},
      {3, 129, 3},
      {50, 129, 3},
      {33, 128, 8},
      {35, 300, 100},
      {5, 900, 450},
      {17, 16_500, 1},
      {3, 16_500, 11}
    };
    for (int[] shape : shapes) {
      for (Values kind : kindsFor(Op.SUM, result)) {
        checkPartials(type, result, kind, shape[0], shape[1], shape[2]);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("typePairs")
  void scatter(Type type, Type result) {
    // Edges, inputs and outputs: from mostly empty outputs to ones that need a work-group.
    int[][] graphs = {{0, 0, 0}, {0, 3, 5}, {1, 1, 1}, {300, 7, 1000}, {60_001, 999, 300}};
    for (int[] graph : graphs) {
      int[] pre = new int[graph[0]];
      int[] post = new int[graph[0]];
      Arrays.setAll(pre, edge -> random.nextInt(graph[1]));
      Arrays.setAll(post, edge -> (int) (graph[2] * Math.pow(random.nextDouble(), 6)));
      try (ScatterPlan plan = ScatterPlan.of(pre, post, graph[1], graph[2])) {
        for (Op op : COMBINING) {
          for (Values kind : kindsFor(op, result)) {
            Object values = draw(kind, type, graph[1]);
            Object out = draw(kind, result, graph[2]);
            GpuArray onDevice = upload(out);
            gpu.scatter(op, plan, upload(values), onDevice);
            plan.into(op, view(values), view(out));
            assertHolds(out, onDevice, op + " " + kind + " " + graph[0]);
          }
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE"})
  void dropInfinite(Type type) {
    for (int length : LENGTHS) {
      for (double share : new double[] {0, 0.02, 0.5, 1}) {
        checkDropInfinite(type, share, length);
        checkDropInfinite(type, share, 5, length, 0, 4097, length);
      }
    }
    checkDropInfinite(type, 0.5, 1_000_003);
  }

  @ParameterizedTest
  @MethodSource("numbers")
  void repeat(Type type) {
    for (int length : LENGTHS) {
      for (Type countType : List.of(INT, LONG)) {
        // Ints are small counts, and longs long stretches of zeros between large ones.
        int rarity = 1 + length / 3;
        Dense counts =
            Dense.generate(
                countType,
                length,
                i -> countType == INT ? random.nextInt(4) : random.nextInt(rarity) == 0 ? 9001 : 0);
        int total = (int) Arrays.stream(counts.values).sum();
        Object in = draw(Values.SPECIAL, type, length);
        Object out = draw(Values.ROUGH, type, total + length % 3);
        GpuArray onDevice = upload(out);
        assertEquals(total, gpu.repeat(upload(in), upload(counts.toArray()), onDevice));
        Compact.repeat(view(in), view(counts.toArray()), view(out));
        assertHolds(out, onDevice, countType + " " + length);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("numbers")
  void interleave(Type type) {
    for (int length : new int[] {0, 1, 511, 1025, 9001}) {
      for (int count : new int[] {1, 2, 3, 4, 5, 11}) {
        Object[] streams = new Object[count];
        Arrays.setAll(streams, i -> draw(Values.SPECIAL, type, length));
        Object out = draw(Values.ROUGH, type, count * length + count % 3);
        GpuArray onDevice = upload(out);
        assertEquals((long) count * length, gpu.interleave(uploadAll(streams), onDevice));
        Compact.interleave(views(streams), view(out));
        assertHolds(out, onDevice, count + " of " + length);
      }
    }
  }

  @Test
  void anOutputMayBeAnInput() {
    int length = 20_003;
    float[] floats = (float[]) withInfinities(FLOAT, 0.5, length);
    GpuArray onDevice = upload(floats);
    GpuArray other = upload(new float[] {7});
    View[] streams = {View.of(new float[] {7}), View.of(floats.clone())};
    assertEquals(
        Compact.dropInfinite(streams, View.of(floats)),
        gpu.dropInfinite(new GpuArray[] {other, onDevice}, onDevice));
    assertHolds(floats, onDevice, "dropInfinite");

    int[] ints = random.ints(length, 0, 3).map(i -> i == 1 ? 0 : i).toArray();
    Arrays.fill(ints, length / 2, length, 0);
    GpuArray both = upload(ints);
    View old = View.of(ints.clone());
    assertEquals(Compact.repeat(old, old, View.of(ints)), gpu.repeat(both, both, both));
    assertHolds(ints, both, "repeat");

    gpu.partials(both, 1, 1, both);
    assertEquals(length, gpu.interleave(new GpuArray[] {both}, both));
    assertHolds(ints, both, "partials and interleave");

    int[] pre = random.ints(5L * length, 0, length).toArray();
    int[] post = random.ints(5L * length, 0, length).toArray();
    try (ScatterPlan plan = ScatterPlan.of(pre, post, length, length)) {
      gpu.scatter(Op.SUM, plan, both, both);
      plan.into(Op.SUM, View.of(ints.clone()), View.of(ints));
    }
    assertHolds(ints, both, "scatter");
  }

  @Test
  void aMaskMovesAsBytes() {
    GpuArray out = upload(BYTE.newArray(4));
    gpu.repeat(upload(new boolean[] {true, false}), upload(new int[] {3, 1}), out);
    assertHolds(new byte[] {1, 1, 1, 0}, out, "repeat");
  }

  /** The kinds of input that can show a fault in this operation. */
  private static List<Values> kindsFor(Op op, Type result) {
    if (op == Op.PRODUCT) {
      return List.of(Values.FACTORS);
    }
    return result.isFloating()
        ? List.of(Values.ROUGH, Values.ZEROS, Values.TINY, Values.SPECIAL)
        : List.of(Values.ROUGH);
  }

  private void checkScans(Op op, Object in, Type result, String what) {
    GpuArray source = upload(in);
    for (Scan.Mode mode : Scan.Mode.values()) {
      Object out = result.newArray(Array.getLength(in));
      Scan.along(op, mode, view(in), 0, view(out));
      boolean inPlace = source.elementType() == result.primitive && random.nextBoolean();
      try (GpuArray target =
          inPlace ? gpu.upload(view(in)) : gpu.allocate(result.primitive, source.length())) {
        gpu.scan(op, mode, inPlace ? target : source, target);
        assertHolds(out, target, op + " " + mode + " " + what + (inPlace ? " in place" : ""));
      }
    }
  }

  private void checkPartials(Type type, Type result, Values kind, int sums, int factor, int pack) {
    Object in = draw(kind, type, sums * factor);
    Object out = draw(Values.ROUGH, result, sums);
    GpuArray onDevice = upload(out);
    gpu.partials(upload(in), factor, pack, onDevice);
    Reduce.partials(view(in), factor, pack, view(out));
    assertHolds(out, onDevice, kind + " " + sums + " " + factor + " " + pack);
  }

  private void checkDropInfinite(Type type, double share, int... lengths) {
    Object[] streams =
        Arrays.stream(lengths).mapToObj(n -> withInfinities(type, share, n)).toArray();
    GpuArray[] sources = uploadAll(streams);
    int roomy = Arrays.stream(lengths).sum() + 5000;
    int kept = (int) Compact.dropInfinite(views(streams), view(type.newArray(roomy)));
    for (int room : new int[] {kept, roomy}) {
      Object out = type.newArray(room);
      GpuArray onDevice = upload(out);
      Compact.dropInfinite(views(streams), view(out));
      assertEquals(kept, gpu.dropInfinite(sources, onDevice));
      assertHolds(out, onDevice, share + " of " + Arrays.toString(lengths) + " into " + room);
    }
    closeArrays();
  }

  private Object withInfinities(Type type, double share, int length) {
    long[] values = Values.SPECIAL.draw(random, type, length);
    for (int i = 0; i < length; i++) {
      if (random.nextDouble() < share) {
        values[i] = type.fromDouble(Math.copySign(Double.POSITIVE_INFINITY, random.nextInt()));
      }
    }
    return Dense.flat(type, values).toArray();
  }

  private GpuArray[] uploadAll(Object[] arrays) {
    return Arrays.stream(arrays).map(this::upload).toArray(GpuArray[]::new);
  }

  private static View[] views(Object[] arrays) {
    return Arrays.stream(arrays).map(OnGpu::view).toArray(View[]::new);
  }
}
