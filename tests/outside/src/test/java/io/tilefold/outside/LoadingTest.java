package io.tilefold.outside;

import static io.tilefold.testing.Subprocess.JAVA;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.condition.OS.LINUX;
import static org.junit.jupiter.api.condition.OS.WINDOWS;

import io.tilefold.testing.Subprocess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnJre;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The library loads in hostile surroundings, or says why not and what to do. */
class LoadingTest {
  private Path folder;

  @BeforeEach
  void resolveFolder(@TempDir Path temp) throws IOException {
    folder = temp.toRealPath();
  }

  @Test
  void missingTempFolderIsPassedOver() throws Exception {
    assertLoaded(sum("-Djava.io.tmpdir=" + folder.resolve("missing")));
  }

  @Test
  void missingChosenFolderIsAnError() throws Exception {
    Path missing = folder.resolve("missing");
    assertRefused(
        sum("-Dtilefold.tmpdir=" + missing), "tilefold.tmpdir", missing + " (no such file");
  }

  @Test
  void spacesInAndAroundTheChosenFolderDoNotMatter() throws Exception {
    Path chosen = Files.createDirectory(folder.resolve("my files"));
    assertLoadedFrom(chosen, sum("-Dtilefold.tmpdir= " + chosen + " ", "-Dtilefold.library="));
  }

  @EnabledOnOs(LINUX)
  @ParameterizedTest
  @CsvSource({"noexec, failed to map", "ro, Read-only", "size=4k, No space"})
  void unusableMountIsPassedOverOrNamed(String option, String cause) throws Exception {
    List<String> mounted = afterMounting("mount -t tmpfs -o " + option + " none \"$0\"");
    String output = sum(mounted, "-Djava.io.tmpdir=" + folder);
    assertLoaded(output);
    assertFalse(output.contains(folder.toString()), output);
    assertRefused(sum(mounted, "-Dtilefold.tmpdir=" + folder), "tilefold.tmpdir", cause);
  }

  @DisabledOnOs(WINDOWS)
  @Test
  void folderThatOthersCanRearrangeIsUsedOnlyIfChosen() throws Exception {
    Files.setAttribute(folder, "unix:mode", 0777);
    String output = sum("-Djava.io.tmpdir=" + folder);
    assertLoaded(output);
    assertFalse(output.contains(folder.toString()), output);
    assertLoadedFrom(folder, sum("-Dtilefold.tmpdir=" + folder));
    assertEquals(Set.of(), names(folder));
  }

  /** As in a pod with a read-only root, whose one volume is open to all and not sticky. */
  @EnabledOnOs(LINUX)
  @Test
  void whereOnlyAnOpenFolderIsWritableTheErrorNamesARemedyThatWorks() throws Exception {
    List<String> pod =
        afterMounting(
            "for f in /tmp /var/tmp; do mount --rbind $f $f && mount -o remount,bind,ro $f; done"
                + " && mount -t tmpfs -o mode=0777 none /dev/shm && cd /dev/shm");
    String home = "-Duser.home=/dev/shm";
    assertRefused(
        sum(pod, home),
        "/dev/shm (every user may write to /dev/shm)",
        "Set -Dtilefold.tmpdir",
        "used even if other users may write to it");
    assertLoadedFrom(Path.of("/dev/shm"), sum(pod, home, "-Dtilefold.tmpdir=/dev/shm"));
  }

