package io.tilefold.examples.gpt;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A checkpoint's settings, which must describe the network that {@link Model} computes. */
final class Config {
  static final String FILE = "config.json";

  private final JsonObject settings;

  Config(Path folder) throws IOException {
    settings = Json.read(folder.resolve(FILE));
    require("model_type", "gpt2");
    // All three name the approximation with tanh. Plain "gelu" is the exact one.
    require("activation_function", "gelu_new", "gelu_fast", "gelu_pytorch_tanh");
    require("scale_attn_weights", true);
    require("scale_attn_by_inverse_layer_idx", false);
    require("tie_word_embeddings", true);
    require("add_cross_attention", false);
    require("pruned_heads", Map.of());
  }

  Number number(String name) {
    if (settings.get(name) instanceof JsonPrimitive value && value.isNumber()) {
      return value.getAsNumber();
    }
    throw new IllegalArgumentException(FILE + " has no number " + name + ": is this a GPT-2?");
  }

  /** A setting that is left out has its default, which is the first of {@code implemented}. */
  private void require(String name, Object... implemented) {
    List<JsonElement> values = Stream.of(implemented).map(new Gson()::toJsonTree).toList();
    if (settings.has(name) && !values.contains(settings.get(name))) {
      String choices = values.stream().map(String::valueOf).collect(Collectors.joining(" or "));
      throw new IllegalArgumentException(
          "%s has %s = %s, but this example implements only %s"
              .formatted(FILE, name, settings.get(name), choices));
    }
  }
}
