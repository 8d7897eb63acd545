package io.tilefold.bench;

import io.tilefold.Compact;
import io.tilefold.GroupBy;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.Rolling;
import io.tilefold.Scan;
import io.tilefold.Scatter;
import io.tilefold.ScatterPlan;
import io.tilefold.Sort;
import io.tilefold.View;
import io.tilefold.bench.Placed.Place;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.ClassBodyEvaluator;

/**
 * A call on views of any type, shape and layout, beside the Java loop for just that layout. The
 * loop is written out and compiled on the spot: one that served every layout would be too slow to
 * show a cliff. Make a trial of an input, and then name one operation.
 */
final class Trial {
  private static final String[] IJK = {"i", "j", "k"};

  private final Op op;
  private final int[] shape;
  private final Placed in;
  private final Place outPlace;
  private final Map<String, Object> variables = new TreeMap<>();
  private Runnable call = () -> {};
  private String source = "";
  private Placed out;

  /** The shape has three axes for reductions and running totals, and else rows and a width. */
  Trial(Op op, Place inPlace, Place outPlace, int... shape) {
    this.op = op;
    this.shape = shape;
    this.outPlace = outPlace;
    in = new Placed("x", inPlace, shape).fillRandomly();
    out = in;
    variables.put(in.name, in.storage);
  }

  Trial along(int... axes) {
    int[] kept = shape.clone();
    Arrays.stream(axes).forEach(axis -> kept[axis] = 1);
    output(kept);
    List<Integer> order = memoryOrder();
    int inner = order.get(order.size() - 1);
    String body =
        kept[inner] == 1
            ? running(out.read(IJK), loop(inner, accumulate())) + out.write("s", IJK)
            : loop(inner, out.write(combine(out.read(IJK), element()), IJK));
    source = loops(order, kept, out.write(identity(), IJK)) + outerLoops(order, body);
    call = () -> Reduce.along(op, in.view, axes, out.view);
    return this;
  }

  Trial scan(int axis) {
    recur(axis, total -> combine(total, element()));
    call = () -> Scan.along(op, Scan.Mode.INCLUSIVE, in.view, axis, out.view);
    return this;
  }

  /** Halves the total before each step. */
  Trial linear(int axis) {
    recur(axis, total -> "0.5f * " + total + " + " + element());
    View half = View.of(new float[] {0.5f});
    call = () -> Scan.linear(Scan.Mode.INCLUSIVE, half, in.view, axis, out.view);
    return this;
  }

  /** Sums windows. The loop carries its total along, which tilefold must not. */
  Trial rolling(int axis, int width) {
    String left =
        "(%s < %s ? 0.0 : (double) %s)".formatted(IJK[axis], width, in.read(before(axis, width)));
    recur(axis, total -> total + " + " + element() + " - " + left);
    call = () -> Rolling.along(op, in.view, axis, width, out.view);
    return this;
  }

  /** Makes the loop in which each output is a {@code step} from the one before it. */
  private void recur(int axis, UnaryOperator<String> step) {
    output(shape);
    List<Integer> order = memoryOrder();
    int inner = order.get(order.size() - 1);
    String carry =
        "(%s == 0 ? %s : %s)".formatted(IJK[axis], identity(), out.read(before(axis, 1)));
    String next = "s = (%s) (%s);".formatted(out.type, step.apply("s"));
    String body =
        inner == axis
            ? running(identity(), loop(inner, next + out.write("s", IJK)))
            : loop(inner, out.write(step.apply(carry), IJK));
    source = outerLoops(order, body);
  }

  private static String[] before(int axis, int distance) {
    String[] indices = IJK.clone();
    indices[axis] += " - " + distance;
    return indices;
  }

  Trial sort(int axis) {
    output(shape);
    String place = "line[" + IJK[axis] + "]";
    String line =
        loop(axis, place + " = " + element() + ";")
            + "java.util.Arrays.sort(line);"
            + loop(axis, out.write(place, IJK));
    source =
        "%1$s[] line = new %1$s[%2$s];".formatted(out.type, shape[axis]) + loop(1 - axis, line);
    call = () -> Sort.along(Sort.Order.ASCENDING, in.view, axis, out.view);
    return this;
  }

