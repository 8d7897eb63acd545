package io.tilefold.examples.gpt;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.google.gson.Gson;
import com.knuddels.jtokkit.Encodings;
import com.knuddels.jtokkit.api.Encoding;
import com.knuddels.jtokkit.api.EncodingType;
import com.knuddels.jtokkit.api.IntArrayList;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs a small model of random weights, beside the textbook's loops in doubles. */
@Tag("once")
class GptTest {
  private static final int WIDTH = 12;
  private static final int HEADS = 3;
  private static final int VOCABULARY = 50_257;
  private static final int POSITIONS = 300;
  private static final long HASH = 2_829_867_103_238_301_191L;
  private static final Map<String, Integer> TOKENS = tokens();

  private final Map<String, Object> config =
      new HashMap<>(
          Map.of("n_embd", WIDTH, "n_head", HEADS, "n_layer", 2, "layer_norm_epsilon", 1e-5));
  private final Map<String, double[]> weights = new HashMap<>();
  private final Map<String, Object> header = new HashMap<>();
  private final ByteBuffer data = ByteBuffer.allocate(3 << 20).order(LITTLE_ENDIAN);
  private final Random random = new Random(1);
  @TempDir Path folder;

  @BeforeEach
  void writeModel() throws IOException {
    add("wte.weight", VOCABULARY, WIDTH);
    add("wpe.weight", POSITIONS, WIDTH);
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
    write("config.json", config);
    write("vocab.json", TOKENS);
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

  @ParameterizedTest
  @ValueSource(strings = {"gelu_new", "gelu_pytorch_tanh", "gelu", "relu"})
  void hasTheLogitsOfPlainLoopsWithEachActivation(String activation) throws IOException {
    config.put("activation_function", activation);
    write("config.json", config);
    int[] prompt = random.ints(70, 0, VOCABULARY).toArray();
    List<List<double[]>> caches = List.of(new ArrayList<>(), new ArrayList<>());
    double[] expected = {};
    for (int token : prompt) {
      expected = logits(token, caches);
    }
    float[] found = read(prompt, view -> view, prompt.length).get(prompt.length);
    assertArrayEquals(expected, vector(VOCABULARY, i -> found[i]), 1e-4);
  }

  @Test
  void aPromptHasTheSameLogitsHoweverItIsCut() throws IOException {
    assertCutsChangeNoBit(view -> view);
  }

  @Test
  @Tag("slow")
  void aPromptHasThoseLogitsOnAGpuHoweverItIsCut() throws IOException {
    assumeFalse(Gpu.devices().isEmpty(), "there is no OpenCL device");
    try (Gpu gpu = Gpu.open()) {
      assertCutsChangeNoBit(view -> gpu.upload(view).view());
    }
  }

  /** The prompt spans three tiles, and the cuts fall on their edges and beside them. */
  private void assertCutsChangeNoBit(UnaryOperator<View> place) throws IOException {
    int[] prompt = random.ints(POSITIONS, 0, VOCABULARY).toArray();
    int[] single = IntStream.rangeClosed(1, POSITIONS).toArray();
    Map<Integer, float[]> expected = read(prompt, view -> view, single);
    int[][] cuts = {{POSITIONS}, {1, 3, 127, 128, 129, 256, POSITIONS}, {130, 257, 299}, single};
    for (int[] ends : cuts) {
      read(prompt, place, ends)
          .forEach((end, found) -> assertArrayEquals(expected.get(end), found, end + " tokens"));
    }
  }

  /** Reads a prompt in pieces, and returns the logits at the end of each. */
  private Map<Integer, float[]> read(int[] prompt, UnaryOperator<View> place, int... ends)
      throws IOException {
    Model model = new Model(new Checkpoint(folder), prompt.length, place);
    Map<Integer, float[]> logits = new HashMap<>();
    int start = 0;
    for (int end : ends) {
      model.read(Arrays.copyOfRange(prompt, start, end));
      model.predict(logits.computeIfAbsent(end, unused -> new float[VOCABULARY]));
      start = end;
    }
    return logits;
  }

  @Test
  void theLogitsHaveTheSameBitsOnEveryMachine() throws IOException {
    assertEquals(HASH, run(folder, "Hello world").hash());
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
    assertRefused(folder, "", "0 tokens, but must have 1 to 268");
    assertRefused(folder, " 1".repeat(269), "269 tokens");
    Path other = Files.createDirectory(folder.resolve("other"));
    Files.writeString(other.resolve("config.json"), "{}");
    Files.writeString(other.resolve("model.safetensors"), "Entry not found");
    assertRefused(other, "Hello", "no safetensors file");
  }

  @Test
  void refusesSettingsThatItDoesNotImplement() throws IOException {
    Map<String, Object> others =
        Map.of(
            "model_type", "gpt_bigcode",
            "activation_function", "silu",
            "scale_attn_weights", false,
            "scale_attn_by_inverse_layer_idx", true,
            "tie_word_embeddings", false,
            "add_cross_attention", true,
            "pruned_heads", Map.of("0", List.of(1)));
    for (Map.Entry<String, Object> other : others.entrySet()) {
      write("config.json", Map.ofEntries(other));
      assertRefused(folder, "Hello", other.getKey() + " = " + new Gson().toJson(other.getValue()));
    }
    config.put("n_head", "three");
    write("config.json", config);
    assertRefused(folder, "Hello", "config.json has no number n_head");
    Files.writeString(folder.resolve("config.json"), "Entry not found");
    assertRefused(folder, "Hello", "config.json holds no JSON object");
  }

  @Test
  void takesTheSameModelInOtherWords() throws IOException {
    config.put("model_type", "gpt2");
    config.put("activation_function", "gelu_pytorch_tanh");
    config.put("scale_attn_weights", true);
    config.put("scale_attn_by_inverse_layer_idx", false);
    config.put("tie_word_embeddings", true);
    config.put("add_cross_attention", false);
    config.put("pruned_heads", Map.of());
    write("config.json", config);
    Files.delete(folder.resolve("vocab.json"));
    write("tokenizer.json", Map.of("model", Map.of("vocab", TOKENS)));
    assertEquals(HASH, run(folder, "Hello world").hash());
  }

  @Test
  void refusesAnotherVocabulary() throws IOException {
    Exception longer =
        assertThrows(IllegalArgumentException.class, () -> Vocabulary.tokenizer(folder, 50_304));
    assertTrue(longer.getMessage().contains("has 50304 tokens"), longer.getMessage());

    Map<String, Integer> swapped = new HashMap<>(TOKENS);
    swapped.putAll(Map.of("Hello", 995, "Ġworld", 15_496));
    write("tokenizer.json", Map.of("model", Map.of("vocab", swapped)));
    assertRefused(folder, "Hello", "tokenizer.json doesn't have \"Ġworld\" as token 995");
    write("tokenizer.json", Map.of("model", "other"));
    assertRefused(folder, "Hello", "tokenizer.json doesn't have \"!\" as token 0");
    Files.delete(folder.resolve("tokenizer.json"));
    write("vocab.json", swapped);
    assertRefused(folder, "Hello", "vocab.json doesn't have \"Ġworld\" as token 995");
    Files.delete(folder.resolve("vocab.json"));
    assertRefused(folder, "Hello", "neither tokenizer.json nor vocab.json");
  }

  /**
   * Returns GPT-2's vocab.json. Its first 256 tokens are the bytes, in the order of their signs.
   */
  private static Map<String, Integer> tokens() {
    Encoding encoding = Encodings.newLazyEncodingRegistry().getEncoding(EncodingType.R50K_BASE);
    int[] signs =
        IntStream.rangeClosed('!', 'Ń').filter(c -> c <= '~' || (c >= '¡' && c != 0xAD)).toArray();
    Map<Byte, Integer> signOfByte = new HashMap<>();
    Map<String, Integer> tokens = new HashMap<>();
    for (int token = 0; token < VOCABULARY; token++) {
      IntArrayList one = new IntArrayList();
      one.add(token);
      byte[] bytes = encoding.decodeBytes(one);
      if (token < signs.length) {
        signOfByte.put(bytes[0], signs[token]);
      }
      StringBuilder text = new StringBuilder();
      for (byte b : bytes) {
        text.appendCodePoint(signOfByte.get(b));
      }
      tokens.put(text.toString(), token);
    }
    return tokens;
  }

  private void write(String file, Object json) throws IOException {
    Files.writeString(folder.resolve(file), new Gson().toJson(json));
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
      Arrays.setAll(hidden, i -> activate(hidden[i]));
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

  private double activate(double x) {
    return switch ((String) config.getOrDefault("activation_function", "gelu_new")) {
      case "relu" -> Math.max(x, 0);
      case "gelu" -> x * normalDistribution(Math.max(-10, Math.min(x, 10)));
      default -> x / 2 * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x)));
    };
  }

  /** Φ(x) is 1/2 + φ(x) · (x + x³/3 + x⁵/(3·5) + …). */
  private static double normalDistribution(double x) {
    double series = 0;
    double term = x;
    for (int odd = 3; odd < 600; odd += 2) {
      series += term;
      term *= x * x / odd;
    }
    return 0.5 + series * Math.exp(-x * x / 2) / Math.sqrt(2 * Math.PI);
  }

  private static double[] vector(int length, IntToDoubleFunction element) {
    return IntStream.range(0, length).mapToDouble(element).toArray();
  }

  private static double sum(int length, IntToDoubleFunction term) {
    return IntStream.range(0, length).mapToDouble(term).sum();
  }
}
