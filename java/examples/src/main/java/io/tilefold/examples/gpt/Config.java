package io.tilefold.examples.gpt;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import io.tilefold.View;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A checkpoint's settings, which must describe the network that {@link Model} computes. */
final class Config {
  static final String FILE = "config.json";

  private static final String ACTIVATION = "activation_function";

  private final JsonObject settings;

  Config(Path folder) throws IOException {
    settings = Json.read(folder.resolve(FILE));
    require("model_type", "gpt2");
    require(ACTIVATION, "gelu_new", "gelu_fast", "gelu_pytorch_tanh", "gelu", "relu");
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

  /**
   * Returns the activation of some values. Every GELU but "gelu" is the approximation with tanh.
   */
  View activate(View x) {
    return switch (settings.has(ACTIVATION) ? settings.get(ACTIVATION).getAsString() : "gelu_new") {
      case "gelu" -> x.gelu();
      case "relu" -> x.max(0);
      default -> {
        // (1 + tanh(u)) / 2 is sigmoid(2u), which takes fewer steps and doesn't cancel.
        double slope = 2 * Math.sqrt(2 / Math.PI);
        yield x.times(x).times(0.044715 * slope).plus(slope).times(x).sigmoid().times(x);
      }
    };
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