  /** Multiplies by a matrix of that many {@code columns}, which lies as the output does. */
  Trial product(int columns) {
    Placed right = new Placed("y", outPlace, shape[1], columns).fillRandomly();
    variables.put(right.name, right.storage);
    output(shape[0], columns);
    String sum = out.read("i", "g") + " + a * " + right.read("j", "g");
    String step =
        "%s a = %s;".formatted(out.type, element()) + loop("g", columns, out.write(sum, "i", "g"));
    source = loop(0, loop("g", columns, out.write("0", "i", "g")) + loop(1, step));
    call = () -> Reduce.matMul(in.view, right.view, out.view);
    return this;
  }

  /** Folds each column by one key. */
  Trial groupBy(int groups) {
    int[] keys = Inputs.targets(shape[0], groups);
    variables.put("keys", keys);
    output(groups, shape[1]);
    String combined = out.write(combine(out.read("keys[i]", "j"), element()), "keys[i]", "j");
    source =
        loop("g", groups, loop(1, out.write(identity(), "g", "j"))) + loop(0, loop(1, combined));
    GroupBy folds = GroupBy.of(View.of(keys), groups);
    for (int j = 0; j < shape[1]; j++) {
      View column = in.view.range(1, j, j + 1).reshape(shape[0]);
      folds = folds.fold(op, column, out.view.range(1, j, j + 1).reshape(groups));
    }
    call = folds::run;
    return this;
  }

  /** Folds segments of random lengths that average {@code length} rows. */
  Trial segments(int length) {
    int count = Math.max(1, shape[0] / length);
    int[] offsets = new SplittableRandom(length).ints(count + 1, 0, shape[0]).sorted().toArray();
    View offsetsView = View.of(offsets);
    variables.put("offsets", offsets);
    output(count, shape[1]);
    String rows = "for (int i = offsets[g], end = offsets[g + 1]; i < end; i++) {%s}";
    String combined = out.write(combine(out.read("g", "j"), element()), "g", "j");
    String body =
        shape[1] == 1
            ? running(identity(), rows.formatted(accumulate())) + out.write("s", "g", "0")
            : loop(1, out.write(identity(), "g", "j")) + rows.formatted(loop(1, combined));
    source = loop("g", count, body);
    call = () -> Reduce.segments(op, in.view, offsetsView, out.view);
    return this;
  }

  Trial filter(int percent) {
    boolean[] keep = Inputs.rowMask(shape[0], percent);
    View keepView = View.of(keep);
    variables.put("keep", keep);
    output(shape);
    source =
        "int n = 0;" + loop(0, loop(1, out.write(element(), "n", "j")) + "n += keep[i] ? 1 : 0;");
    call = () -> Compact.filter(in.view, keepView, out.view);
    return this;
  }

  /** Scatters the rows: as {@code reduce} does if it {@code replaces}, and else as {@code into}. */
  Trial scatter(int slots, boolean replaces, boolean planned) {
    int[] post = Inputs.targets(shape[0], slots);
    variables.put("post", post);
    output(slots, shape[1]);
    String edges = loop(0, "int p = post[i]; %s");
    String old = out.read("p", "j");
    String combined = loop(1, out.write(combine(old, element()), "p", "j"));
    source = replaces ? edges.formatted(loop(1, out.write(identity(), "p", "j"))) : "";
    if (op == Op.MEAN) {
      variables.put("hits", new int[slots]);
      String divided = loop(1, out.write(old + " / hits[p]", "p", "j"));
      source += edges.formatted(combined + "hits[p]++;");
      source += edges.formatted("if (hits[p] > 0) {" + divided + "hits[p] = 0;}");
    } else {
      source += edges.formatted(combined);
    }
    if (planned) {
      ScatterPlan plan =
          ScatterPlan.of(IntStream.range(0, shape[0]).toArray(), post, shape[0], slots);
      call =
          replaces
              ? () -> plan.reduce(op, in.view, out.view)
              : () -> plan.into(op, in.view, out.view);
    } else {
      View index = View.of(post);
      call =
          replaces
              ? () -> Scatter.reduce(op, in.view, index, out.view)
              : () -> Scatter.into(op, in.view, index, out.view);
    }
    return this;
  }

