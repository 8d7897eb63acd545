package io.tilefold.bench.compare;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Numbers and tables as the report shows them. */
final class Format {
  /** Stands for a measurement that could not be taken. */
  static final String MISSING = "missing";

  private Format() {}

  static String time(double nanos) {
    double magnitude = Math.abs(nanos);
    if (magnitude < 999.5) {
      return digits(nanos) + " ns";
    }
    return magnitude < 999_500 ? digits(nanos / 1e3) + " µs" : digits(nanos / 1e6) + " ms";
  }

  static String ratio(double ratio) {
    return digits(ratio) + "×";
  }

  /** Returns a Markdown table, padded so that it also reads well in a terminal. */
  static String table(List<String> header, List<List<String>> rows) {
    List<List<String>> lines = new ArrayList<>(rows);
    lines.add(0, header);
    lines.add(1, Collections.nCopies(header.size(), "---"));
    int[] widths = new int[header.size()];
    Arrays.setAll(widths, i -> lines.stream().mapToInt(l -> l.get(i).length()).max().orElse(0));

    StringBuilder table = new StringBuilder();
    for (List<String> line : lines) {
      for (int i = 0; i < widths.length; i++) {
        table.append("| ").append(line.get(i));
        table.append(" ".repeat(widths[i] - line.get(i).length() + 1));
      }
      table.append("|\n");
    }
    return table.toString();
  }

  private static String digits(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }
}
