package io.tilefold.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;

/** One Python process that runs peers.py, which describes the requests. */
public final class Python implements AutoCloseable {
  private final Process process;

  public Python(String executable) throws IOException {
    try (InputStream in = Objects.requireNonNull(Python.class.getResourceAsStream("peers.py"))) {
      // With -I, no file in the working folder can stand in for a library.
      process =
          new ProcessBuilder(executable, "-I", "-c", new String(in.readAllBytes(), UTF_8))
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
    }
  }

  /** Returns the version of a library, or nothing where it isn't installed. */
  public String version(String library) throws IOException {
    return ask("version\t" + library);
  }

  /** Returns the median nanoseconds of one call. */
  public double time(Contender peer, int warmupMillis, int millis, int iterations)
      throws IOException {
    load(peer, peer.size());
    return Double.parseDouble(ask("time\t" + warmupMillis + "\t" + millis + "\t" + iterations));
  }

  double[] result(Contender peer, int size) throws IOException {
    load(peer, size);
    return Arrays.stream(ask("result").split(" ")).mapToDouble(Double::parseDouble).toArray();
  }

  private void load(Contender peer, int size) throws IOException {
    Object inputs = peer.prepare().apply(size).get();
    for (Field field : inputs.getClass().getFields()) {
      try {
        Object value = field.get(inputs);
        if (value instanceof Integer) {
          send("int\t" + field.getName() + "\t" + value);
        } else {
          String type = field.getType().getComponentType().getName();
          send("array\t" + field.getName() + "\t" + type + "\t" + Array.getLength(value));
          process.getOutputStream().write(bigEndianBytes(value));
        }
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
    }
    send("peer\t" + peer.title() + "\t" + Catalog.threads() + "\t" + peer.python());
  }

  private static byte[] bigEndianBytes(Object array) {
    int length = Array.getLength(array);
    ByteBuffer bytes = ByteBuffer.allocate(length * (array instanceof boolean[] ? 1 : array instanceof double[] ? 8 : 4));
    if (array instanceof float[] floats) {
      bytes.asFloatBuffer().put(floats);
    } else if (array instanceof double[] doubles) { bytes.asDoubleBuffer().put(doubles); } else if (array instanceof int[] ints) {
      bytes.asIntBuffer().put(ints);
    } else {
      for (boolean flag : (boolean[]) array) {
        bytes.put((byte) (flag ? 1 : 0));
      }
    }
    return bytes.array();
  }

  private void send(String request) throws IOException {
    process.getOutputStream().write((request + "\n").getBytes(UTF_8));
  }

  private String ask(String request) throws IOException {
    send(request);
    process.getOutputStream().flush();
    String answer = process.inputReader(UTF_8).readLine();
    if (answer == null) {
      throw new EOFException("Python ended at: " + request);
    }
    return answer;
  }

  @Override
  public void close() {
    process.destroy();
  }
}