  /** Makes tilefold's call, and returns the output. */
  View ours() {
    call.run();
    return out.view;
  }

  /** Compiles the loop, and returns a call of it that returns the output. */
  Supplier<Object> compileLoop() {
    StringBuilder text = new StringBuilder("public Object[] values; public void run() {");
    int position = 0;
    for (Map.Entry<String, Object> variable : variables.entrySet()) {
      Object value = variable.getValue();
      String type =
          (value instanceof ByteBuffer ? ByteBuffer.class : value.getClass()).getTypeName();
      text.append("%s %s = (%s) values[%s];".formatted(type, variable.getKey(), type, position++));
    }
    ClassBodyEvaluator compiler = new ClassBodyEvaluator();
    compiler.setImplementedInterfaces(new Class<?>[] {Runnable.class});
    try {
      compiler.cook(text + source + "}");
      Runnable loop = (Runnable) compiler.getClazz().getConstructor().newInstance();
      loop.getClass().getField("values").set(loop, variables.values().toArray());
      return () -> {
        loop.run();
        return out.view;
      };
    } catch (CompileException | ReflectiveOperationException e) {
      throw new IllegalStateException(source, e);
    }
  }

  private void output(int... outShape) {
    out = new Placed("out", outPlace, outShape);
    variables.put(out.name, out.storage);
  }

  /** Returns the axes as a loop should nest them, the one with the shortest step last. */
  private List<Integer> memoryOrder() {
    Comparator<Integer> byStep =
        Comparator.comparing(a -> shape[a] == 1 ? Integer.MAX_VALUE : Math.abs(in.strides[a]));
    return IntStream.range(0, shape.length).boxed().sorted(byStep.reversed()).toList();
  }

  private String outerLoops(List<Integer> order, String body) {
    return loops(order.subList(0, order.size() - 1), shape, body);
  }

  private static String loops(List<Integer> axes, int[] lengths, String body) {
    for (int i = axes.size() - 1; i >= 0; i--) {
      body = loop(IJK[axes.get(i)], lengths[axes.get(i)], body);
    }
    return body;
  }

  private String loop(int axis, String body) {
    return loop(IJK[axis], shape[axis], body);
  }

  private static String loop(String index, int length, String body) {
    return length == 1
        ? "{int %s = 0; %s}".formatted(index, body)
        : "for (int %s = 0; %s < %s; %s++) {%s}".formatted(index, index, length, index, body);
  }

  /** Keeps the total {@code s} in a variable while {@code body} runs. */
  private String running(String start, String body) {
    return "%s s = %s; %s".formatted(out.type, start, body);
  }

  private String accumulate() {
    return "s = (%s) (%s);".formatted(out.type, combine("s", element()));
  }

  private String element() {
    return in.read(IJK);
  }

  private String combine(String total, String value) {
    return switch (op) {
      case SUM, MEAN -> total + " + " + value;
      case PRODUCT -> total + " * " + value;
      case MIN, MAX -> "Math.%s(%s, %s)".formatted(Catalog.words(op), total, value);
    };
  }

  private String identity() {
    long least = -1L << (8 * Placed.width(out.type) - 1);
    boolean floats = Placed.isFloating(out.type);
    String value =
        switch (op) {
          case SUM, MEAN -> "0";
          case PRODUCT -> "1";
          case MIN -> floats ? "Float.POSITIVE_INFINITY" : ~least + "L";
          case MAX -> floats ? "Float.NEGATIVE_INFINITY" : "~" + ~least + "L";
        };
    return "((" + out.type + ") " + value + ")";
  }
}
