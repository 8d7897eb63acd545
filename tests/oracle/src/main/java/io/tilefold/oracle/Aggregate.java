package io.tilefold.oracle;

import io.tilefold.Op;
import io.tilefold.Stat;
import java.util.List;

/** What a fold by key or a window can give. */
enum Aggregate {
  SUM,
  MEAN,
  MIN,
  MAX,
  COUNT,
  VARIANCE,
  SAMPLE_VARIANCE,
  DEVIATION,
  SAMPLE_DEVIATION;

  static final List<Aggregate> STATS = List.of(values()).subList(4, 9);

  static Aggregate of(Op op) {
    return op == Op.PRODUCT ? SUM : valueOf(op.name());
  }

  boolean isExtreme() {
    return this == MIN || this == MAX;
  }

  boolean isSpread() {
    return compareTo(COUNT) > 0;
  }

  Op op() {
    return Op.valueOf(name());
  }

  /** Returns the {@link Op} or {@link Stat} of this name. */
  Object argument() {
    return STATS.contains(this) ? Stat.valueOf(name()) : op();
  }

  Type outputType(Operands operands, Masked in) {
    return this == COUNT
        ? Draw.indexType(operands.random())
        : operands.outputType(isSpread() ? Op.MEAN : op(), in);
  }

  /** Returns the minimum or maximum of no values. */
  long ofNothing(Type input, Type output) {
    if (output.isFloating()) {
      return output.fromDouble(Double.NaN);
    }
    return input == Type.BOOLEAN ? (this == MIN ? 1 : 0) : output.identity(op());
  }
}
