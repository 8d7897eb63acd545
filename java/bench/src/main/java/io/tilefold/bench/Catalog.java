package io.tilefold.bench;

import io.tilefold.bench.Contender.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Every case, in the order of the tables. The classes that end in {@code Cases} add them. */
public final class Catalog {
  /** The cases that the README's chart shows. Each is on a million floats. */
  public static final List<String> HEADLINE =
      List.of(
          "sum, float, 2^20",
          "argMax, 2^20",
          "scan, float, 2^20",
          "filter, 2^20, 50% kept",
          "dot, 2^20",
          "variance, 2^20",
          "softmax, 256 × 4,096",
          "layerNorm, 256 × 4,096");

  /** How the tables begin that {@code ./x compare targets} leaves out. */
  public static final String MORE = "more-";

  private final List<Case<?>> cases = new ArrayList<>();
  private String table = "";

  private Catalog() {}

  public static List<Case<?>> cases() {
    Catalog catalog = new Catalog();
    new ArrayCases(catalog).addAll();
    new LayoutCases(catalog).addAll();
    new TensorCases(catalog).addAll();
    DerivedCases.addTo(catalog);
    StatisticsCases.addTo(catalog);
    GraphCases.addTo(catalog);FunctionCases.addTo(catalog); MatrixCases.addTo(catalog); KeyCases.addTo(catalog); OrderCases.addTo(catalog); WindowCases.addTo(catalog); DeploymentCases.addTo(catalog);
    return catalog.cases;
  }

  static Stream<Contender> contenders() {
    return cases().stream().flatMap(work -> work.contenders().stream());
  }

  /** Returns whether this JVM has the contender's classes. Only {@code compare} fetches ND4J. */
  public static boolean isBuilt(Contender contender) {
    return !contender.title().equals("ND4J") || Catalog.class.getResource("Nd4jPeer.class") != null;
  }

  /** Returns whether a name contains a regular expression, in any case. {@code 2^20} is literal. */
  public static boolean matches(String pattern, String name) {
    String escaped = pattern.replace("2^", "2\\^");
    return Pattern.compile(escaped, Pattern.CASE_INSENSITIVE).matcher(name).find();
  }

  /** Returns how many threads tilefold uses in this JVM, which is how many its peers get. */
  public static int threads() {
    return Integer.getInteger("tilefold.threads", Runtime.getRuntime().availableProcessors());
  }

  /** Starts a table. */
  void table(String id) {
    table = id;
  }

  /** Adds a case. A {@code #} in its name stands for the size. */
  <I> Case<I> add(String name, int size, IntFunction<I> inputs) {
    Case<I> work = new Case<>(table, name.replace("#", count(size)), size, inputs);
    cases.add(work);
    return work;
  }

  /** Adds a case of a trial's call and its loop. */
  Case<Trial> addTrial(String name, int size, IntFunction<Trial> trial) {
    return add(name, size, trial)
        .ours(Trial::ours)
        .prepared(Contender.JAVA_LOOP, Role.LOOP, Trial::compileLoop);
  }

  static String count(int count) {
    return Integer.bitCount(count) == 1 && count >= 1024
        ? "2^" + Integer.numberOfTrailingZeros(count)
        : String.format(Locale.ROOT, "%,d", count);
  }

  static String words(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
