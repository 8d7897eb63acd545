package io.tilefold.bridge;

/** The instructions of a {@link Description}, in the order of their numbers. */
public enum Step {
  LOAD("of"),
  PLUS("plus"),
  MINUS("minus"),
  TIMES("times"),
  DIVIDED_BY("dividedBy"),
  ABS("abs"),
  AS("as"),
  BETWEEN("between"),
  ROWS("rows"),
  WHERE("where"),
  SKIP_NAN("skipNaN");

  /** The method of {@code View} that takes the step. */
  final String method;

  Step(String method) {
    this.method = method;
  }

  @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
  int tag() {
    return ordinal();
  }
}
