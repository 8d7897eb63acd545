package io.tilefold.bench;

import io.tilefold.bench.Contender.Role;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One row of a table: some inputs, and the contenders that work on them, tilefold first. A call
 * returns its result as a number, an array or a view, so that the tests can compare them.
 *
 * @param <I> the inputs, which are made only in the JVM that measures a contender
 */
public final class Case<I> {
  public static final String VECTOR_MODULE = "--add-modules=jdk.incubator.vector";

  private final String table;
  private final String name;
  private final int size;
  private final IntFunction<I> inputs;
  private final List<String> flags = new ArrayList<>();
  private final List<Contender> contenders = new ArrayList<>();
  private boolean inSweep;
  private @Nullable Map<Integer, I> sharedInputs;

  Case(String table, String name, int size, IntFunction<I> inputs) {
    this.table = table;
    this.name = name;
    this.size = size;
    this.inputs =
        n ->
            sharedInputs == null ? inputs.apply(n) : sharedInputs.computeIfAbsent(n, inputs::apply);
  }

  public String table() {
    return table;
  }

  public String name() {
    return name;
  }

  public List<Contender> contenders() {
    return contenders;
  }

  /** Returns whether this is one of many cases that time the same Java code. */
  public boolean isInSweep() {
    return inSweep;
  }

  Case<I> inSweep() {
    inSweep = true;
    return this;
  }

  /** Returns a call for each caller of each of these contenders. Lone callers share the inputs. */
  List<List<Supplier<Object>>> prepareTogether(List<String> titles) {
    Map<Integer, I> shared = new HashMap<>();
    List<List<Supplier<Object>>> calls = new ArrayList<>();
    for (Contender c : contenders) {
      if (titles.contains(c.title())) {
        sharedInputs = c.callers() == 1 ? shared : null;
        calls.add(Stream.generate(() -> c.prepare().apply(c.size())).limit(c.callers()).toList());
      }
    }
    sharedInputs = null;
    return calls;
  }

  /** Gives JVM options to the contenders that are added after this. */
  Case<I> flags(String... options) {
    flags.addAll(List.of(options));
    return this;
  }

  Case<I> ours(Function<I, Object> call) {
    return also(Contender.TILEFOLD, Role.OURS, call);
  }

  /** As {@link #ours}, for a call that returns nothing and writes to {@code output}. */
  Case<I> ours(Consumer<I> call, Function<I, Object> output) {
    return ours(
        in -> {
          call.accept(in);
          return output.apply(in);
        });
  }

  Case<I> loop(Function<I, Object> call) {
    return also(Contender.JAVA_LOOP, Role.LOOP, call);
  }

  Case<I> also(String title, Role role, Function<I, Object> call) {
    return prepared(title, role, in -> () -> call.apply(in));
  }

  /** Adds a contender that has work to do before the call that is timed. */
  Case<I> prepared(String title, Role role, Function<I, Supplier<Object>> prepare) {
    return add(title, role, size, 1, n -> prepare.apply(inputs.apply(n)), null);
  }

  /** Adds tilefold's call once more, under another setting. */
  Case<I> oursWith(String title, String flag) {
    return add(title, Role.OURS, size, 1, contenders.get(0).prepare(), null, flag);
  }

  /** Adds tilefold's call once more, on inputs of another size. */
  Case<I> oursAt(String title, int otherSize) {
    return add(title, Role.YARDSTICK, otherSize, 1, contenders.get(0).prepare(), null);
  }

  /** Replaces the contenders by tilefold's call from many threads at once, and from one. */
  Case<I> fromCallers(int callers) {
    IntFunction<Supplier<Object>> ours = contenders.get(0).prepare();
    contenders.clear();
    return add(Contender.TILEFOLD, Role.OURS, size, callers, ours, null)
        .add("one caller", Role.OURS, size, 1, ours, null);
  }

  /** Adds a read of as many bytes, on as many threads, for elements of this width. */
  Case<I> plainRead(int width) {
    IntFunction<Supplier<Object>> read = n -> elsewhere("PlainRead", "of", n * width / 4);
    return add("plain read", Role.LIMIT, size, 1, read, null, VECTOR_MODULE);
  }

  Case<I> vectorApi(String method) {
    IntFunction<Supplier<Object>> call = n -> elsewhere("VectorApi", method, inputs.apply(n));
    return add("Vector API", Role.PEER, size, 1, call, null, VECTOR_MODULE);
  }

  Case<I> nd4j(String method) {
    return prepared("ND4J", Role.PEER, in -> elsewhere("Nd4jPeer", method, in));
  }

  Case<I> numpy(String statements) {
    return python("NumPy", statements);
  }

  Case<I> scipy(String statements) {
    return python("SciPy", statements);
  }

  Case<I> torch(String statements) {
    return python("PyTorch", statements);
  }

  Case<I> polars(String statements) { return python("polars", statements); }

/** The statements see the public fields of the inputs as variables. */
  private Case<I> python(String library, String statements) {
    return add(library, Role.PEER, size, 1, n -> () -> inputs.apply(n), statements);
  }

  private Case<I> add(
      String title,
      Role role,
      int n,
      int callers,
      IntFunction<Supplier<Object>> prepare,
      @Nullable String python,
      String... ownFlags) {
    List<String> all = new ArrayList<>(flags);
    all.addAll(List.of(ownFlags));
    contenders.add(new Contender(name, title, role, n, all, callers, prepare, python));
    return this;
  }

  /** Calls into a source set that is compiled after this one. */
  @SuppressWarnings("unchecked") // Each public method there returns a call to time.
  private static Supplier<Object> elsewhere(String type, String method, Object argument) {
    try {
      return (Supplier<Object>)
          Arrays.stream(Class.forName(Case.class.getPackageName() + "." + type).getMethods())
              .filter(candidate -> candidate.getName().equals(method))
              .findAny()
              .orElseThrow()
              .invoke(null, argument);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }
}
