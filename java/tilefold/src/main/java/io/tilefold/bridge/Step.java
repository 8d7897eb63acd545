package io.tilefold.bridge;

/** The steps of derived views, in the order of the table in {@code steps.rs}. */
public enum Step {
  PLUS("plus", Rule.ARITHMETIC),
  MINUS("minus", Rule.ARITHMETIC),
  TIMES("times", Rule.ARITHMETIC),
  DIVIDED_BY("dividedBy", Rule.FLOATING),
  MIN("min", Rule.ARITHMETIC),
  MAX("max", Rule.ARITHMETIC),
  OR_ELSE("orElse", Rule.KEEPS_TYPE),
  LESS_THAN("lessThan", Rule.TEST),
  AT_MOST("atMost", Rule.TEST),
  GREATER_THAN("greaterThan", Rule.TEST),
  AT_LEAST("atLeast", Rule.TEST),
  EQUAL_TO("equalTo", Rule.TEST),
  NOT_EQUAL_TO("notEqualTo", Rule.TEST),
  AND("and", Rule.LOGIC),
  OR("or", Rule.LOGIC),
  WHERE("where", Rule.KEEPS_TYPE),
  TAKE("take", Rule.KEEPS_TYPE),
  RANGE("range", Rule.KEEPS_TYPE),
  PERMUTE("permute", Rule.KEEPS_TYPE),
  RESHAPE("reshape", Rule.KEEPS_TYPE),
  AS("as", Rule.KEEPS_TYPE),
  BETWEEN("between", Rule.TEST),
  SKIP_NAN("skipNaN", Rule.KEEPS_TYPE),
  PRESENT("present", Rule.TEST),
  NOT("not", Rule.LOGIC),
  NEGATE("negate", Rule.ARITHMETIC),
  ABS("abs", Rule.KEEPS_TYPE),
  FLOOR("floor", Rule.KEEPS_TYPE),
  CEIL("ceil", Rule.KEEPS_TYPE),
  RINT("rint", Rule.KEEPS_TYPE),
  SQRT("sqrt", Rule.FLOATING),
  EXP("exp", Rule.FLOATING),
  LOG("log", Rule.FLOATING),
  TANH("tanh", Rule.FLOATING),
  SIGMOID("sigmoid", Rule.FLOATING),
  ERF("erf", Rule.FLOATING),
  GELU("gelu", Rule.FLOATING);

  /** How the type of a step's result follows from the one that its operands meet in. */
  enum Rule {
    KEEPS_TYPE,
    /** Masks give bytes. */
    ARITHMETIC,
    /** It takes only floats and doubles. */
    FLOATING,
    /** It gives a mask. */
    TEST,
    /** It takes only masks. */
    LOGIC
  }

  /** The method of {@code View} that takes the step. */
  final String method;

  final Rule rule;

  Step(String method, Rule rule) {
    this.method = method;
    this.rule = rule;
  }

  @SuppressWarnings("EnumOrdinal") // Both sides of the bridge ship in one jar.
  int tag() {
    return ordinal();
  }
}
