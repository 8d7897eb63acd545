package io.tilefold.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Another JVM, in which some contenders of a case take short turns on the same inputs. That is
 * several times as quick as JMH, and drift meets all sides alike. The price is that the JIT inlines
 * no contender into the timing loop, which adds some nanoseconds to every call.
 */
public final class QuickTimer implements AutoCloseable {
  private static final int TURNS = 12;
  private static final int FEWEST_TURNS = 5;

  @SuppressWarnings("UnusedVariable")
  private static volatile @Nullable Object sink;

  private final Process process;

  /** Starts a JVM with this one's options and class path, and then these options. */
  public QuickTimer(List<String> flags) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("-Xmx4g");
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(flags);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), getClass().getName()));
    process = new ProcessBuilder(command).redirectErrorStream(true).start();
  }

  /** Returns the nanoseconds of one call of each, from turns of this many microseconds. */
  public double[] time(List<Contender> group, long micros) throws IOException {
    String titles = group.stream().map(Contender::title).collect(Collectors.joining("\t"));
    String work = group.get(0).work();
    process.getOutputStream().write((micros + "\t" + work + "\t" + titles + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
    // The JVM's logs and errors go to the same stream.
    String line;
    while ((line = process.inputReader(UTF_8).readLine()) != null) {
      if (line.startsWith(work + "\t")) {
        return Arrays.stream(line.split("\t")).skip(1).mapToDouble(Double::parseDouble).toArray();
      }
      if (!line.startsWith("WARNING: Using incubator modules")) {
        System.err.println(line);
      }
    }
    throw new EOFException("the JVM ended while it timed " + work);
  }

  @Override
  public void close() {
    // Freeing a large heap would slow the next case.
    process.destroyForcibly().onExit().join();
  }

  /** Answers the requests of {@link #time}. */
  public static void main(String[] args)
      throws IOException, ExecutionException, InterruptedException {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream answers = new PrintStream(System.out, true, UTF_8);
    List<Case<?>> cases = Catalog.cases();
    String request;
    while ((request = requests.readLine()) != null) {
      List<String> words = List.of(request.split("\t"));
      String name = words.get(1);
      Case<?> work = cases.stream().filter(c -> c.name().equals(name)).findAny().orElseThrow();
      List<Side> sides =
          work.prepareTogether(words.subList(2, words.size())).stream().map(Side::new).toList();
      long nanos = 1000 * Long.parseLong(words.get(0));
      for (int turn = 0; turn < TURNS; turn++) {
        for (Side side : sides) {
          side.takeTurn(nanos);
        }
      }
      Stream<String> times = sides.stream().map(side -> "\t" + side.median());
      answers.println(name + times.collect(Collectors.joining()));
    }
  }

  /** One contender: a call for each of its callers, and the time of a call in each turn so far. */
  private static final class Side {
    private final List<Supplier<Object>> calls;
    private final List<Double> times = new ArrayList<>();
    private long spent;

    Side(List<Supplier<Object>> calls) {
      this.calls = calls;
    }

    /** Calls that outlast a turn get fewer turns. */
    void takeTurn(long nanos) throws ExecutionException, InterruptedException {
      if (spent > 2 * TURNS * nanos && times.size() >= FEWEST_TURNS) {
        return;
      }
      long start = System.nanoTime();
      long end = start + nanos;
      long count = calls.size() == 1 ? repeat(calls.get(0), end) : repeatAll(end);
      long elapsed = System.nanoTime() - start;
      spent += elapsed;
      times.add((double) elapsed / count);
    }

    /** The earlier turns are the warm-up. */
    double median() {
      List<Double> late = times.stream().skip(times.size() * 5L / 12).sorted().toList();
      return late.get(late.size() / 2);
    }

    private long repeatAll(long end) throws ExecutionException, InterruptedException {
      ExecutorService callers = Executors.newFixedThreadPool(calls.size());
      try {
        long count = 0;
        for (Future<Long> counted :
            callers.invokeAll(
                calls.stream().<Callable<Long>>map(call -> () -> repeat(call, end)).toList())) {
          count += counted.get();
        }
        return count;
      } finally {
        callers.shutdown();
      }
    }

    private static long repeat(Supplier<Object> call, long end) {
      // Results that escape keep the JIT from dropping a call.
      Object[] results = new Object[4];
      sink = results;
      long count = 0;
      do {
        // Batches grow, so that reading the clock adds nothing to a short call.
        int batch = (int) Math.min(1 + count / 8, 1000);
        for (int i = 0; i < batch; i++) {
          results[i & 3] = call.get();
        }
        count += batch;
      } while (System.nanoTime() - end < 0);
      return count;
    }
  }
}
