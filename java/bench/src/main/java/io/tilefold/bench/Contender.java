package io.tilefold.bench;

import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One way to do a case's work, which is one figure of a table.
 *
 * @param flags options for the JVM that measures it
 * @param callers how many threads call at once, each on inputs of its own
 * @param prepare makes the inputs for a size, and returns the call to time. For a Python peer, that
 *     call only returns the inputs
 * @param python a peer's statements, of which the last is timed
 */
public record Contender(
    String work,
    String title,
    Role role,
    int size,
    List<String> flags,
    int callers,
    IntFunction<Supplier<Object>> prepare,
    @Nullable String python) {
  public static final String TILEFOLD = "tilefold";
  public static final String JAVA_LOOP = "Java loop";
  public static final String PLAIN_SUM = "our plain sum";
  public static final String ONE_SHOT = "`Scatter.sum`";
  public static final String PLAN_BUILD = "building the plan";

  /** Whose code runs, and whether it computes the case's result. */
  public enum Role {
    OURS,
    /** What a Java programmer would write. */
    LOOP,
    /** Another library. */
    PEER,
    /** Other work of tilefold's, to measure against. */
    YARDSTICK,
    /** Only moves as much memory. */
    LIMIT;

    public boolean runsTilefold() {
      return this == OURS || this == YARDSTICK;
    }

    public boolean givesTheResult() {
      return this == OURS || this == LOOP || this == PEER;
    }
  }

  public String id() {
    return work + ": " + title;
  }
}
