package io.tilefold;

import static io.tilefold.Fixtures.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Views that share an array with each other, or with another thread. */
class SharedMemoryTest {
  private static final int CALLS = 5000;
  private static final int SLOTS = 1024;
  private static final View ONE = View.of(new int[] {1});

  @Test
  void scatterLeavesTheSlotsThatItDoesNotHitToOtherThreads() {
    countOnTwoThreads((out, slot) -> Scatter.into(Op.SUM, ONE, View.of(new int[] {slot}), out));
  }

  @Test
  void compactionLeavesTheRestOfItsOutputToOtherThreads() {
    countOnTwoThreads(
        (out, slot) -> {
          View own = out.range(slot, slot + 1);
          View next = View.of(new int[] {Reduce.whole(Op.SUM, own).intValue() + 1});
          Compact.filter(next, View.of(new boolean[] {true}), out.range(slot, SLOTS));
        });
  }

  @Test
  void aScanLeavesTheRestOfItsArrayToOtherThreads() {
    Configurations.inEachAccessMode(
        () -> {
          int[] array = new int[2 * SLOTS];
          View half = View.of(array).range(0, SLOTS);
          CompletableFuture<Void> scans =
              CompletableFuture.runAsync(
                  () -> repeat(() -> Scan.along(Op.SUM, Scan.Mode.INCLUSIVE, half, 0, half)));
          VarHandle elements = MethodHandles.arrayElementVarHandle(int[].class);
          for (int writes = 0; !scans.isDone(); writes++) {
            assertEquals(writes, (int) elements.getAndAdd(array, SLOTS, 1));
          }
          scans.join();
        });
  }

  @Test
  void aDerivedViewMayReadItsOwnOutput() {
    int n = 5 * SLOTS;
    View backwards = View.of(IntStream.range(0, n).map(i -> n - 1 - i).toArray());
    Configurations.inEachAccessMode(
        () -> {
          int[] array = IntStream.range(0, n).toArray();
          View all = View.of(array);
          all.rows(backwards).plus(all.times(3)).copyTo(all);
          assertArrayEquals(IntStream.range(0, n).map(i -> n - 1 + 2 * i).toArray(), array);
        });
  }

  @Test
  void aFewRowsOfATableMayBeScatteredIntoIt() {
    View from = View.of(new int[] {0, 1, 2, 3}).plus(View.of(new byte[] {1}));
    View to = View.of(new int[] {2, 3, 4, 1});
    View allButLast = from.where(from.between(1, 3));
    Configurations.inEachAccessMode(
        () -> {
          for (IntBuffer memory :
              List.of(
                  IntBuffer.allocate(SLOTS), ByteBuffer.allocateDirect(4 * SLOTS).asIntBuffer())) {
            View table = View.of(memory.put(0, new int[] {0, 1, 10, 100, 1000}));
            Scatter.into(Op.SUM, table.rows(from).times(2), to, table);
            assertEquals(IntBuffer.wrap(new int[] {0, 2001, 12, 120, 1200}), memory.slice(0, 5));
            Scatter.reduce(Op.MAX, table.rows(allButLast), to, table);
            assertEquals(IntBuffer.wrap(new int[] {0, 2001, 2001, 12, 120}), memory.slice(0, 5));
            assertRefused(
                IndexOutOfBoundsException.class,
                () -> table.rows(from.minus(2)).copyTo(table.range(0, 4)),
                "= -1");
          }
        });
  }

  /** Two threads each {@code increment} a slot of their own, in each kind of output. */
  private static void countOnTwoThreads(BiConsumer<View, Integer> increment) {
    Configurations.inEachAccessMode(
        () -> {
          IntBuffer opaque = ByteBuffer.allocate(4 * SLOTS).asIntBuffer();
          View strided = View.of(new int[2 * SLOTS]).strided(0, new int[] {SLOTS}, new int[] {2});
          for (View out : List.of(View.of(new int[SLOTS]), strided, View.of(opaque))) {
            CompletableFuture<Void> other =
                CompletableFuture.runAsync(() -> repeat(() -> increment.accept(out, SLOTS - 1)));
            repeat(() -> increment.accept(out, 0));
            other.join();
            assertEquals(2 * CALLS, Reduce.whole(Op.SUM, out));
          }
        });
  }

  private static void repeat(Runnable call) {
    for (int i = 0; i < CALLS; i++) {
      call.run();
    }
  }

  @Test
  void sparseViewsOfOneMatrixAreReadRight() {
    int[] matrix = IntStream.range(0, 100 * 300).toArray();
    // Rows 99 down to 0, each twice, and of each row the columns 7 down to 5.
    View sparse =
        View.of(matrix).strided(99 * 300 + 7, new int[] {100, 2, 3}, new int[] {-300, 0, -1});
    int[] expected = IntStream.range(0, 600).map(i -> (99 - i / 6) * 300 + 7 - i % 3).toArray();
    Configurations.inEachAccessMode(
        () -> {
          int[] out = new int[600];
          Compact.interleave(new View[] {sparse}, View.of(out));
          assertArrayEquals(expected, out);
        });
  }

  @Test
  void oneColumnIsScannedIntoAnother() {
    Configurations.inEachAccessMode(
        () -> {
          int[] matrix = new int[50 * 64];
          IntStream.range(0, 50).forEach(row -> matrix[64 * row] = 2);
          int[] shape = {50};
          int[] strides = {64};
          View all = View.of(matrix);
          Scan.along(
              Op.SUM,
              Scan.Mode.INCLUSIVE,
              all.strided(0, shape, strides),
              0,
              all.strided(1, shape, strides));
          IntStream.range(0, 50).forEach(row -> assertEquals(2 * row + 2, matrix[64 * row + 1]));
        });
  }

  @Test
  void rowsOfEventsMayShareTheirEdges() {
    Configurations.inEachAccessMode(
        () -> {
          float[] out = new float[2];
          Scatter.events(
              new boolean[] {true, false, true},
              new int[] {0, 2, 0, 2},
              new int[] {1, 1},
              new float[] {1, 2},
              out);
          assertArrayEquals(new float[] {0, 6}, out);
        });
  }
}
