package io.tilefold.examples.gpt;

import com.knuddels.jtokkit.api.Encoding;
import com.knuddels.jtokkit.api.IntArrayList;
import io.tilefold.Gpu;
import io.tilefold.Op;
import io.tilefold.Reduce;
import io.tilefold.View;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.UnaryOperator;

/**
 * Continues a prompt with a GPT-2 checkpoint: {@code ./x gpt [--gpu] FOLDER [PROMPT]}.
 *
 * <p>It prints a hash of all logits, which is the same on any machine and thread count, and with
 * the model on a GPU.
 */
public final class Gpt {
  static final int NEW_TOKENS = 32;

  private static final String PROMPT = "The history of mathematics can be seen as a series of";
  private static final String HELP =
      """
      Usage: ./x gpt [--gpu] FOLDER [PROMPT]
      FOLDER must hold a GPT-2's model.safetensors, config.json and vocab.json. To get one (354 MB):
        pip install huggingface_hub
        hf download distilbert/distilgpt2 model.safetensors config.json vocab.json --local-dir FOLDER\
      """;

  /** The tokens that were picked, and a hash of the logits that they were picked from. */
  record Continuation(IntArrayList tokens, long hash) {}

  private Gpt() {}

  public static void main(String[] args) throws IOException {
    boolean isOnGpu = args.length > 0 && args[0].equals("--gpu");
    String[] rest = Arrays.copyOfRange(args, isOnGpu ? 1 : 0, args.length);
    try (Gpu gpu = isOnGpu ? Gpu.open() : null) {
      if (rest.length < 1 || rest.length > 2) {
        throw new IllegalArgumentException(HELP);
      }
      UnaryOperator<View> place = view -> gpu == null ? view : gpu.upload(view).view();
      run(Path.of(rest[0]), rest.length > 1 ? rest[1] : PROMPT, place, System.out);
    } catch (IllegalArgumentException | UnsupportedOperationException e) {
      System.err.println(e.getMessage());
      System.exit(2);
    }
  }

  /** Always picks the likeliest token. {@code place} is as for {@link Model}. */
  static Continuation run(Path folder, String prompt, UnaryOperator<View> place, PrintStream out)
      throws IOException {
    if (!Files.isRegularFile(folder.resolve(Checkpoint.WEIGHTS))
        || !Files.isRegularFile(folder.resolve(Config.FILE))) {
      throw new IllegalArgumentException("No model in " + folder.toAbsolutePath() + "\n" + HELP);
    }
    Checkpoint checkpoint = new Checkpoint(folder);
    Encoding tokenizer = Vocabulary.tokenizer(folder, checkpoint.shape("wte.weight")[0]);
    int[] given = tokenizer.encodeOrdinary(prompt).toArray();
    long room = checkpoint.shape("wpe.weight")[0] - NEW_TOKENS;
    if (given.length < 1 || given.length > room) {
      throw new IllegalArgumentException(
          "The prompt has " + given.length + " tokens, but must have 1 to " + room);
    }
    Model model = new Model(checkpoint, given.length + NEW_TOKENS, place);
    float[] logits = new float[(int) checkpoint.shape("wte.weight")[0]];
    model.read(given);
    model.predict(logits);

    IntArrayList tokens = new IntArrayList();
    int[] best = new int[1];
    long hash = 0;
    long start = System.nanoTime();
    while (tokens.size() < NEW_TOKENS) {
      hash = hash * 1_000_003 + Arrays.hashCode(logits);
      Reduce.top(Op.MAX, View.of(logits), 0, View.of(best));
      tokens.add(best[0]);
      model.read(best[0]);
      model.predict(logits);
    }
    double seconds = (System.nanoTime() - start) / 1e9;

    out.println(prompt + tokenizer.decode(tokens));
    out.println("tokens " + tokens);
    out.printf(Locale.ROOT, "%.1f tokens a second, hash %016x%n", NEW_TOKENS / seconds, hash);
    return new Continuation(tokens, hash);
  }
}
