package io.tilefold.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * The limit for a reduction: reading as many bytes with vector loads, on as many threads. Each
 * thread has a fixed share and spins between calls, so a call waits for no thread to wake.
 */
public final class PlainRead {
  private static final VectorSpecies<Integer> SPECIES = IntVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length();

  /** A thread reads fewer ints than this sooner than it could hand them to another. */
  private static final int SMALLEST_SHARE = 1 << 14;

  /** After this a helper sleeps, and leaves its core to the next contender. */
  private static final long LONGEST_SPIN_NANOS = 1_000_000;

  private final List<Helper> helpers = new ArrayList<>();
  private final int[] values;
  private final int share;

  private PlainRead(int ints) {
    values = Inputs.ints(ints);
    int[] small = Inputs.ints(9 * LANES + 1);
    VectorWarmup.run(() -> sum(small, 0, small.length));

    int threads = Math.max(1, Math.min(Catalog.threads(), values.length / SMALLEST_SHARE));
    share = values.length / threads;
    for (int i = 0; i < threads - 1; i++) {
      Helper helper = new Helper(i * share);
      helpers.add(helper);
      helper.start();
    }
  }

  /** Returns a call that reads that many ints. */
  public static Supplier<Object> of(int ints) {
    return new PlainRead(ints)::read;
  }

  private int read() {
    for (Helper helper : helpers) {
      helper.busy = true;
      LockSupport.unpark(helper);
    }
    int sum = sum(values, helpers.size() * share, values.length);
    for (Helper helper : helpers) {
      for (int spins = 1; helper.busy; spins++) {
        spin(spins);
      }
      sum += helper.sum;
    }
    return sum;
  }

  /** Two threads that share a core for the moment would else spin away whole time slices. */
  @SuppressWarnings("ThreadPriorityCheck")
  private static void spin(int spins) {
    if (spins % 256 == 0) {
      Thread.yield();
    } else {
      Thread.onSpinWait();
    }
  }

  private static int sum(int[] in, int from, int to) {
    IntVector a = IntVector.zero(SPECIES);
    IntVector b = a;
    IntVector c = a;
    IntVector d = a;
    int i = from;
    for (; i <= to - 4 * LANES; i += 4 * LANES) {
      a = a.add(IntVector.fromArray(SPECIES, in, i));
      b = b.add(IntVector.fromArray(SPECIES, in, i + LANES));
      c = c.add(IntVector.fromArray(SPECIES, in, i + 2 * LANES));
      d = d.add(IntVector.fromArray(SPECIES, in, i + 3 * LANES));
    }
    int sum = a.add(b).add(c.add(d)).reduceLanes(VectorOperators.ADD);
    for (; i < to; i++) {
      sum += in[i];
    }
    return sum;
  }

  private final class Helper extends Thread {
    private final int from;
    volatile boolean busy;
    int sum;

    Helper(int from) {
      this.from = from;
      setDaemon(true);
    }

    @Override
    public void run() {
      long idleSince = System.nanoTime();
      for (int spins = 1; ; spins++) {
        if (busy) {
          sum = sum(values, from, from + share);
          busy = false;
          idleSince = System.nanoTime();
        } else if (System.nanoTime() - idleSince > LONGEST_SPIN_NANOS) {
          LockSupport.park();
        }
        spin(spins);
      }
    }
  }
}
