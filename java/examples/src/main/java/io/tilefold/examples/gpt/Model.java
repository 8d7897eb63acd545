package io.tilefold.examples.gpt;

import io.tilefold.Normalize;
import io.tilefold.Reduce;
import io.tilefold.View;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * GPT-2. It keeps the keys and values of the tokens so far.
 *
 * <p>The logits have the same bits however the tokens are cut into calls of {@link #read}. A row of
 * a product or a norm doesn't depend on its batch. And the later tokens that attention masks come
 * last in a row, where a softmax ignores them and their zeros change no sum.
 */
final class Model {
  /** Queries attend in blocks of so many, each of which skips the keys that come after it. */
  private static final int BLOCK = 64;

  private final Checkpoint checkpoint;
  private final Config config;
  private final UnaryOperator<View> place;
  private final Map<String, View> placed = new HashMap<>();
  private final View positions;
  private final View tokens;
  private final int width;
  private final int heads;
  private final int capacity;
  private int length;

  /**
   * Prepares for up to {@code capacity} tokens.
   *
   * @param place moves a flat view of the host's memory to where the model is to run
   */
  Model(Checkpoint checkpoint, int capacity, UnaryOperator<View> place) {
    this.checkpoint = checkpoint;
    this.capacity = capacity;
    this.place = place;
    config = checkpoint.config();
    width = config.number("n_embd").intValue();
    heads = config.number("n_head").intValue();
    positions = place.apply(View.of(IntStream.range(0, capacity).toArray()));
    tokens = place.apply(View.of(new int[capacity]));
  }

  /** Takes in one or more tokens, in one pass. */
  void read(int... next) {
    int start = length;
    length += next.length;
    View.of(next).copyTo(tokens.range(start, length));
    View x = buffer("x", capacity, width).range(start, length);
    View words = weight("wte.weight").rows(tokens.range(start, length));
    words.plus(weight("wpe.weight").range(start, length)).copyTo(x);
    int layers = config.number("n_layer").intValue();
    for (int index = 0; index < layers; index++) {
      String layer = "h." + index + ".";
      View cache = buffer(layer + "cache", capacity, 3L * width);
      linear(layer + "attn.c_attn", norm(layer + "ln_1", x)).copyTo(cache.range(start, length));
      if (index == layers - 1) {
        // From here on, nothing reads the other tokens' rows.
        start = length - 1;
        x = x.range(next.length - 1, next.length);
      }
      x.plus(linear(layer + "attn.c_proj", attend(cache, start))).copyTo(x);
      View inner = linear(layer + "mlp.c_fc", norm(layer + "ln_2", x));
      View hidden = scratch("product", inner.shape());
      config.activate(inner).copyTo(hidden); // In place, which halves the memory that it touches.
      x.plus(linear(layer + "mlp.c_proj", hidden)).copyTo(x);
    }
  }

  /** Writes each token's score for coming next. */
  void predict(float[] logits) {
    View last = buffer("x", capacity, width).range(length - 1, length);
    View scores = buffer("logits", logits.length, 1).reshape(-1);
    Reduce.matMul(weight("wte.weight"), norm("ln_f", last).reshape(-1), scores);
    scores.copyTo(View.of(logits));
  }

  private View norm(String name, View x) {
    View out = scratch("norm", x.shape());
    double epsilon = config.number("layer_norm_epsilon").doubleValue();
    Normalize.layerNorm(x, weight(name + ".weight"), weight(name + ".bias"), epsilon, out);
    return out;
  }

  /** GPT-2 stores a row of weights for each input. Whoever reads the result adds the bias. */
  private View linear(String name, View x) {
    View bias = weight(name + ".bias");
    View product = scratch("product", x.shape()[0], bias.size());
    Reduce.matMul(x, weight(name + ".weight"), product);
    return product.plus(bias);
  }

  /**
   * Attends for the tokens from {@code start} on. A row of the cache has a query, key and value.
   */
  private View attend(View cache, int start) {
    View queries = byHead(cache.range(1, 0, width));
    View keys = byHead(cache.range(1, width, 2L * width)).permute(0, 2, 1);
    View values = byHead(cache.range(1, 2L * width, 3L * width));
    View out = scratch("attended", length - start, width);
    View room = buffer("scores", BLOCK, (long) heads * capacity).reshape(-1);
    for (int from = start; from < length; from += BLOCK) {
      int to = Math.min(from + BLOCK, length);
      View scores = room.range(0, (long) heads * (to - from) * to).reshape(heads, -1, to);
      Reduce.matMul(queries.range(1, from, to), keys.range(2, 0, to), scores);
      View isSeen = positions.range(0, to).atMost(positions.range(from, to).reshape(-1, 1));
      Normalize.softmax(scores.times(Math.sqrt((double) heads / width)).where(isSeen), 2, scores);
      Reduce.matMul(scores, values.range(1, 0, to), byHead(out.range(from - start, to - start)));
    }
    return out;
  }

  /** Cuts a matrix with a row for each token into one for each head. */
  private View byHead(View rows) {
    return rows.reshape(-1, heads, width / heads).permute(1, 0, 2);
  }

  private View weight(String name) {
    return placed.computeIfAbsent(
        name, unused -> place.apply(checkpoint.elements(name)).reshape(checkpoint.shape(name)));
  }

  /** Returns the first rows of a buffer that has one for each token. */
  private View scratch(String name, long... shape) {
    return buffer(name + shape[1], capacity, shape[1]).range(0, shape[0]);
  }

  /** Returns the same floats for each use of a name. */
  private View buffer(String name, long rows, long columns) {
    return placed.computeIfAbsent(
        name,
        unused ->
            place
                .apply(View.of(new float[Math.toIntExact(rows * columns)]))
                .reshape(rows, columns));
  }
}
