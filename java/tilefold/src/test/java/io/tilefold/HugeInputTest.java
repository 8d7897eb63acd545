package io.tilefold;

import static io.tilefold.Fixtures.floats;
import static io.tilefold.Fixtures.ints;
import static io.tilefold.Fixtures.longs;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Sizes at which a 32-bit count of bytes or elements would overflow. */
@Tag("once")
class HugeInputTest {
  @Test
  @Tag("slow")
  void arrayOfMoreThan2To31Bytes() {
    int n = (1 << 28) + 1000;
    double[] a = new double[n];
    a[0] = 1;
    a[1 << 27] = 2;
    a[n - 2] = 8;
    a[n - 1] = 4;
    Configurations.inEachAccessMode(
        () -> {
          assertEquals(15, Reduce.sum(a));
          assertEquals(12, Reduce.sum(a, n - 500, n));
          assertEquals(8.0, Reduce.whole(Op.MAX, View.of(a).range(n - 500, n)));
        });
    assertEquals(n - 2, Reduce.argMax(a));
    assertEquals(15, Scan.inclusive(a, a));
    assertArrayEquals(
        new double[] {1, 3, 11, 15}, new double[] {a[1], a[n - 3], a[n - 2], a[n - 1]});
  }

  @Test
  void viewOfMoreThan2To32Elements() {
    byte[] row = new byte[1 << 16];
    row[77] = 1;
    long rows = (1 << 16) + 3;
    View broadcast = View.of(row).strided(0, longs(rows, row.length), longs(0, 1));
    int[] total = new int[1];
    Reduce.along(Op.SUM, broadcast, ints(0, 1), View.of(total));
    assertEquals(rows, total[0]);
  }

  @Test
  void sumThroughAllFiveLevels() {
    // Every partial sum is exact but the last, which adds 33 to 2^28.
    long n = (1L << 28) + 33;
    View ones = View.of(floats(1)).strided(0, longs(n), longs(0));
    assertEquals(0x1p28f + 32, Reduce.whole(Op.SUM, ones));
  }
}
