package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.View;
import io.tilefold.oracle.Trial.Argument;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Draws the random derived views of a {@link Trial}: any steps, encodings, layouts and broadcasts.
 */
final class Recipes {
  /** With the views that a gather's index takes, this stays within the limit of 16. */
  static final int MOST_STEPS = 8;

  private static final List<Type> INTEGERS = List.of(Type.BYTE, Type.SHORT, Type.INT, Type.LONG);

  private static final List<String> ARITHMETIC =
      List.of("plus", "minus", "times", "min", "max", "dividedBy");
  private static final List<String> EXACT = List.of("negate", "abs", "floor", "ceil", "rint");
  private static final List<String> FUNCTIONS =
      List.of("sqrt", "exp", "log", "tanh", "sigmoid", "erf", "gelu");

  /** What a view holds, how to make it, and how that reads in a failure's message. */
  record Recipe(Masked contents, Supplier<View> view, String text) {
    Recipe then(Masked result, UnaryOperator<View> step, String stepText) {
      return new Recipe(result, () -> step.apply(view.get()), text + "." + stepText);
    }

    boolean skipsNaN() {
      return text.contains("skipNaN");
    }

    Dense dense() {
      return contents.values();
    }

    @Override
    public String toString() {
      return text;
    }
  }

  private final Trial trial;
  private final RandomGenerator random;
  private boolean mayBeAbsent;
  private int gathersLeft = 2;

  Recipes(Trial trial, boolean mayBeAbsent) {
    this.trial = trial;
    this.random = trial.random;
    this.mayBeAbsent = mayBeAbsent;
  }

  /** Returns a view of this type and shape, with about that many steps. */
  Recipe draw(Type type, int[] shape, int steps) {
    if (steps == 0) {
      boolean gathers = shape.length > 0 && random.nextInt(5) == 0 && gathersLeft-- > 0;
      return gathers ? gathered(type, shape) : stored(type, shape);
    }
    int choice = random.nextInt(mayBeAbsent ? 16 : 12);
    if (choice >= 12) {
      return choice == 12 && type.isFloating()
          ? skipNaN(draw(type, shape, steps - 1))
          : where(type, shape, steps - 1);
    }
    if (choice >= 9) {
      return choice == 9 ? orElse(type, shape, steps - 1) : shaped(type, shape, steps - 1);
    }
    if (type == Type.BOOLEAN) {
      return mask(shape, steps - 1);
    }
    return switch (choice) {
      case 0, 1 -> {
        Recipe x = draw(type, shape, steps - 1);
        String step = Draw.one(random, choice == 1 && type.isFloating() ? FUNCTIONS : EXACT);
        yield x.then(
            new Masked(Steps.apply(step, x.dense()), x.contents.present()),
            view -> (View) Typed.callOn(view, step),
            step + "()");
      }
      case 2 -> {
        Recipe x = draw(Draw.one(random, Type.values()), shape, steps - 1);
        yield x.then(x.contents.as(type), view -> view.as(type.primitive), "as(" + type + ")");
      }
      case 3, 4 -> {
        Type source = type == Type.BYTE && random.nextBoolean() ? Type.BOOLEAN : type;
        yield withConstant(draw(source, shape, steps - 1), type);
      }
      default -> binary(step(type), type, type, shape, steps - 1);
    };
  }

  /** Returns a view of any integer type that gives these values, which are not negative. */
  Recipe integers(long[] values) {
    long most = Arrays.stream(values).max().orElse(0);
    Type type =
        Draw.one(random, INTEGERS.stream().filter(t -> most <= t.identity(Op.MIN)).toList());
    Dense dense = Dense.flat(type, values);
    return switch (random.nextInt(4)) {
      case 0 -> {
        long shift = type.fromLong(random.nextLong()) & type.identity(Op.MIN);
        Recipe x = holding(dense.map(type, value -> type.fromLong(value - shift)));
        yield x.then(Masked.of(dense), view -> view.plus(shift), "plus(" + shift + ")");
      }
      case 1 -> {
        Type narrow = most < 1 << 8 ? Type.BYTE : most < 1 << 16 ? Type.SHORT : Type.INT;
        yield unsigned(holding(dense.map(narrow, narrow::fromLong)));
      }
      default -> holding(dense);
    };
  }

  /** As {@link #integers}, but some may be absent, and those hold anything. */
  Recipe index(long[] values) {
    if (!mayBeAbsent || random.nextInt(3) > 0) {
      return integers(values);
    }
    Recipe mask = holding(Draw.mask(random, Type.BOOLEAN, values.length));
    Type type = Draw.indexType(random);
    long[] kept = mask.dense().values;
    Dense wild =
        Dense.generate(
            type, values.length, i -> kept[i] == 0 ? type.fromLong(random.nextLong()) : values[i]);
    return where(holding(wild), mask);
  }

