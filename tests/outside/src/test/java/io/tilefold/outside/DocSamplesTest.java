package io.tilefold.outside;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tilefold.testing.Subprocess;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The Java samples of the manual compile, run, and give the values that they show. */
class DocSamplesTest {
  /** The names that the tables of from-python.md use. */
  private static final String OPERANDS =
      """
      class Rows {
        View x, y, index, mask, offsets, counts, order, edges, out;
        View[] xs;
        float[] a, b, values;
        double[] q;
        int[] ids, pre, post, starts, shape, strides;
        boolean[] fired;
        float value;
        int i, j, n, start;
        java.nio.ByteBuffer bytes;
      """;

  /** The statistical, searching and sorting functions of the Python array API. */
  private static final String ARRAY_API =
      "cumulative_prod cumulative_sum max mean min prod std sum var"
          + " argmax argmin count_nonzero nonzero searchsorted where argsort sort";

  /** Code that is not the text of a link. */
  private static final Pattern CODE = Pattern.compile("\\[`[^`]*`]|`([^`]*)`");

  @TempDir Path folder;

  static List<Path> pages() throws IOException {
    List<Path> pages = new ArrayList<>();
    for (Path parent : List.of(Published.ROOT, Published.ROOT.resolve("docs"))) {
      try (var files = Files.newDirectoryStream(parent, "*.md")) {
        for (Path page : files) {
          if (Files.readString(page).contains("```java")) {
            pages.add(page);
          }
        }
      }
    }
    return pages;
  }

  @ParameterizedTest
  @MethodSource("pages")
  void samplesRun(Path page) throws Exception {
    run(Files.readAllLines(page));
  }

  @Test
  void translationsFromPythonCompile() throws IOException {
    StringBuilder calls = new StringBuilder();
    StringBuilder translated = new StringBuilder();
    for (String line : Files.readAllLines(Published.ROOT.resolve("docs/from-python.md"))) {
      if (line.startsWith("|")) {
        String[] cells = line.split("\\|", -1);
        translated.append(cells[1]);
        CODE.matcher(cells[cells.length - 2])
            .results()
            .filter(code -> code.group(1) != null)
            .forEach(code -> calls.append(code.group(1)).append(";\n"));
      }
    }
    assertTrue(calls.indexOf("Reduce.sum(a)") >= 0, "no call was found");
    compile("import io.tilefold.*; import java.nio.*;" + OPERANDS + "void all() {" + calls + "}}");
    for (String function : ARRAY_API.split(" ", -1)) {
      assertTrue(translated.indexOf("." + function + "(") >= 0, function + " has no row");
    }
  }

  @Test
  void wrongValueIsCaught() {
    List<String> page =
        List.of("```java", "int[] a = {1, 2}; // -> [1, 2]", "Reduce.sum(a); // -> 4", "```");
    String message = assertThrows(AssertionError.class, () -> run(page)).getMessage();
    assertTrue(message.contains("line 3 shows 4, but the value is 3"), message);
  }

  private void run(List<String> page) throws Exception {
    compile(SampleProgram.of(page, Set.of("java", "java no-run")));
    compile(SampleProgram.of(page, Set.of("java")));
    String classPath = folder + File.pathSeparator + System.getProperty("tilefold.test.samples");
    ProcessBuilder java =
        new ProcessBuilder(Subprocess.JAVA, "-XX:TieredStopAtLevel=1", "-cp", classPath, "Samples");
    new Subprocess(java.directory(folder.toFile())).output();
  }

  private void compile(String program) throws IOException {
    Path source = Files.writeString(folder.resolve("Samples.java"), program);
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    String compilePath = System.getProperty("tilefold.test.samples.compile");
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(
                null,
                null,
                errors,
                "-proc:none",
                "-encoding",
                "UTF-8",
                "-cp",
                compilePath,
                source.toString());
    assertEquals(0, status, () -> errors.toString(UTF_8));
  }
}
