package io.tilefold.testing;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/**
 * Tells the build why each test was skipped, which Gradle doesn't record. A line has the test, a
 * tab and the reason.
 */
public final class SkipLog implements TestExecutionListener {
  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    String log = System.getProperty("tilefold.test.skips");
    if (log == null) {
      return;
    }
    String line = test.getLegacyReportingName() + "\t" + reason.replaceAll("\\s+", " ");
    try {
      Files.write(Path.of(log), List.of(line), CREATE, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
      executionSkipped(test, result.getThrowable().map(Throwable::getMessage).orElse("no reason"));
    }
  }
}
