package io.tilefold.examples.gpt;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.google.gson.Gson;
import io.tilefold.Gpu;
import io.tilefold.View;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs a small model of random weights, beside the textbook's loops in doubles. */
@Tag("once")
class GptTest {
  private static final int WIDTH = 12;
  private static final int HEADS = 3;
  private static final int VOCABULARY = 50_257;

  private final Map<String, double[]> weights = new HashMap<>();
  private final Map<String, Object> header = new HashMap<>();
  private final ByteBuffer data = ByteBuffer.allocate(3 << 20).order(LITTLE_ENDIAN);
  private final Random random = new Random(1);
  @TempDir Path folder;

  @BeforeEach
  void writeModel() throws IOException {
    add("wte.weight", VOCABULARY, WIDTH);
    add("wpe.weight", 40, WIDTH);
    addPair("ln_f", WIDTH);
    for (String layer : List.of("h.0.", "h.1.")) {
      addPair(layer + "ln_1", WIDTH);
      addPair(layer + "ln_2", WIDTH);
      addPair(layer + "attn.c_attn", WIDTH, 3 * WIDTH);
      addPair(layer + "attn.c_proj", WIDTH, WIDTH);
      addPair(layer + "mlp.c_fc", WIDTH, 4 * WIDTH);
      addPair(layer + "mlp.c_proj", 4 * WIDTH, WIDTH);
    }
    byte[] text = new Gson().toJson(header).getBytes(UTF_8);
    ByteBuffer file = ByteBuffer.allocate(8 + text.length + data.position()).order(LITTLE_ENDIAN);
    file.putLong(text.length).put(text).put(data.flip());
    Files.write(folder.resolve("model.safetensors"), file.array());
    Object config =
        Map.of("n_embd", WIDTH, "n_head", HEADS, "n_layer", 2, "layer_norm_epsilon", 1e-5);
    Files.writeString(folder.resolve("config.json"), new Gson().toJson(config));
  }

  @Test
  void picksTheTokensOfPlainLoops() throws IOException {
    int[] found = run(folder, "Hello world").tokens().toArray();
    List<List<double[]>> caches = List.of(new ArrayList<>(), new ArrayList<>());
    logits(15_496, caches);
    double[] logits = logits(995, caches);
    int[] expected = new int[Gpt.NEW_TOKENS];
    for (int i = 0; i < expected.length; i++) {
      for (int token = 0; token < VOCABULARY; token++) {
        expected[i] = logits[token] > logits[expected[i]] ? token : expected[i];
      }
      logits = logits(expected[i], caches);
    }
    assertArrayEquals(expected, found);
    assertTrue(Arrays.stream(found).distinct().count() > 3, Arrays.toString(found));
  }

  @Test
  void theLogitsHaveTheSameBitsOnEveryMachine() throws IOException {
    assertEquals(8_055_369_995_215_873_081L, run(folder, "Hello world").hash());
  }

  @Test
  void hasTheSameLogitsOnAGpu() throws IOException {
    assumeFalse(Gpu.devices().isEmpty(), "there is no OpenCL device");
    try (Gpu gpu = Gpu.open()) {
      long found = run(folder, "Hello world", view -> gpu.upload(view).view()).hash();
      assertEquals(run(folder, "Hello world").hash(), found);
    }
  }

  @Test
  void saysWhatIsWrong() throws IOException {
    assertRefused(folder.resolve("missing"), "Hello", "hf download distilbert/distilgpt2");
    assertRefused(folder, "", "0 tokens, but must have 1 to 8");
    assertRefused(folder, "1 2 3 4 5 6 7 8 9", "9 tokens");
    Path other = Files.createDirectory(folder.resolve("other"));
    Files.writeString(other.resolve("config.json"), "{}");
    Files.writeString(other.resolve("model.safetensors"), "Entry not found");
    assertRefused(other, "Hello", "no safetensors file");
  }

  private static Gpt.Continuation run(Path model, String prompt) throws IOException {
    return run(model, prompt, view -> view);
  }

