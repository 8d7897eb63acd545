package io.tilefold.examples.gpt;

import io.tilefold.Normalize;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.View;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** GPT-2, one token at a time. It keeps the keys and values of the tokens so far. */
final class Model {
  private final Checkpoint checkpoint;
  private final UnaryOperator<View> place;
  private final Map<String, View> placed = new HashMap<>();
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
    width = checkpoint.setting("n_embd").intValue();
    heads = checkpoint.setting("n_head").intValue();
  }

  /** Takes in the next token. */
  void read(int token) {
    View x = buffer("x", width);
    View middle = buffer("middle", width);
    row(weight("wte.weight"), token).plus(row(weight("wpe.weight"), length)).copyTo(x);
    for (int index = 0; index < checkpoint.setting("n_layer").intValue(); index++) {
      String layer = "h." + index + ".";
      View attended = attend(layer, linear(layer + "attn.c_attn", norm(layer + "ln_1", x)));
      x.plus(linear(layer + "attn.c_proj", attended)).copyTo(middle);
      View hidden = gelu(linear(layer + "mlp.c_fc", norm(layer + "ln_2", middle)));
      middle.plus(linear(layer + "mlp.c_proj", hidden)).copyTo(x);
    }
    length++;
  }

  /** Writes each token's score for coming next. */
  void predict(float[] logits) {
    View scores = buffer("logits", logits.length);
    sum(weight("wte.weight").times(norm("ln_f", buffer("x", width))), 1, scores);
    scores.copyTo(View.of(logits));
  }

  private View norm(String name, View x) {
    View out = buffer("norm", width);
    double epsilon = checkpoint.setting("layer_norm_epsilon").doubleValue();
    Normalize.layerNorm(x, weight(name + ".weight"), weight(name + ".bias"), epsilon, out);
    return out;
  }

  /** GPT-2 stores a row of weights for each input. */
  private View linear(String name, View x) {
    View bias = weight(name + ".bias");
    View product = buffer("product", bias.size());
    View out = buffer("linear", bias.size());
    sum(weight(name + ".weight").times(x.reshape(-1, 1)), 0, product);
    product.plus(bias).copyTo(out);
    return out;
  }

  /** Takes this token's query, key and value, one after another. */
  private View attend(String layer, View fresh) {
    View query = fresh.range(0, width).reshape(heads, -1);
    View keys = remember(layer + "keys", fresh.range(width, 2 * width));
    View values = remember(layer + "values", fresh.range(2 * width, 3 * width));
    View scores = buffer("scores", capacity, heads).range(0, length + 1);
    View shares = buffer("shares", capacity, heads).range(0, length + 1);
    View out = buffer("attended", width);
    sum(keys.times(query), 2, scores);
    Normalize.softmax(scores.dividedBy(Math.sqrt((double) width / heads)), 0, shares);
    sum(values.times(shares.reshape(-1, heads, 1)), 0, out);
    return out;
  }

  /** Adds a row to a cache, and returns all its rows so far. */
  private View remember(String name, View row) {
    View cache = buffer(name, capacity, width);
    row.copyTo(row(cache, length));
    return cache.range(0, length + 1).reshape(length + 1, heads, -1);
  }

  /** GELU is x · sigmoid(u), and a sigmoid is the second share in the softmax of 0 and u. */
  private View gelu(View x) {
    View pairs = buffer("pairs", 2, x.size());
    View shares = buffer("sigmoid", 2, x.size());
    View out = buffer("gelu", x.size());
    View cubic = x.times(x).times(x).times(0.044715).plus(x);
    cubic.times(2 * Math.sqrt(2 / Math.PI)).copyTo(row(pairs, 1));
    Normalize.softmax(pairs, 0, shares);
    x.times(row(shares, 1)).copyTo(out);
    return out;
  }

  private View weight(String name) {
    return placed.computeIfAbsent(
        name, unused -> place.apply(checkpoint.elements(name)).reshape(checkpoint.shape(name)));
  }

  /** Returns the same floats, at first zero, for each use of a name and length. */
  private View buffer(String name, long length) {
    return placed.computeIfAbsent(
        name + length, unused -> place.apply(View.of(new float[Math.toIntExact(length)])));
  }

  private View buffer(String name, long rows, long columns) {
    return buffer(name, rows * columns).reshape(rows, columns);
  }

  private static View row(View matrix, int index) {
    return matrix.range(index, index + 1).reshape(-1);
  }

  private static void sum(View in, int axis, View out) {
    Reduce.along(Op.SUM, in, new int[] {axis}, out);
  }
}
