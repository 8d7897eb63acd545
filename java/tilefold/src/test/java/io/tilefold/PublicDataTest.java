package io.tilefold;

import static io.tilefold.Fixtures.assertSameBits;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Typed;
import io.tilefold.testing.SharedData;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Results that others published: ONNX's operator cases, NIST's means, and a worm's wiring. */
@Tag("once")
class PublicDataTest {
  @TestFactory
  Stream<DynamicTest> onnx() throws IOException {
    return table("onnx.tsv").stream()
        .map(row -> dynamicTest(row.get("name"), () -> Configurations.small(() -> checkOnnx(row))));
  }

  @TestFactory
  Stream<DynamicTest> onnxFused() throws IOException {
    return table("onnx-fused.tsv").stream()
        .map(
            row -> dynamicTest(row.get("name"), () -> Configurations.small(() -> checkFused(row))));
  }

  @Test
  void nistMeans() throws IOException {
    for (Map<String, String> set : table("nist/index.tsv")) {
      double[] values =
          Files.readAllLines(SharedData.file("nist/" + set.get("name") + ".txt")).stream()
              .mapToDouble(Double::parseDouble)
              .toArray();
      assertEquals(Integer.parseInt(set.get("count")), values.length);
      double certified = Double.parseDouble(set.get("certified_mean"));
      double mean = Reduce.whole(Op.MEAN, View.of(values)).doubleValue();
      // NIST certifies 15 significant digits.
      assertEquals(certified, mean, 5e-15 * Math.abs(certified), set.get("name"));
    }
  }

  @Test
  void celegansWiring() throws IOException {
    List<Map<String, String>> edges = table("celegans/edges.tsv");
    int cells = Files.readAllLines(SharedData.file("celegans/cells.txt")).size();
    int[] post = column(edges, "post");
    assertEquals(39_702, Arrays.stream(Scatter.sum(column(edges, "weight"), post, cells)).sum());
    assertEquals(7379, Arrays.stream(Scatter.count(post, cells)).sum());
    float[] activity = new float[cells];
    for (int cell = 0; cell < cells; cell++) {
      activity[cell] = (float) Math.sin(cell);
    }
    ScatterTest.assertSerialBits(activity, column(edges, "pre"), post);
  }

  private static Map<String, String> arguments(Map<String, String> row) {
    Map<String, String> args = new HashMap<>();
    for (String pair : row.get("args").split(";", -1)) {
      args.put(pair.substring(0, pair.indexOf('=')), pair.substring(pair.indexOf('=') + 1));
    }
    return args;
  }

  private static void checkFused(Map<String, String> row) {
    Map<String, String> args = arguments(row);
    Type type = Type.valueOf(row.get("type").toUpperCase(Locale.ROOT));
    Function<String, View> numbers = list -> Typed.view(parse(type, list).toArray());
    int[] shape = integers(row.get("shape"));
    View in = numbers.apply(row.get("input")).reshape(shape);
    int[] axes = integers(args.getOrDefault("axes", args.getOrDefault("axis", "")));
    double epsilon = Double.parseDouble(args.getOrDefault("epsilon", "0"));
    View scale = numbers.apply(args.getOrDefault("scale", ""));
    double[] expected = GroupCall.read(numbers.apply(row.get("expected")));
    View out = GroupCall.stored(in.elementType(), new double[expected.length]);
    switch (row.get("op")) {
      case "L1" -> Reduce.along(Op.SUM, in.abs(), axes, out);
      case "SUM_SQUARE" -> Reduce.along(Op.SUM, in.times(in), axes, out);
      case "NORM", "LOG_SUM_EXP" -> Stats.along(Stat.valueOf(row.get("op")), in, axes, out);
      case "SOFTMAX" -> Normalize.softmax(in, axes[0], out);
      case "LOG_SOFTMAX" -> Normalize.logSoftmax(in, axes[0], out);
      case "LAYER_NORM" ->
          Normalize.layerNorm(in, scale, numbers.apply(args.get("shift")), epsilon, out);
      case "RMS_NORM" -> Normalize.rmsNorm(in, scale, epsilon, out);
      default -> {
        shape[axes[0]] = Integer.parseInt(args.get("k"));
        out = View.of(new long[expected.length]).reshape(shape);
        Reduce.top(Op.valueOf(row.get("op")), in, axes[0], out);
      }
    }
    double[] found = GroupCall.read(out);
    for (int i = 0; i < expected.length; i++) {
      double size = Double.isFinite(expected[i]) ? Math.max(Math.abs(expected[i]), 1) : 0;
      assertEquals(expected[i], found[i], 1e-6 * size);
    }
  }