  private static Gpt.Continuation run(Path model, String prompt, UnaryOperator<View> place)
      throws IOException {
    PrintStream out = new PrintStream(OutputStream.nullOutputStream(), true, UTF_8);
    return Gpt.run(model, prompt, place, out);
  }

  private static void assertRefused(Path model, String prompt, String fragment) {
    Exception thrown = assertThrows(IllegalArgumentException.class, () -> run(model, prompt));
    assertTrue(String.valueOf(thrown.getMessage()).contains(fragment), thrown.getMessage());
  }

  private void addPair(String name, int... shape) {
    add(name + ".weight", shape);
    add(name + ".bias", shape[shape.length - 1]);
  }

  private void add(String name, int... shape) {
    int size = Arrays.stream(shape).reduce(1, Math::multiplyExact);
    double spread = name.endsWith("bias") ? 0.1 : 1;
    weights.put(name, vector(size, i -> (float) (spread * random.nextGaussian())));
    int start = data.position();
    Arrays.stream(weight(name)).forEach(value -> data.putFloat((float) value));
    int[] ends = {start, data.position()};
    header.put("transformer." + name, Map.of("dtype", "F32", "shape", shape, "data_offsets", ends));
  }

  private double[] weight(String name) {
    return Objects.requireNonNull(weights.get(name));
  }

  private double[] logits(int token, List<List<double[]>> caches) {
    double[] words = weight("wte.weight");
    int place = caches.get(0).size() * WIDTH;
    double[] x = vector(WIDTH, i -> words[token * WIDTH + i] + weight("wpe.weight")[place + i]);
    for (int index = 0; index < caches.size(); index++) {
      String layer = "h." + index + ".";
      caches.get(index).add(linear(layer + "attn.c_attn", norm(layer + "ln_1", x)));
      double[] attended = linear(layer + "attn.c_proj", attend(caches.get(index)));
      Arrays.setAll(x, i -> x[i] + attended[i]);
      double[] hidden = linear(layer + "mlp.c_fc", norm(layer + "ln_2", x));
      Arrays.setAll(hidden, i -> gelu(hidden[i]));
      double[] change = linear(layer + "mlp.c_proj", hidden);
      Arrays.setAll(x, i -> x[i] + change[i]);
    }
    double[] last = norm("ln_f", x);
    return vector(VOCABULARY, word -> sum(WIDTH, i -> words[word * WIDTH + i] * last[i]));
  }

  /** Each entry of the cache has a token's query, key and value. */
  private static double[] attend(List<double[]> cache) {
    int size = WIDTH / HEADS;
    int count = cache.size();
    double[] query = cache.get(count - 1);
    return vector(
        WIDTH,
        i -> {
          int head = i / size * size;
          IntToDoubleFunction score =
              t -> sum(size, d -> query[head + d] * cache.get(t)[WIDTH + head + d]);
          double[] shares = vector(count, t -> Math.exp(score.applyAsDouble(t) / Math.sqrt(size)));
          return sum(count, t -> shares[t] * cache.get(t)[2 * WIDTH + i])
              / sum(count, t -> shares[t]);
        });
  }

  private double[] linear(String name, double[] x) {
    double[] matrix = weight(name + ".weight");
    double[] bias = weight(name + ".bias");
    return vector(
        bias.length, j -> bias[j] + sum(x.length, i -> x[i] * matrix[i * bias.length + j]));
  }

  private double[] norm(String name, double[] x) {
    double mean = sum(WIDTH, i -> x[i]) / WIDTH;
    double deviation = Math.sqrt(sum(WIDTH, i -> (x[i] - mean) * (x[i] - mean)) / WIDTH + 1e-5);
    double[] scale = weight(name + ".weight");
    return vector(WIDTH, i -> (x[i] - mean) / deviation * scale[i] + weight(name + ".bias")[i]);
  }

  private static double gelu(double x) {
    return x / 2 * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x)));
  }

  private static double[] vector(int length, IntToDoubleFunction element) {
    return IntStream.range(0, length).mapToDouble(element).toArray();
  }

  private static double sum(int length, IntToDoubleFunction term) {
    return IntStream.range(0, length).mapToDouble(term).sum();
  }
}
