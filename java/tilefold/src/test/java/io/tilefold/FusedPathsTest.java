package io.tilefold;

import static io.tilefold.Fixtures.LONG;
import static io.tilefold.Fixtures.assertSameBits;
import static io.tilefold.Fixtures.ints;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tilefold.oracle.Dense;
import io.tilefold.oracle.Oracle;
import io.tilefold.oracle.TileOrder;
import io.tilefold.oracle.Type;
import io.tilefold.oracle.Typed;
import io.tilefold.oracle.Values;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The recipes that may have loops of their own, on plain arrays, which random ones seldom meet. */
@Tag("once")
class FusedPathsTest {
  private static final List<Integer> LENGTHS =
      List.of(0, 1, 2, 17, 127, 128, 129, 768, 1025, 2048, 16_383, 16_385, 40_000, LONG);

  private final SplittableRandom random = new SplittableRandom(17);

  @ParameterizedTest
  @CsvSource({"FLOAT, ROUGH", "DOUBLE, ROUGH", "FLOAT, ZEROS"})
  void dot(Type type, Values kind) {
    for (int length : LENGTHS) {
      Dense a = draw(kind, type, length);
      Dense b = draw(kind == Values.ZEROS ? Values.ZEROS : Values.FACTORS, type, length);
      Number expected =
          sum(
              Dense.generate(
                  type, length, i -> type.combine(Op.PRODUCT, a.values[i], b.values[i])));
      Object x = a.toArray();
      Object y = b.toArray();
      Configurations.all(
          () -> {
            assertEquals(expected, Typed.call(Reduce.class, "dot", x, y));
            assertEquals(expected, Reduce.whole(Op.SUM, Typed.view(x).times(Typed.view(y))));
          });
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 63, 4097, 5 * LONG})
  void dotOfBytes(int length) {
    byte[] a = new byte[length];
    byte[] b = new byte[length];
    random.nextBytes(a);
    random.nextBytes(b);
    long sum = 0;
    for (int i = 0; i < length; i++) {
      sum += (long) a[i] * b[i];
    }
    long expected = sum;
    Configurations.all(() -> assertEquals(expected, Reduce.dot(a, b)));
  }

  @ParameterizedTest
  @CsvSource({
    "FLOAT, 3, 5",
    "FLOAT, 701, 768",
    "FLOAT, 33, 16500",
    "FLOAT, 20011, 7",
    "DOUBLE, 2063, 131"
  })
  void matrixTimesVector(Type type, int rows, int columns) {
    Dense matrix = draw(Values.ROUGH, type, rows * columns);
    View matrixView = view(matrix).reshape(rows, columns);
    for (int axis : ints(0, 1)) {
      Dense vector = draw(Values.ROUGH, type, axis == 0 ? rows : columns);
      Dense products =
          Dense.generate(
              type,
              rows * columns,
              i ->
                  type.combine(
                      Op.PRODUCT,
                      matrix.values[i],
                      vector.values[axis == 0 ? i / columns : i % columns]));
      Object expected =
          Dense.flat(type, Oracle.along(Op.SUM, products.reshape(rows, columns), axis)).toArray();
      View factor = axis == 0 ? view(vector).reshape(-1, 1) : view(vector);
      Configurations.all(
          () -> {
            Object out = type.newArray(axis == 0 ? columns : rows);
            View product =
                random.nextBoolean() ? matrixView.times(factor) : factor.times(matrixView);
            Reduce.along(Op.SUM, product, ints(axis), Typed.view(out));
            assertSameBits(expected, out);
          });
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE"})
  void maskedSums(Type type) {
    for (int length : LENGTHS) {
      Dense values = draw(Values.ROUGH, type, length);
      boolean[] keep = new boolean[length];
      BitSet bits = new BitSet();
      bits.set(length + 3);
      for (int i = 0; i < length; i++) {
        keep[i] = random.nextBoolean();
        bits.set(i + 3, keep[i]);
        values.values[i] = keep[i] ? values.values[i] : type.fromDouble(Double.NaN);
      }
      Number expected = sum(Dense.generate(type, length, i -> keep[i] ? values.values[i] : 0));
      View x = view(values);
      View bitmap = View.ofBits(bits.toByteArray(), 3, length);
      for (View present : List.of(x.where(View.of(keep)), x.where(bitmap), x.skipNaN())) {
        Configurations.all(() -> assertEquals(expected, Reduce.whole(Op.SUM, present)));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"BYTE, 130, 67", "SHORT, 65, 257", "FLOAT, 1031, 517", "LONG, 3, 100003"})
  void transposingCopy(Type type, int rows, int columns) {
    Dense matrix = draw(Values.ROUGH, type, rows * columns);
    Object expected =
        Dense.generate(type, rows * columns, i -> matrix.values[i % rows * columns + i / rows])
            .toArray();
    View transposed = view(matrix).reshape(rows, columns).transpose();
    Configurations.all(
        () -> {
          Object out = type.newArray(rows * columns);
          transposed.copyTo(Typed.view(out));
          assertSameBits(expected, out);
        });
    View itself = view(matrix);
    itself.reshape(rows, columns).transpose().copyTo(itself);
    Object out = type.newArray(rows * columns);
    itself.copyTo(Typed.view(out));
    assertSameBits(expected, out);
  }

  private Dense draw(Values kind, Type type, int length) {
    return Dense.flat(type, kind.draw(random, type, length));
  }

  private static View view(Dense values) {
    return Typed.view(values.toArray());
  }

  private static Number sum(Dense values) {
    return values.type.box(TileOrder.reduce(Op.SUM, values.type, values.values));
  }
}
