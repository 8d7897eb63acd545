package io.tilefold.examples;

import java.time.LocalDate;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Generated columns of TPC-H's table of line items. */
final class LineItems {
  /** A {@link #flag} is an index into these: accepted, not yet received, or returned. */
  static final String FLAGS = "ANR";

  /** A {@link #status} is an index into these: fulfilled or open. */
  static final String STATUSES = "FO";

  private static final int TODAY = day(1995, 6, 17);

  final int[] shipped;
  final int[] quantity;
  final double[] discount;
  final double[] price;
  final double[] tax;
  final byte[] flag;
  final byte[] status;

  LineItems(int rows) {
    SplittableRandom random = new SplittableRandom(6);
    shipped = random.ints(rows, day(1992, 1, 2), day(1998, 12, 2)).toArray();
    quantity = random.ints(rows, 1, 51).toArray();
    discount = random.ints(rows, 0, 11).mapToDouble(percent -> percent / 100.0).toArray();
    price =
        Arrays.stream(quantity)
            .mapToDouble(n -> n * random.nextInt(90_000, 210_000) / 100.0)
            .toArray();
    tax = random.ints(rows, 0, 9).mapToDouble(percent -> percent / 100.0).toArray();
    flag = new byte[rows];
    status = new byte[rows];
    for (int i = 0; i < rows; i++) {
      boolean isReceived = shipped[i] + random.nextInt(1, 31) <= TODAY;
      flag[i] = (byte) (isReceived ? 2 * random.nextInt(2) : 1);
      status[i] = (byte) (shipped[i] > TODAY ? 1 : 0);
    }
  }

  static int day(int year, int month, int day) {
    return (int) LocalDate.of(year, month, day).toEpochDay();
  }
}
