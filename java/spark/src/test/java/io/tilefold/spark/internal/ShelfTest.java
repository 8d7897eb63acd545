package io.tilefold.spark.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.junit.jupiter.api.Test;

class ShelfTest {
  @Test
  void refusesHandlesThatWouldGiveWrongSums() {
    Shelf<Total> shelf =
        new Shelf<>(
            new ScalarAggregate(ExactFunction.EXACT_SUM, Expressions.literal(0.0), 0, 0), 0, 1);
    InternalRow one = new GenericInternalRow(new Object[] {1.0});
    long first = Shelf.addRow(shelf, Shelf.EMPTY, one);
    long second = Shelf.addRow(shelf, first, one);
    assertEquals(2.0, Shelf.result(shelf, second).getDouble(0));

    assertThrows(IllegalStateException.class, () -> Shelf.addRow(shelf, first, one));
    Shelf<Total> copy = SerializationUtils.clone(shelf);
    assertThrows(IllegalStateException.class, () -> Shelf.result(copy, second));
  }
}
