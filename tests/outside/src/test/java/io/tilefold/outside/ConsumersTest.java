package io.tilefold.outside;

import static io.tilefold.testing.Subprocess.JAVA;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.condition.OS.WINDOWS;

import io.tilefold.testing.Subprocess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.io.TempDir;

/** The projects in {@code consumers}, built in a temp folder by the tools that users have. */
@DisabledOnOs(WINDOWS) // The commands below are those of a Unix shell.
class ConsumersTest {
  private static final String SUMMED = "sum=6.0 installed=true ";

  @TempDir Path folder;

  @Test
  @Tag("slow")
  void mavenTakesThePublishedJarsAndShadesThem() throws Exception {
    copyConsumer("java");
    // Maven would never fetch a release again, so keep it from the user's own repository.
    Path cache = Published.ROOT.resolve("tests/outside/build/m2");
    run("rm", "-rf", cache.resolve("io/tilefold").toString());
    run(
        System.getProperty("tilefold.test.maven") + "/bin/mvn",
        "--batch-mode",
        "--quiet",
        "--strict-checksums",
        "-Dmaven.repo.local=" + cache,
        "-Dtilefold.repository=" + Published.REPOSITORY.toUri(),
        "-Dtilefold.version=" + Published.VERSION,
        "package",
        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
        "-DoutputDirectory=lib");
    Files.copy(folder.resolve("target/app-1.jar"), folder.resolve("lib/app.jar"));
    assertRunsOnBothPaths();
    assertEquals(
        SUMMED + "package=app.hidden_away.tf module=null",
        app("-cp", "target/shaded.jar", "app.Main"));
  }

  @Test
  void gradleTakesThePublishedJars() throws Exception {
    copyConsumer("java");
    gradle(
        "-PtilefoldRepository=" + Published.REPOSITORY.toUri(),
        "-PtilefoldVersion=" + Published.VERSION);
    assertRunsOnBothPaths();
  }

  @Test
  @Tag("from-git")
  void gradleTakesTheProjectFromGit(@TempDir Path elsewhere) throws Exception {
    copyConsumer("java");
    // Compiling the kernels once more would take minutes, and show nothing new.
    Path library = Published.unpackLibrary(folder);
    gradle("-PtilefoldGit=" + commitWorkingTree(elsewhere), "-PnativeLibrary=" + library);
    assertRunsOnBothPaths();
  }

  @Test
  @Tag("from-git")
  void cargoTakesTheCoreFromGit(@TempDir Path elsewhere) throws Exception {
    copyConsumer("rust");
    run("cargo", "add", "tilefold", "--git", commitWorkingTree(elsewhere));
    assertEquals("6", run("cargo", "run", "--quiet"));
  }

  private void assertRunsOnBothPaths() throws Exception {
    assertEquals(SUMMED + "package=io.tilefold module=null", app("-cp", "lib/*", "app.Main"));
    assertEquals(
        SUMMED + "package=io.tilefold module=io.tilefold", app("-p", "lib", "-m", "app/app.Main"));
  }

  /** Returns the program's own line from among Neureka's notices. */
  private String app(String... arguments) throws Exception {
    String output =
        run(Stream.concat(Stream.of(JAVA), Stream.of(arguments)).toArray(String[]::new));
    return output.lines().filter(line -> line.startsWith("sum=")).findAny().orElse(output);
  }

  private void gradle(String... properties) throws Exception {
    List<String> command = new ArrayList<>(List.of(properties));
    command.add(0, System.getProperty("tilefold.test.gradle") + "/bin/gradle");
    command.addAll(
        List.of(
            "--no-daemon",
            "--build-cache",
            "-Dorg.gradle.jvmargs=-XX:TieredStopAtLevel=1",
            "install"));
    run(command.toArray(String[]::new));
  }

  /** Makes a repository of the files as they are now, committed or not, and returns its URL. */
  private String commitWorkingTree(Path repository) throws Exception {
    String script =
        """
        git init --quiet --initial-branch=main "$0" && cd "$0"
        git --work-tree="$1" add --all
        git -c user.name=test -c user.email=test@invalid -c commit.gpgSign=false commit -qm Test
        """;
    run("sh", "-ec", script, repository.toString(), Published.ROOT.toString());
    return repository.toUri().toString();
  }

  private void copyConsumer(String name) throws Exception {
    run("cp", "-R", Published.ROOT.resolve("tests/outside/consumers").resolve(name) + "/.", ".");
  }

  private String run(String... command) throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1");
    return new Subprocess(builder).output();
  }
}
