package io.tilefold.loader;

import java.io.File;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.security.CodeSource;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/** Opens the files that are packed beside these classes. */
final class Resources {
  private Resources() {}

  /** The name is relative to the API's package, wherever shading has moved that. */
  static @Nullable InputStream open(String name) throws IOException {
    String own = Resources.class.getPackageName();
    String path = own.substring(0, own.lastIndexOf('.') + 1).replace('.', '/') + name;
    // A class loader goes through a jar: URL, whose first use takes a third of the load time.
    File file = ownJar();
    if (file != null) {
      ZipFile jar = new ZipFile(file);
      ZipEntry entry = jar.getEntry(path);
      if (entry != null) {
        return new FilterInputStream(jar.getInputStream(entry)) {
          @Override
          public void close() throws IOException {
            jar.close();
          }
        };
      }
      jar.close();
    }
    return Resources.class.getResourceAsStream("/" + path);
  }

  /**
   * Returns null where the classes come from a folder or a nested jar, and for a named module,
   * which reads from the jar that it has open already.
   */
  private static @Nullable File ownJar() {
    try {
      CodeSource source = Resources.class.getProtectionDomain().getCodeSource();
      URL location = source == null ? null : source.getLocation();
      if (location == null || Resources.class.getModule().isNamed()) {
        return null;
      }
      File file = new File(location.toURI());
      return file.getName().endsWith(".jar") && file.isFile() ? file : null;
    } catch (URISyntaxException | IllegalArgumentException | SecurityException unknown) {
      return null;
    }
  }
}
