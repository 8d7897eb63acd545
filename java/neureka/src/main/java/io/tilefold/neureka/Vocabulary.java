package io.tilefold.neureka;

import java.lang.reflect.Field;
import java.util.Comparator;
import java.util.List;
import neureka.backend.api.BackendContext;
import neureka.backend.api.Operation;

/**
 * Adds our operations to Neureka's parser, so that only their exact names reach them.
 *
 * <p>A backend has a table of names and a list of operations. For a name that is not in the table,
 * the parser takes the most similar operator of the list, so that {@code sumAll} would turn from
 * {@code sumJs} into our {@code sumAlong}. For an operator that it can't place, it takes the first
 * of the list. So in the list ours come last, and have no operator. In the table they need one: the
 * parser garbles the text around a name that differs from its operator.
 */
final class Vocabulary {
  private Vocabulary() {}

  static void addTo(BackendContext backend) {
    if (TensorOperation.NAMED.stream().allMatch(backend::hasOperation)) {
      // After a reset. Sorting the list again would fail whoever is iterating over it.
      return;
    }
    for (TensorOperation operation : TensorOperation.NAMED) {
      if (!backend.hasOperation(operation)) {
        backend.addOperation(operation);
      }
    }
    List<Operation> list = listOf(backend);
    list.replaceAll(
        o -> o instanceof TensorOperation ? ((TensorOperation) o).withoutOperator() : o);
    list.sort(Comparator.comparing(o -> o instanceof TensorOperation));
  }

  /** Neureka's public methods always put the same object into the table and the list. */
  @SuppressWarnings("unchecked") // That is the field's declared type.
  private static List<Operation> listOf(BackendContext backend) {
    try {
      Field list = BackendContext.class.getDeclaredField("_operations");
      list.setAccessible(true);
      return (List<Operation>) list.get(backend);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("tilefold doesn't support this version of Neureka", e);
    }
  }
}