  @DisabledOnOs(WINDOWS) // It keeps a loaded file, which is cleared away as an abandoned one.
  @Test
  void jvmsThatStartTogetherAndDieAbruptlyAllWorkAndLeaveNothing() throws Exception {
    List<Subprocess> jvms = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      jvms.add(
          new Subprocess(
              new ProcessBuilder(Published.command(JAVA, "Sum", "-Dtilefold.tmpdir=" + folder))));
    }
    for (Subprocess jvm : jvms) {
      assertLoaded(jvm.output());
    }
    assertEquals(Set.of(), names(folder));
  }

  @Test
  void onlyAbandonedCopiesAreClearedAway() throws Exception {
    FileTime old = FileTime.fromMillis(0);
    Path abandoned =
        Files.setLastModifiedTime(Files.createFile(folder.resolve("tilefold-unpacked-1")), old);
    Path unrelated =
        Files.setLastModifiedTime(Files.createFile(folder.resolve("tilefold-notes")), old);
    Path beingWritten = Files.createFile(folder.resolve("tilefold-unpacked-2"));
    assertLoaded(sum("-Dtilefold.tmpdir=" + folder));
    assertFalse(Files.exists(abandoned));
    assertTrue(Files.exists(unrelated) && Files.exists(beingWritten));
  }

  @Test
  void platformWithoutALibraryIsNamed() throws Exception {
    assertRefused(sum("-Dos.arch=riscv64"), "-riscv64", "tilefold.library");
  }

  @Test
  void namedLibraryNeedsNeitherTheJarsNorAFolder() throws Exception {
    Path library = Published.unpackLibrary(folder);
    String output =
        sum("-Dtilefold.library=" + library, "-Dos.arch=riscv64", "-Dtilefold.tmpdir=missing");
    assertLoadedFrom(library, output);
  }

  @Test
  void namedLibraryThatIsNoneIsAnError() throws Exception {
    Path other =
        Path.of(System.getProperty("sun.boot.library.path"), System.mapLibraryName("prefs"));
    assertRefused(sum("-Dtilefold.library=" + other), "tilefold.library", "some other library");
    assertRefused(sum("-Dtilefold.library=" + folder), "tilefold.library", "not a file");
    assertRefused(
        sum("-Dtilefold.library=missing.so"), "tilefold.library is missing.so: no such file");
  }

  @DisabledOnOs(WINDOWS)
  @Test
  void namedLibraryIsUsedWhoeverCanWriteIt() throws Exception {
    Path library = Files.setAttribute(Published.unpackLibrary(folder), "unix:mode", 0666);
    Files.setAttribute(folder, "unix:mode", 0777);
    assertLoadedFrom(library, sum("-Dtilefold.library=" + library));
  }

  @Test
  void stackTracesMayBeTurnedOff() throws Exception {
    assertLoaded(sum("-XX:-StackTraceInThrowable"));
  }

  @EnabledOnOs(LINUX)
  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void workersFollowTheProcessorsThatTheJvmSees(int processors) throws Exception {
    String quota = "-XX:ActiveProcessorCount=" + processors;
    assertEquals(
        String.valueOf(processors - 1),
        Subprocess.run(Published.command(JAVA, "Footprint", quota)));
  }

  @Test
  void nativeAccessIsSilentWhenEnabledAndNamedWhenDenied() throws Exception {
    String flag = "--enable-native-access=io.tilefold";
    assertLoaded(sumAsModuleOnJdk25(flag));
    assertRefused(sumAsModuleOnJdk25("--illegal-native-access=deny"), flag);
  }

  @Test
  @EnabledOnOs(LINUX)
  @EnabledOnJre(JRE.JAVA_17)
  void securityManagerNeedsOnlyTheDocumentedPermissions() throws Exception {
    String policy =
        """
        grant {
          permission java.util.PropertyPermission "*", "read,write";
          permission java.io.FilePermission "<<ALL FILES>>", "read,write,delete,readlink";
          permission java.lang.RuntimePermission "accessUserInformation";
          permission java.lang.RuntimePermission "loadLibrary.*";
        };
        """;
    Path file = Files.writeString(folder.resolve("policy"), policy);
    String output = sum("-Djava.security.manager", "-Djava.security.policy=" + file);
    assertLoaded(output.replaceAll("WARNING: .*\n", ""));
  }

  @Test
  @DisabledOnOs(WINDOWS)
  void moduleLoadsThoughItsJarWasReplaced() throws Exception {
    Path jar = Files.copy(Published.JAR, folder.resolve("tilefold.jar"));
    List<String> command =
        Published.moduleCommand(JAVA, jar, "ReplacedJar", "--enable-native-access=io.tilefold");
    command.add(jar.toString());
    assertLoaded(Subprocess.run(command));
  }

  /** Returns a wrapper that runs {@code mounts} in a namespace, with the test's folder as $0. */
  private List<String> afterMounting(String mounts) throws Exception {
    Process probe =
        new ProcessBuilder("sh", "-c", "unshare -rm sh -c '" + mounts + "' " + folder).start();
    assumeTrue(probe.waitFor() == 0, "this user can't have a mount namespace");
    return List.of("unshare", "-rm", "sh", "-c", mounts + " && exec \"$@\"", folder.toString());
  }

  private static String sumAsModuleOnJdk25(String flag) throws Exception {
    String java = System.getProperty("tilefold.test.java25");
    assumeFalse(java.isEmpty(), "JDK 25 is not installed");
    return Subprocess.run(Published.moduleCommand(java, Published.JAR, "Sum", flag));
  }

  private static String sum(String... flags) throws Exception {
    return sum(List.of(), flags);
  }

  private static String sum(List<String> wrapper, String... flags) throws Exception {
    List<String> command = new ArrayList<>(wrapper);
    command.addAll(Published.command(JAVA, "Sum", flags));
    // Newer JVMs warn of a missing java.io.tmpdir themselves.
    return Subprocess.run(command)
        .replace("WARNING: java.io.tmpdir directory does not exist\n", "");
  }

  private static Set<String> names(Path folder) {
    return Set.of(folder.toFile().list());
  }

  private static void assertLoaded(String output) {
    assertTrue(output.matches("6 tilefold .*"), output);
  }

  private static void assertLoadedFrom(Path place, String output) {
    assertLoaded(output);
    assertTrue(output.contains(place.toString()), output);
  }

  private static void assertRefused(String output, String... parts) {
    assertTrue(output.startsWith("java.lang.UnsatisfiedLinkError"), output);
    for (String part : parts) {
      assertTrue(output.contains(part), () -> "no \"" + part + "\" in: " + output);
    }
  }
}
