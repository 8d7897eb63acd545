package io.tilefold.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.examples.Classifier.Batch;
import io.tilefold.examples.Classifier.Sizes;
import io.tilefold.testing.Subprocess;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import neureka.Tensor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("once")
class ClassifierTest {
  private final Properties step = new Properties();

  private double[] numbers(String name) {
    return Arrays.stream(step.getProperty(name).split(" ", -1))
        .mapToDouble(Double::parseDouble)
        .toArray();
  }

  private int[] ints(String name) {
    return Arrays.stream(numbers(name)).mapToInt(number -> (int) number).toArray();
  }

  @Test
  void oneStepMatchesPyTorch() throws IOException {
    try (InputStream in = getClass().getResourceAsStream("classifier_step.properties")) {
      step.load(in);
    }
    int[] n = ints("sizes");
    Classifier model = new Classifier(new Sizes(n[0], n[1], n[2], n[3], n[4], n[5]));
    model.weights.forEach((name, weight) -> weight.mut().setItems(numbers(name)));

    float loss = model.backPropagate(new Batch(ints("words"), ints("topics")));
    assertEquals(numbers("loss")[0], loss, 1e-6);
    model.weights.forEach(
        (name, weight) -> {
          Tensor<Float> gradient = weight.gradient().orElseThrow();
          assertEquals(weight.shape(), gradient.shape(), name);
          assertArrayEquals(
              numbers(name + ".gradient"), gradient.getItemsAs(double[].class), 1e-6, name);
        });
  }

  @Test
  @Tag("slow")
  void learnsTheSameBitsOnOneThreadAndOnTwo() throws IOException, InterruptedException {
    List<String> alone = trainOn(1);
    assertTrue(Double.parseDouble(alone.get(0)) > 0.9, "accuracy " + alone.get(0));
    assertEquals(8, alone.size());
    assertTrue(alone.equals(trainOn(2)), "the weights differ");
  }

  private static List<String> trainOn(int threads) throws IOException, InterruptedException {
    String path = System.getProperty("java.class.path");
    String setting = "-Dtilefold.threads=" + threads;
    String printed =
        Subprocess.run(List.of(Subprocess.JAVA, setting, "-cp", path, Run.class.getName()));
    // The JVM and Neureka's OpenCL binding may print warnings too.
    return printed
        .lines()
        .filter(line -> line.startsWith(Run.MARK))
        .map(line -> line.substring(Run.MARK.length()))
        .toList();
  }

  /** Prints the accuracy after 100 steps, and then the weights, each with all its digits. */
  static final class Run {
    static final String MARK = "trained: ";

    public static void main(String[] args) {
      NeurekaProgram.runAndExit(
          () -> {
            Classifier model = new Classifier(Classifier.SIZES);
            model.train(100, new PrintStream(OutputStream.nullOutputStream(), false, UTF_8));
            System.out.println(MARK + model.accuracy());
            for (Tensor<Float> weight : model.weights.values()) {
              System.out.println(MARK + Arrays.toString(weight.getItemsAs(float[].class)));
            }
          });
    }
  }
}