  Recipe holding(Dense contents) {
    return of(trial.input(contents));
  }

  private static Recipe of(Argument argument) {
    Dense contents = argument.contents;
    return new Recipe(
        Masked.of(contents), argument::view, contents.type + Arrays.toString(contents.shape));
  }

  private Recipe stored(Type type, int[] shape) {
    return shape.length < 2 || random.nextInt(5) > 0
        ? encoded(type, shape)
        : permuted(shape, before -> encoded(type, before));
  }

  private Recipe permuted(int[] shape, Function<int[], Recipe> source) {
    int[] axes = Draw.permutation(random, shape.length);
    boolean transposes = random.nextBoolean();
    if (transposes) {
      Arrays.setAll(axes, i -> shape.length - 1 - i);
    }
    int[] before = new int[shape.length];
    for (int i = 0; i < axes.length; i++) {
      before[axes[i]] = shape[i];
    }
    Recipe x = source.apply(before);
    int[] strides =
        Arrays.stream(axes).map(a -> Placement.rowMajor(0, before).strides[a]).toArray();
    Masked permuted = x.contents.picked(shape, new Placement(0, shape, strides).positions());
    int[] spelled = Arrays.stream(axes).map(axis -> trial.spell(axis, axes.length)).toArray();
    return transposes
        ? x.then(permuted, View::transpose, "transpose()")
        : x.then(permuted, view -> view.permute(spelled), "permute" + Arrays.toString(spelled));
  }

  private Recipe encoded(Type type, int[] shape) {
    if (random.nextInt(3) > 0) {
      return of(trial.input(type, shape));
    }
    return switch (type) {
      case BOOLEAN -> bits(shape);
      case SHORT, INT, LONG ->
          unsigned(of(trial.input(INTEGERS.get(INTEGERS.indexOf(type) - 1), shape)));
      case FLOAT -> {
        Half half = Draw.one(random, Half.values());
        Recipe x = holding(half.encode(trial.draw(type, shape)));
        yield x.then(Masked.of(half.decode(x.dense())), half::on, half.name());
      }
      case BYTE, DOUBLE -> of(trial.input(type, shape));
    };
  }

  private static Recipe unsigned(Recipe x) {
    Type narrow = x.contents.type();
    long bits = (1L << (Byte.SIZE * narrow.width)) - 1;
    Type type = INTEGERS.get(INTEGERS.indexOf(narrow) + 1);
    return x.then(x.contents.map(type, value -> value & bits), View::asUnsigned, "asUnsigned()");
  }

  private Recipe bits(int[] shape) {
    Placement placement = Placement.random(random, shape, true);
    int offset = random.nextInt(70);
    int length = placement.end();
    Dense flags = Draw.mask(random, Type.BOOLEAN, offset + length + Byte.SIZE);
    long[] packed = new long[flags.values.length / Byte.SIZE];
    for (int i = 0; i < packed.length * Byte.SIZE; i++) {
      packed[i / Byte.SIZE] = (byte) (packed[i / Byte.SIZE] | (flags.values[i] << (i % Byte.SIZE)));
    }
    Argument bytes = trial.array(Dense.flat(Type.BYTE, packed));
    int form = random.nextInt(3);
    Supplier<View> flat =
        () -> {
          byte[] array = (byte[]) bytes.array();
          if (form == 0) {
            return View.ofBits(array, offset, length);
          }
          ByteBuffer buffer =
              form == 1
                  ? ByteBuffer.allocate(array.length + 3)
                  : ByteBuffer.allocateDirect(array.length + 3);
          return View.ofBits(buffer.put(3, array).position(3), offset, length);
        };
    return new Recipe(
        placed(flags.rows(offset, offset + length), placement),
        () -> placement.on(trial.placed(flat.get())),
        "bits(form %d, from %d).%s".formatted(form, offset, placement));
  }

  private static Masked placed(Dense memory, Placement placement) {
    long[] values = Oracle.gather(memory.values, 0, placement.positions());
    return Masked.of(new Dense(memory.type, placement.shape, values));
  }

  private Recipe gathered(Type type, int[] shape) {
    int[] tableShape = shape.clone();
    tableShape[0] = Draw.upTo(random, shape[0] + 3);
    Recipe table = stored(type, tableShape);
    long[] rows = Draw.one(random, Edges.values()).draw(random, shape[0], tableShape[0]);
    return rows(table, random.nextInt(5) == 0 && rows.length > 0 ? lookedUp(rows) : index(rows));
  }

