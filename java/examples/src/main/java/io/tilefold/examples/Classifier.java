package io.tilefold.examples;

import io.tilefold.neureka.TensorOps;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import neureka.Shape;
import neureka.Tensor;
import neureka.optimization.Optimizer;

/**
 * Trains a text classifier on Neureka: {@code ./x train}.
 *
 * <p>A document is a bag of words, and the task is to tell its topic. Most of its words are random,
 * and a few come from the topic's own part of the vocabulary. The model takes the mean of their
 * embeddings, a layer norm, a hidden layer and the cross-entropy.
 */
public final class Classifier {
  /** {@code batch} documents of {@code length} words go into one step. */
  record Sizes(int vocabulary, int width, int hidden, int topics, int batch, int length) {}

  /** The words of all the documents, one document after another, and the topic of each. */
  @SuppressWarnings("ArrayRecordComponent") // Batches are never compared.
  record Batch(int[] words, int[] topics) {}

  static final Sizes SIZES = new Sizes(2048, 64, 128, 16, 256, 32);
  private static final double ON_TOPIC = 0.3;
  private static final double LEARNING_RATE = 0.5;
  private static final int REPORTS = 10;

  final Map<String, Tensor<Float>> weights = new LinkedHashMap<>();
  private final Sizes sizes;
  private final Random random = new Random(1);
  private final Tensor<Float> embedding;
  private final Tensor<Float> scale;
  private final Tensor<Float> shift;
  private final Tensor<Float> hidden;
  private final Tensor<Float> hiddenBias;
  private final Tensor<Float> output;
  private final Tensor<Float> outputBias;

  Classifier(Sizes sizes) {
    this.sizes = sizes;
    embedding = weight("embedding", 0, 0.1, sizes.vocabulary, sizes.width);
    scale = weight("scale", 1, 0, sizes.width);
    shift = weight("shift", 0, 0, sizes.width);
    hidden = weight("hidden", 0, 1 / Math.sqrt(sizes.width), sizes.width, sizes.hidden);
    hiddenBias = weight("hiddenBias", 0, 0, 1, sizes.hidden);
    output = weight("output", 0, 1 / Math.sqrt(sizes.hidden), sizes.hidden, sizes.topics);
    outputBias = weight("outputBias", 0, 0, 1, sizes.topics);
  }

  public static void main(String[] args) {
    NeurekaProgram.runAndExit(
        () -> {
          Classifier model = new Classifier(SIZES);
          model.train(1000, System.out);
          System.out.printf(
              Locale.ROOT, "%.1f%% of new documents get their topic%n", 100 * model.accuracy());
        });
  }

  /** Returns the loss of each step. It prints some, with the median time since the last. */
  double[] train(int steps, PrintStream out) {
    double[] losses = new double[steps];
    long[] nanos = new long[steps / REPORTS];
    for (int step = 0; step < steps; step++) {
      Batch batch = nextBatch();
      long start = System.nanoTime();
      losses[step] = backPropagate(batch);
      weights.values().forEach(Tensor::applyGradient);
      nanos[step % nanos.length] = System.nanoTime() - start;
      if ((step + 1) % nanos.length == 0) {
        Arrays.sort(nanos);
        double millis = nanos[nanos.length / 2] / 1e6;
        out.printf(Locale.ROOT, "step %4d   loss %.4f   %.2f ms%n", step + 1, losses[step], millis);
      }
    }
    return losses;
  }

  /** Gives every weight its gradient, and returns the loss. */
  float backPropagate(Batch batch) {
    return TensorOps.crossEntropy(logits(batch.words), batch.topics).backward().item();
  }

  private Tensor<Float> logits(int[] words) {
    Tensor<Float> vectors =
        TensorOps.gather(embedding, words).reshape(sizes.batch, sizes.length, sizes.width);
    Tensor<Float> documents = TensorOps.mean(vectors, 1).reshape(sizes.batch, sizes.width);
    Tensor<Float> normed = TensorOps.layerNorm(documents, scale, shift, 1e-5);
    Tensor<Float> features = TensorOps.matMul(normed, hidden).plus(hiddenBias).relu();
    return TensorOps.matMul(features, output).plus(outputBias);
  }

  /** Returns the share of a new batch whose topic has the greatest logit. */
  double accuracy() {
    Batch batch = nextBatch();
    Tensor<Float> logits = logits(batch.words);
    Tensor<Float> greatest = TensorOps.max(logits, 1);
    int right = 0;
    for (int document = 0; document < sizes.batch; document++) {
      right +=
          logits.item(document, batch.topics[document]).equals(greatest.item(document)) ? 1 : 0;
    }
    return right / (double) sizes.batch;
  }

  Batch nextBatch() {
    int[] topics = random.ints(sizes.batch, 0, sizes.topics).toArray();
    int[] words = new int[sizes.batch * sizes.length];
    int ownWords = sizes.vocabulary / sizes.topics;
    for (int i = 0; i < words.length; i++) {
      words[i] =
          random.nextDouble() < ON_TOPIC
              ? topics[i / sizes.length] * ownWords + random.nextInt(ownWords)
              : random.nextInt(sizes.vocabulary);
    }
    return new Batch(words, topics);
  }

  private Tensor<Float> weight(String name, double mean, double deviation, int... shape) {
    float[] values = new float[Shape.of(shape).elements()];
    for (int i = 0; i < values.length; i++) {
      values[i] = (float) (mean + deviation * random.nextGaussian());
    }
    Tensor<Float> weight =
        Tensor.of(Shape.of(shape), values)
            .setRqsGradient(true)
            .set(Optimizer.SGD.withLearningRate(LEARNING_RATE));
    weights.put(name, weight);
    return weight;
  }
}
