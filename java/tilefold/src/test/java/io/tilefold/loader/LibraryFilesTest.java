package io.tilefold.loader;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.condition.OS.WINDOWS;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where another user could replace the copy, it is written only if the folder is trusted. */
@Tag("once")
@DisabledOnOs(WINDOWS)
class LibraryFilesTest {
  private static final byte[] LIBRARY = {1, 2, 3};

  private Path outer;
  private Path inner;

  @BeforeEach
  void makeFolders(@TempDir Path temp) throws IOException {
    outer = temp.toRealPath();
    inner = Files.createDirectory(outer.resolve("inner"));
  }

  @Test
  void folderThatIsOpenToAllMustBeStickyOrTrusted() throws IOException {
    Files.setAttribute(outer, "unix:mode", 0777);
    assertNeedsTrust("every user may write to");

    Files.setAttribute(outer, "unix:mode", 01777);
    assertUnpacks(outer, false);
    assertUnpacks(inner, false);
  }

  @EnabledIfSystemProperty(named = "user.name", matches = "root")
  @ParameterizedTest
  @CsvSource({"unix:uid, another user owns", "unix:gid, a group of users may write to"})
  void folderOfAnotherUserOrGroupMustBeTrusted(String attribute, String cause) throws IOException {
    Files.setAttribute(outer, attribute, 12345);
    Files.setAttribute(outer, "unix:mode", 02775);
    assertNeedsTrust(cause);
  }

  private void assertNeedsTrust(String cause) throws IOException {
    for (Path folder : List.of(outer, inner)) {
      String[] before = folder.toFile().list();
      IOException refusal = assertThrows(IOException.class, () -> unpack(folder, false));
      assertEquals(cause + " " + outer, refusal.getMessage());
      assertArrayEquals(before, folder.toFile().list());
      assertUnpacks(folder, true);
    }
  }

  private static void assertUnpacks(Path folder, boolean isTrusted) throws IOException {
    Path copy = unpack(folder, isTrusted);
    assertEquals(folder, copy.getParent());
    assertArrayEquals(LIBRARY, Files.readAllBytes(copy));
    assertEquals("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(copy)));
  }

  private static Path unpack(Path folder, boolean isTrusted) throws IOException {
    return LibraryFiles.unpack(new ByteArrayInputStream(LIBRARY), folder, isTrusted, "library");
  }
}