  /** Returns an index that is itself a gather. */
  private Recipe lookedUp(long[] values) {
    int last = values.length - 1;
    Recipe reversed = holding(Dense.generate(Type.INT, values.length, i -> values[last - i]));
    return rows(reversed, index(Dense.generate(Type.INT, values.length, i -> last - i).values));
  }

  private static Recipe rows(Recipe table, Recipe index) {
    return table.then(
        table.contents.rows(index.contents),
        view -> view.rows(index.view.get()),
        "rows(" + index + ")");
  }

  /** Shapes or gathers from a view that has steps. */
  private Recipe shaped(Type type, int[] shape, int steps) {
    if (shape.length == 0) {
      return reshaped(draw(type, new int[] {1, 1}, steps), shape);
    }
    int axis = random.nextInt(shape.length);
    int[] before = shape.clone();
    int choice = random.nextInt(4);
    if (choice == 0) {
      int from = random.nextInt(3);
      before[axis] += from + random.nextInt(3);
      int[] strides = Placement.rowMajor(0, before).strides;
      Recipe x = draw(type, before, steps);
      Masked part =
          x.contents.picked(shape, new Placement(from * strides[axis], shape, strides).positions());
      return x.then(
          part,
          view -> view.range(axis, from, from + shape[axis]),
          "range(" + axis + ", " + from + ")");
    }
    if (choice == 1 && gathersLeft-- > 0) {
      before[axis] = Draw.upTo(random, shape[axis] + 3);
      int[] picks = shape.clone();
      for (int other = 0; other < shape.length; other++) {
        int narrowed = other == axis ? 2 : random.nextInt(3);
        if (narrowed < 2) {
          (narrowed == 0 ? before : picks)[other] = 1;
        }
      }
      Recipe x = draw(type, before, steps);
      Recipe index =
          reshaped(index(random.longs(Dense.size(picks), 0, before[axis]).toArray()), picks);
      return x.then(
          x.contents.take(index.contents, axis),
          view -> view.take(index.view.get(), axis),
          "take(" + index + ", " + axis + ")");
    }
    if (choice == 2 && axis > 0) {
      int[] joined =
          IntStream.range(0, shape.length)
              .filter(a -> a != axis)
              .map(a -> a == axis - 1 ? shape[a] * shape[axis] : shape[a])
              .toArray();
      return reshaped(draw(type, joined, steps), shape);
    }
    return permuted(shape, lengths -> draw(type, lengths, steps));
  }

  private static Recipe reshaped(Recipe x, int[] shape) {
    Masked result = new Masked(x.dense().reshape(shape), x.contents.present().reshape(shape));
    return x.then(result, view -> view.reshape(shape), "reshape" + Arrays.toString(shape));
  }

  private Recipe orElse(Type type, int[] shape, int steps) {
    boolean mayStayAbsent = mayBeAbsent;
    mayBeAbsent = true;
    int share = random.nextInt(steps + 1);
    Recipe a = draw(type, shape, steps - share);
    mayBeAbsent = mayStayAbsent;
    Recipe b = draw(narrower(type), random.nextBoolean() ? shape : new int[0], share);
    return a.then(
        a.contents.orElse(b.contents.meeting(type)),
        view -> view.orElse(b.view.get()),
        "orElse(" + b + ")");
  }

  private Recipe mask(int[] shape, int steps) {
    Type type = Draw.one(random, Type.NUMBERS);
    String comparison = Draw.one(random, Steps.COMPARISONS);
    return switch (random.nextInt(6)) {
      case 0 -> between(draw(type, shape, steps));
      case 1 -> binary(comparison, type, Type.BOOLEAN, shape, steps);
      case 2 ->
          binary(random.nextBoolean() ? "and" : "or", Type.BOOLEAN, Type.BOOLEAN, shape, steps);
      case 3 -> {
        Recipe x = draw(Type.BOOLEAN, shape, steps);
        yield x.then(x.contents.map(Type.BOOLEAN, value -> 1 - value), View::not, "not()");
      }
      case 4 -> {
        boolean before = mayBeAbsent;
        mayBeAbsent = true;
        Recipe x = draw(type, shape, steps);
        mayBeAbsent = before;
        yield x.then(Masked.of(x.contents.present()), View::present, "present()");
      }
      default -> {
        Recipe x = draw(type, shape, steps);
        Number c = bound(x.dense(), random.nextBoolean());
        LongUnaryOperator test =
            value ->
                type.isFloating()
                    ? Steps.apply(comparison, type, value, Steps.constant(type, c))
                    : Steps.holds(comparison, Steps.compare(value, c));
        yield x.then(
            x.contents.map(Type.BOOLEAN, test),
            view -> (View) Typed.callOn(view, comparison, c),
            comparison + "(" + c + ")");
      }
    };
  }