  private static void checkOnnx(Map<String, String> row) {
    Map<String, String> args = arguments(row);
    String family = row.get("family");
    Op op = family.equals("where") ? null : Op.valueOf(row.get("op"));
    Type type = Type.valueOf(row.get("type").toUpperCase(Locale.ROOT));
    int[] shape = integers(row.get("shape"));
    Object input = parse(type, row.get("input")).toArray();
    View in = Typed.view(input).reshape(shape);
    Dense expected = parse(family.equals("arg") ? Type.LONG : type, row.get("expected"));
    Object output =
        family.equals("scatter") ? input : expected.type.newArray(expected.values.length);
    View out = Typed.view(output);
    switch (family) {
      case "reduce" -> Reduce.along(op, in, integers(args.get("axes")), out);
      case "arg" -> Reduce.argAlong(op, in, Integer.parseInt(args.get("axis")), out);
      case "scan" -> {
        String direction = args.get("reverse").equals("1") ? "REVERSE_" : "";
        String reach = args.get("exclusive").equals("1") ? "EXCLUSIVE" : "INCLUSIVE";
        Scan.along(
            op, Scan.Mode.valueOf(direction + reach), in, Integer.parseInt(args.get("axis")), out);
      }
      case "where" -> {
        View keep = Typed.view(parse(Type.BOOLEAN, args.get("keep")).toArray());
        assertEquals(out.size(), Compact.filter(Typed.view(input), keep, out));
      }
      case "scatter" -> {
        int[] index = integers(args.get("index"));
        shape[0] = index.length;
        View updates = Typed.view(parse(type, args.get("updates")).toArray()).reshape(shape);
        Scatter.into(op, updates, View.of(index), in);
      }
      default -> throw new AssertionError(family);
    }
    if (output instanceof float[] actual && op != null && op != Op.MIN && op != Op.MAX) {
      float[] right = (float[]) expected.toArray();
      for (int i = 0; i < right.length; i++) {
        assertEquals(
            right[i], actual[i], 1e-6f * Math.max(Math.abs(right[i]), 1)); // Another order.
      }
    } else {
      assertSameBits(expected.toArray(), output);
    }
  }

  static Dense parse(Type type, String list) {
    String[] words = list.isEmpty() ? new String[0] : list.split(" ", -1);
    return Dense.generate(
        type,
        words.length,
        i ->
            type.fromDouble(
                type == Type.FLOAT ? Float.parseFloat(words[i]) : Double.parseDouble(words[i])));
  }

  static int[] integers(String list) {
    return (int[]) parse(Type.INT, list).toArray();
  }

  private static int[] column(List<Map<String, String>> rows, String name) {
    return rows.stream().mapToInt(row -> Integer.parseInt(row.get(name))).toArray();
  }

  static List<Map<String, String>> table(String file) throws IOException {
    List<String> lines = Files.readAllLines(SharedData.file(file));
    String[] header = lines.get(0).split("\t", -1);
    assertFalse(lines.size() < 2, file + " has no rows");
    return lines.stream()
        .skip(1)
        .map(
            line -> {
              String[] fields = line.split("\t", -1);
              Map<String, String> row = new HashMap<>();
              for (int i = 0; i < header.length; i++) {
                row.put(header[i], fields[i]);
              }
              return row;
            })
        .toList();
  }
}
