package io.tilefold.bench.compare;

import io.tilefold.bench.Catalog;
import io.tilefold.bench.Contender;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The nanoseconds of one call of each contender. */
final class Results {
  private final Map<String, Double> byKey = new TreeMap<>();

  /** Reads what {@link #write} wrote. A file that does not exist holds no results. */
  static Results read(Path file) throws IOException {
    Results results = new Results();
    if (Files.exists(file)) {
      for (String line : Files.readAllLines(file)) {
        String[] fields = line.split("\t", 2);
        results.byKey.put(fields[1], Double.valueOf(fields[0]));
      }
    }
    return results;
  }

  void write(Path file) throws IOException {
    Files.write(
        file, byKey.entrySet().stream().map(e -> e.getValue() + "\t" + e.getKey()).toList());
  }

  void put(Contender contender, double nanos) {
    byKey.put(key(contender), nanos);
  }

  Optional<Double> get(Contender contender) {
    return Optional.ofNullable(byKey.get(key(contender)));
  }

  /** A figure that was taken under other settings is not reused. */
  private static String key(Contender contender) {
    String settings =
        contender.role().runsTilefold() ? Machine.library() : Catalog.threads() + " threads";
    return contender.id() + "\t" + settings;
  }
}