  private Recipe binary(String step, Type type, Type result, int[] shape, int steps) {
    Recipe[] operands = pair(type, random.nextInt(3) == 0 ? narrower(type) : type, shape, steps);
    int first = random.nextInt(2);
    Recipe a = operands[first];
    boolean squares = steps == 0 && first == 0 && Arrays.equals(a.contents.shape(), shape);
    Recipe b = squares && random.nextInt(4) == 0 ? a : operands[1 - first];
    Masked values =
        a.contents
            .meeting(type)
            .zip(b.contents.meeting(type), (x, y) -> Steps.apply(step, type, x, y));
    return a.then(
        values.map(result, value -> value),
        view -> (View) Typed.callOn(view, step, b.view.get()),
        step + "(" + b + ")");
  }

  private Recipe withConstant(Recipe x, Type type) {
    String step = step(type);
    long whole = random.nextLong() >> random.nextInt(Long.SIZE);
    double real = type.isFloating() ? 6 * random.nextDouble() - 3 : (double) (whole >> 11);
    Number c = random.nextBoolean() ? (Number) real : (Number) whole;
    long rounded = Steps.constant(type, c);
    return x.then(
        x.contents.meeting(type).map(type, value -> Steps.apply(step, type, value, rounded)),
        view -> (View) Typed.callOn(view, step, c),
        step + "(" + c + ")");
  }

  private Recipe between(Recipe x) {
    Type type = x.contents.type();
    Number[] bounds =
        Stream.generate(() -> bound(x.dense(), random.nextBoolean()))
            .limit(2)
            .sorted(Comparator.comparingDouble(Number::doubleValue))
            .toArray(Number[]::new);
    int first = random.nextInt(20) == 0 ? 1 : 0;
    Number low = bounds[first];
    Number high = bounds[1 - first];
    return x.then(
        x.contents.map(Type.BOOLEAN, value -> Steps.between(type, value, low, high) ? 1 : 0),
        view -> (View) Typed.callOn(view, "between", low, high),
        "between(" + low + ", " + high + ")");
  }

  /** Returns one of the values or its neighbour, or a bound beyond the type's range. */
  private Number bound(Dense in, boolean whole) {
    boolean beyond = in.values.length == 0 || random.nextInt(6) == 0;
    Number value =
        beyond
            ? null
            : (in.type.isFloating() ? in.type : Type.LONG)
                .box(in.values[random.nextInt(in.values.length)]);
    if (whole) {
      return value == null ? random.nextLong() : value.longValue() + random.nextInt(-1, 2);
    }
    if (value == null || Double.isNaN(value.doubleValue())) {
      return Draw.one(random, List.of(Double.NEGATIVE_INFINITY, -1e300, 0.5, 0x1p63, 1e300));
    }
    double at = value.doubleValue();
    return Draw.one(random, List.of(at, at, Math.nextUp(at), Math.nextDown(at)));
  }

  private Recipe where(Type type, int[] shape, int steps) {
    Recipe[] operands = pair(type, random.nextInt(4) == 0 ? Type.BYTE : Type.BOOLEAN, shape, steps);
    return where(operands[0], operands[1]);
  }

  static Recipe where(Recipe x, Recipe mask) {
    return x.then(
        x.contents.where(mask.contents),
        view -> view.where(mask.view.get()),
        "where(" + mask + ")");
  }

  private static Recipe skipNaN(Recipe x) {
    Masked rest = x.contents.without(value -> Double.isNaN(x.contents.type().toDouble(value)));
    return x.then(rest, View::skipNaN, "skipNaN()");
  }

  /** Returns two views that broadcast to this shape, and share these steps. */
  private Recipe[] pair(Type first, Type second, int[] shape, int steps) {
    int[][] shapes = {shape.clone(), shape.clone()};
    if (random.nextBoolean()) {
      for (int axis = 0; axis < shape.length; axis++) {
        int narrowed = random.nextInt(4);
        if (narrowed < 3) {
          shapes[Math.min(narrowed, 1)][axis] = 1;
        }
      }
      int side = random.nextInt(2);
      while (shapes[side].length > 0 && shapes[side][0] == 1 && random.nextInt(3) > 0) {
        shapes[side] = Arrays.copyOfRange(shapes[side], 1, shapes[side].length);
      }
    }
    int share = random.nextInt(steps + 1);
    return new Recipe[] {draw(first, shapes[0], share), draw(second, shapes[1], steps - share)};
  }

  private String step(Type type) {
    return Draw.one(random, ARITHMETIC.subList(0, ARITHMETIC.size() - (type.isFloating() ? 0 : 1)));
  }

  /** Returns a type that widens to this one, or the same. */
  private Type narrower(Type type) {
    return Draw.one(random, Stream.of(Type.values()).filter(t -> t.widensTo(type)).toList());
  }
}
