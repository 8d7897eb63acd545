package io.tilefold.examples;

import io.tilefold.neureka.TensorOps;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;
import neureka.Shape;
import neureka.Tensor;
import neureka.optimization.Optimizer;

/**
 * Trains one graph-convolution layer through {@code matMul}, {@code scatterAdd}, {@code filter} and
 * {@code sum}: {@code ./x gcn}.
 *
 * <p>A random graph has two communities, and the task is to tell a node's from a few labelled
 * nodes. A node's own features are mostly noise. But most of its neighbours are in its community,
 * so the mean of their features says much more.
 */
public final class GraphConvolution {
  private static final int NODES = 1000;
  private static final int FEATURES = 8;
  private static final int NEIGHBOURS = 16;
  private static final double SAME_COMMUNITY = 0.9;
  private static final double SIGNAL = 0.3;
  private static final int LABELLED = 100;
  private static final double LEARNING_RATE = 0.5;

  private final Random random = new Random(1);
  private final int[] post =
      IntStream.range(0, NODES * NEIGHBOURS).map(e -> e / NEIGHBOURS).toArray();
  private final int[] pre = IntStream.of(post).map(this::randomNeighbour).toArray();
  private final Tensor<Double> features = randomFeatures();
  private final Tensor<Double> weights =
      Tensor.of(Shape.of(FEATURES, 1), random.doubles(FEATURES, -0.1, 0.1).toArray())
          .setRqsGradient(true)
          .set(Optimizer.SGD.withLearningRate(LEARNING_RATE));

  public static void main(String[] args) {
    NeurekaProgram.runAndExit(
        () -> {
          GraphConvolution model = new GraphConvolution();
          model.train(100, System.out);
          System.out.printf(
              Locale.ROOT, "%.1f%% of the unlabelled nodes are right%n", 100 * model.accuracy());
        });
  }

  /** Returns the loss of each epoch. */
  double[] train(int epochs, PrintStream out) {
    boolean[] isLabelled = new boolean[NODES];
    double[] communities = new double[LABELLED];
    for (int node = 0; node < LABELLED; node++) {
      isLabelled[node] = true;
      communities[node] = community(node);
    }
    Tensor<Double> labels = Tensor.of(Shape.of(LABELLED, 1), communities);

    double[] losses = new double[epochs];
    for (int epoch = 0; epoch < epochs; epoch++) {
      Tensor<Double> miss = TensorOps.filter(predict(), isLabelled).minus(labels);
      Tensor<Double> loss = TensorOps.sum(miss.power(2.0)).div((double) LABELLED);
      losses[epoch] = loss.item();
      loss.backward();
      weights.applyGradient();
      if (epoch == 0 || (epoch + 1) % 10 == 0) {
        out.printf(Locale.ROOT, "epoch %3d   loss %.4f%n", epoch + 1, losses[epoch]);
      }
    }
    return losses;
  }

  /** The layer: transform each node's features, then take the mean over its neighbours. */
  private Tensor<Double> predict() {
    Tensor<Double> messages = TensorOps.matMul(features, weights);
    return TensorOps.scatterAdd(messages, pre, post, NODES).div((double) NEIGHBOURS).tanh();
  }

  /** Returns the share of the unlabelled nodes whose community the model gets right. */
  double accuracy() {
    Tensor<Double> prediction = predict();
    return IntStream.range(LABELLED, NODES)
            .filter(node -> prediction.item(node) * community(node) > 0)
            .count()
        / (double) (NODES - LABELLED);
  }

  private static int community(int node) {
    return node % 2 == 0 ? 1 : -1;
  }

  private int randomNeighbour(int node) {
    int parity = random.nextDouble() < SAME_COMMUNITY ? node % 2 : 1 - node % 2;
    return 2 * random.nextInt(NODES / 2) + parity;
  }

  private Tensor<Double> randomFeatures() {
    double[] values =
        IntStream.range(0, NODES * FEATURES)
            .mapToDouble(i -> SIGNAL * community(i / FEATURES) + random.nextGaussian())
            .toArray();
    return Tensor.of(Shape.of(NODES, FEATURES), values);
  }
}
