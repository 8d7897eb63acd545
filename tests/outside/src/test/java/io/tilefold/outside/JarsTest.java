package io.tilefold.outside;

import static java.lang.reflect.Modifier.isNative;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.Buffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is in the published files. */
class JarsTest {
  @ParameterizedTest
  @ValueSource(strings = {"tilefold", "tilefold-neureka", "tilefold-spark"})
  void artifactIsCompleteAndBearsNoBuildTime(String artifact) throws IOException {
    String pom = Files.readString(Published.file(artifact, ".pom"));
    for (String element :
        List.of("<name>" + artifact, "<description>", "<name>MIT", "<developer>")) {
      assertTrue(pom.contains(element), element);
    }
    for (String ending : List.of(".jar", "-sources.jar", "-javadoc.jar")) {
      try (ZipFile jar = new ZipFile(Published.file(artifact, ending).toFile())) {
        assertNotNull(jar.getEntry("META-INF/LICENSE"));
        List<LocalDateTime> times = jar.stream().map(ZipEntry::getTimeLocal).distinct().toList();
        assertEquals(List.of(LocalDateTime.of(1980, 2, 1, 0, 0)), times);
      }
    }
  }

  @Test
  void coreIsAModuleForJava11ThatDependsOnNothing() throws IOException {
    ModuleDescriptor module =
        ModuleFinder.of(Published.JAR).find("io.tilefold").orElseThrow().descriptor();
    assertFalse(module.isAutomatic());
    assertEquals("[io.tilefold]", module.exports().toString());
    assertFalse(Files.readString(Published.file("tilefold", ".pom")).contains("<dependency>"));
    assertEquals(55, entry("io/tilefold/Reduce.class")[7], "class file version");
  }

  @Test
  void licencesOfTheLinkedCratesAreInside() throws IOException {
    String notices = new String(entry("META-INF/THIRD-PARTY-LICENSES"), UTF_8);
    assertTrue(notices.contains("rayon-core (LICENSE-MIT)"));
    assertFalse(notices.contains("proptest"), "only the tests use it");
    List<String> crates =
        Pattern.compile("(?m)^  (\\S+) \\d\\S* \\(")
            .matcher(notices)
            .results()
            .map(crate -> crate.group(1))
            .toList();
    assertTrue(crates.contains("dlopen2"), "it ships no licence file");
    for (String crate : crates) {
      assertTrue(notices.contains("\n" + crate + " ("), crate + " has no licence text");
    }
    assertFalse(notices.contains("<copyright holders>"));
    assertTrue(Files.readString(Published.file("tilefold", ".pom")).contains("<name>Apache-2.0"));
  }

  @Test
  void graalMetadataNamesEveryClassThatTheLibraryLooksUp(@TempDir Path folder) throws Exception {
    Set<String> used = new TreeSet<>();
    String library = Files.readString(Published.unpackLibrary(folder), ISO_8859_1);
    Pattern.compile("(java/lang/\\w+)\0")
        .matcher(library)
        .results()
        .forEach(name -> used.add(name.group(1).replace('/', '.')));
    try (ZipFile jar = new ZipFile(Published.JAR.toFile());
        URLClassLoader loader = new URLClassLoader(new URL[] {Published.JAR.toUri().toURL()})) {
      for (String file : jar.stream().map(ZipEntry::getName).toList()) {
        if (file.startsWith("io/") && file.endsWith(".class")) {
          Class<?> type = loader.loadClass(file.replace(".class", "").replace('/', '.'));
          if (Stream.of(type.getDeclaredMethods()).anyMatch(m -> isNative(m.getModifiers()))) {
            used.add(type.getName());
          }
        }
      }
    }

    String config =
        new String(entry("META-INF/native-image/io.tilefold/tilefold/jni-config.json"), UTF_8);
    Set<String> listed = new TreeSet<>();
    Pattern.compile("\"name\": \"(\\w+\\.[\\w.]+)\"")
        .matcher(config)
        .results()
        .forEach(name -> listed.add(name.group(1)));
    // The library reads fields of these through their instances, and so doesn't name them.
    for (String buffer : listed.stream().filter(name -> name.startsWith("java.nio.")).toList()) {
      assertTrue(Buffer.class.isAssignableFrom(Class.forName(buffer)), buffer);
      listed.remove(buffer);
    }
    assertEquals(used, listed);
  }

  private static byte[] entry(String name) throws IOException {
    try (ZipFile jar = new ZipFile(Published.JAR.toFile())) {
      ZipEntry entry = jar.getEntry(name);
      assertNotNull(entry, name);
      return jar.getInputStream(entry).readAllBytes();
    }
  }
}
