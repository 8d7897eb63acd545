package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static io.tilefold.Fixtures.assertSameBits;
import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.Oracle;
import io.tilefold.oracle.TileOrder;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Typed;
import io.tilefold.oracle.Values;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Short parts of plain arrays, on both sides of the lengths where Java loops give way. */
class SlicesTest {
  static final List<Type> TYPES = Type.NUMBERS;

  private static final int MARGIN = 3;
  private static final int[] LENGTHS = {1, 2, 16, 127, 128, 129, 1023, 1024, 1025};
  private static final int[][] SHAPES = {{1, 1}, {1, 5}, {5, 1}, {4, 4}, {16, 8}, {3, 43}};

  private final SplittableRandom random = new SplittableRandom(16);

  @ParameterizedTest
  @FieldSource("TYPES")
  void reductions(Type type) {
    for (Values kind : Values.values()) {
      for (int[] shape : SHAPES) {
        Dense in = new Dense(type, shape, kind.draw(random, type, Dense.size(shape)));
        View matrix = inside(padded(type, in.values)).reshape(shape[0], shape[1]);
        for (Op op : List.of(Op.SUM, Op.MIN, Op.MAX)) {
          assertEquals(Oracle.whole(op, in), Reduce.whole(op, matrix));
          for (int axis : ints(0, 1)) {
            Object out = padded(type, new long[shape[1 - axis]]);
            Reduce.along(op, matrix, ints(axis), inside(out));
            assertSameBits(padded(type, Oracle.along(op, in, axis)), out);
          }
        }
      }
    }
  }

  @ParameterizedTest
  @FieldSource("TYPES")
  void scatters(Type type) {
    for (int edges : LENGTHS) {
      Dense values = Dense.flat(type, Values.ROUGH.draw(random, type, edges));
      long[] old = Values.ROUGH.draw(random, type, 9);
      long[] index = random.longs(edges, 0, old.length).toArray();
      Object out = padded(type, old);
      View slots = inside(padded(Type.INT, index));
      Scatter.into(Op.SUM, inside(padded(type, values.values)), slots, inside(out));
      long[] sums = Oracle.scatter(Op.SUM, false, values, index, old);
      assertSameBits(padded(type, sums), out);

      Object whole = Dense.flat(type, old).toArray();
      slots = Typed.view(Dense.flat(Type.INT, index).toArray());
      Scatter.into(Op.SUM, Typed.view(values.toArray()), slots, Typed.view(whole));
      assertSameBits(Dense.flat(type, sums).toArray(), whole);
    }
  }

  @ParameterizedTest
  @FieldSource("TYPES")
  void filtersLeaveTheRestOfTheOutput(Type type) {
    for (int length : LENGTHS) {
      Dense in = Dense.flat(type, Values.ROUGH.draw(random, type, length));
      long[] flags = random.longs(length, 0, 2).toArray();
      long[] kept = Oracle.take(in, Oracle.indices(flags)).values;
      Object keep = Dense.flat(Type.BOOLEAN, flags).toArray();
      Object array = in.toArray();
      assertEquals(kept.length, Typed.call(Compact.class, "filter", array, keep, array));
      System.arraycopy(kept, 0, in.values, 0, kept.length);
      assertSameBits(in.toArray(), array);
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {float.class, double.class})
  void dotProducts(Class<?> primitive) {
    Type type = Type.of(primitive);
    for (Values kind : Values.values()) {
      for (int length : ints(0, 1, 2, 128, 129, 383, 384, 385, 512, 768, 1000, 1024, 1025)) {
        long[] a = kind.draw(random, type, length);
        long[] b = kind.draw(random, type, length);
        long[] products = new long[length];
        Arrays.setAll(products, i -> type.combine(Op.PRODUCT, a[i], b[i]));
        Object[] factors = {Dense.flat(type, a).toArray(), Dense.flat(type, b).toArray()};
        assertEquals(
            type.box(TileOrder.reduce(Op.SUM, type, products)),
            Typed.call(Reduce.class, "dot", factors));
      }
    }
  }

  @Test
  void anOutputInTheSameArrayIsWrittenAfterTheInputIsRead() {
    float[] values = floats(1, 2, 4, 8);
    View all = View.of(values);
    Reduce.along(Op.SUM, all.reshape(2, 2), ints(1), all.range(2, 4));
    assertSameBits(floats(1, 2, 3, 12), values);
    Scatter.into(Op.SUM, all, View.of(ints(1, 2, 3, 0)), all);
    assertSameBits(floats(13, 3, 5, 15), values);
    int[] slots = ints(1, 0);
    Scatter.into(Op.SUM, View.of(ints(5, 7)), View.of(slots), View.of(slots));
    assertSameBits(ints(8, 5), slots);
  }

  @Test
  void anIndexOutsideTheViewChangesNothing() {
    for (int bad : ints(-1, 2, Integer.MAX_VALUE, Integer.MIN_VALUE)) {
      View ones = View.of(floats(1, 1));
      float[] whole = new float[2];
      float[] padded = new float[2 + 2 * MARGIN];
      for (View out : List.of(View.of(whole), inside(padded))) {
        assertRefused(
            IndexOutOfBoundsException.class,
            () -> Scatter.into(Op.SUM, ones, View.of(ints(0, bad)), out),
            "index[1] = " + bad);
      }
      assertSameBits(new float[whole.length], whole);
      assertSameBits(new float[padded.length], padded);
    }
  }

  /** Returns an array with other values around these. */
  private static Object padded(Type type, long[] values) {
    long[] margin = Values.ROUGH.draw(new SplittableRandom(1), type, MARGIN);
    LongStream all =
        IntStream.range(0, 3).boxed().flatMapToLong(i -> LongStream.of(i == 1 ? values : margin));
    return Dense.flat(type, all.toArray()).toArray();
  }

  private static View inside(Object padded) {
    View all = Typed.view(padded);
    return all.range(MARGIN, all.size() - MARGIN);
  }
}
