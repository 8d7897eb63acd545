package io.tilefold.examples.gpt;

import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.knuddels.jtokkit.Encodings;
import com.knuddels.jtokkit.api.Encoding;
import com.knuddels.jtokkit.api.EncodingType;
import com.knuddels.jtokkit.api.IntArrayList;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The original GPT-2's tokens, which are the only ones that this example knows. Checkpoints for
 * other languages often have just as many, so every token is compared.
 */
final class Vocabulary {
  private static final int SIZE = 50_257;
  private static final String TOKENIZER = "tokenizer.json";
  private static final String VOCAB = "vocab.json";
  private static final String REFUSAL =
      ", but this example has only the original GPT-2's vocabulary";

  /** The character that stands for each byte in those files. */
  private static final char[] SIGNS = signs();

  private Vocabulary() {}

  /** Returns the tokenizer for the checkpoint in a folder, whose weights are for so many tokens. */
  static Encoding tokenizer(Path folder, long size) throws IOException {
    if (size != SIZE) {
      throw new IllegalArgumentException(
          "The model has " + size + " tokens" + REFUSAL + ", of " + SIZE);
    }
    String name = Files.isRegularFile(folder.resolve(TOKENIZER)) ? TOKENIZER : VOCAB;
    if (!Files.isRegularFile(folder.resolve(name))) {
      throw new IllegalArgumentException(
          "%s has neither %s nor %s. Download one with the model"
              .formatted(folder, TOKENIZER, VOCAB));
    }
    JsonObject file = Json.read(folder.resolve(name));
    JsonObject tokens = name.equals(VOCAB) ? file : child(child(file, "model"), "vocab");
    Encoding tokenizer = Encodings.newLazyEncodingRegistry().getEncoding(EncodingType.R50K_BASE);
    for (int token = 0; token < SIZE; token++) {
      String text = spelling(tokenizer, token);
      if (!new JsonPrimitive(token).equals(tokens.get(text))) {
        throw new IllegalArgumentException(
            name + " doesn't have \"" + text + "\" as token " + token + REFUSAL);
      }
    }
    return tokenizer;
  }

  private static JsonObject child(JsonObject parent, String name) {
    return parent.get(name) instanceof JsonObject child ? child : new JsonObject();
  }

  private static String spelling(Encoding tokenizer, int token) {
    IntArrayList alone = new IntArrayList(1);
    alone.add(token);
    StringBuilder text = new StringBuilder();
    for (byte b : tokenizer.decodeBytes(alone)) {
      text.append(SIGNS[Byte.toUnsignedInt(b)]);
    }
    return text.toString();
  }

  /** A visible Latin-1 character stands for itself. The other bytes are numbered from 256 on. */
  private static char[] signs() {
    char[] signs = new char[256];
    char spare = 256;
    for (char b = 0; b < signs.length; b++) {
      boolean isVisible = (b > 0x20 && b < 0x7F) || (b > 0xA0 && b != 0xAD);
      signs[b] = isVisible ? b : spare++;
    }
    return signs;
  }
}
