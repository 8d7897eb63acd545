package io.tilefold.loader;

import static java.nio.file.attribute.PosixFilePermission.OWNER_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OWNER_READ;
import static java.nio.file.attribute.PosixFilePermission.OWNER_WRITE;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Writes copies of the native library that only this user can open, and clears old ones away.
 *
 * <p>Every load gets a new file, and no other is ever opened. So JVMs that start together share
 * nothing, and each class loader has the file of its own that the JVM demands.
 */
final class LibraryFiles {
  private static final String PREFIX = "tilefold-unpacked-";

  /** A younger copy may belong to a JVM that is about to load it. */
  private static final long ABANDONED_AFTER_MILLIS = 5 * 60 * 1000;

  private static final int STICKY = 01000;
  private static final int GROUP_WRITES = 020;
  private static final int OTHERS_WRITE = 02;

  /** Windows has access lists instead, under which a temp folder's files are their creator's. */
  private static final boolean UNIX =
      FileSystems.getDefault().supportedFileAttributeViews().contains("unix");

  private LibraryFiles() {}

  /**
   * Writes {@code library} to a new file in {@code folder}, with a name that ends in {@code name}.
   * Unless the folder is trusted, it is refused if another user could replace that file.
   */
  static Path unpack(InputStream library, Path folder, boolean isTrusted, String name)
      throws IOException {
    // Files.createTempFile would spend half of the load time on seeding a SecureRandom.
    String unique = Long.toHexString(ThreadLocalRandom.current().nextLong());
    Path file = folder.toRealPath().resolve(PREFIX + unique + "-" + name);
    Files.createFile(file, ownerOnly());
    try {
      if (UNIX && !isTrusted) {
        requireOnlyOwnerCanReplace(file);
      }
      write(library, file);
    } catch (IOException e) {
      delete(file.toFile());
      throw e;
    }
    return file;
  }

  /** Uses no channel, which would close itself on a thread that is interrupted. */
  private static void write(InputStream library, Path file) throws IOException {
    try (OutputStream out = new FileOutputStream(file.toFile(), /* append= */ true)) {
      // Pieces this large are quickest: transferTo takes small ones, and the whole takes new pages.
      byte[] piece = new byte[128 << 10];
      for (int length; (length = library.read(piece)) >= 0; ) {
        out.write(piece, 0, length);
      }
    }
  }

  /** Deletes the copies of JVMs that were killed while loading, or that ran on Windows. */
  static void deleteAbandoned(Path folder) {
    String[] names = folder.toFile().list();
    if (names == null) {
      return;
    }
    long cutoff = System.currentTimeMillis() - ABANDONED_AFTER_MILLIS;
    for (String name : names) {
      if (name.startsWith(PREFIX)) {
        File copy = folder.resolve(name).toFile();
        if (copy.lastModified() < cutoff) {
          delete(copy);
        }
      }
    }
  }

  /** Deletes a copy if it can. Windows keeps one that is loaded, which a later start removes. */
  static void delete(File copy) {
    boolean unused = copy.delete();
  }

  /** Whoever may write to any folder above a file can put another file in its place. */
  private static void requireOnlyOwnerCanReplace(Path file) throws IOException {
    int user = owner(file);
    // In a user namespace the administrator's files show another number than 0.
    int administrator = owner(file.getRoot());
    for (Path folder = file.getParent(); folder != null; folder = folder.getParent()) {
      int writeBits = writeBits(folder);
      if ((writeBits & OTHERS_WRITE) != 0) {
        throw new IOException("every user may write to " + folder);
      }
      int owner = owner(folder);
      if (owner != user && owner != administrator && owner != 0) {
        throw new IOException("another user owns " + folder);
      }
      if ((writeBits & GROUP_WRITES) != 0 && !hasOwnersPrivateGroup(folder)) {
        throw new IOException("a group of users may write to " + folder);
      }
    }
  }

  /** Leaves out the right to write to a sticky folder, which doesn't reach other users' files. */
  private static int writeBits(Path folder) throws IOException {
    int mode = (Integer) Files.getAttribute(folder, "unix:mode");
    return (mode & STICKY) != 0 ? 0 : mode;
  }

  private static int owner(Path path) throws IOException {
    return (Integer) Files.getAttribute(path, "unix:uid");
  }

  /** Many systems give each user a group of the same name, and let it write to all they make. */
  private static boolean hasOwnersPrivateGroup(Path folder) throws IOException {
    PosixFileAttributes attributes = Files.readAttributes(folder, PosixFileAttributes.class);
    return attributes.group().getName().equals(attributes.owner().getName());
  }

  private static FileAttribute<?>[] ownerOnly() {
    if (!UNIX) {
      return new FileAttribute<?>[0];
    }
    return new FileAttribute<?>[] {
      PosixFilePermissions.asFileAttribute(Set.of(OWNER_READ, OWNER_WRITE, OWNER_EXECUTE))
    };
  }
}
