package io.tilefold.spark.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpillFileTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void readsRecordsOfAnyLengthBetweenWrites(boolean encrypted, @TempDir Path folder) {
    Path path = folder.resolve("spill");
    Random random = new Random(1);
    Map<Long, byte[]> records = new LinkedHashMap<>();
    try (SpillFile file = new SpillFile(path, encrypted, 600)) {
      for (int length : new int[] {1, 251, 252, 253, 100_000, 0, 17, 596}) {
        byte[] record = new byte[length];
        random.nextBytes(record);
        records.put(file.append(record), record);
        records.forEach((position, expected) -> assertArrayEquals(expected, file.read(position)));
      }
    }
    assertFalse(Files.exists(path));
  }

  @Test
  void equalRecordsAreEncryptedUnlike() {
    RecordCipher cipher = new RecordCipher();
    byte[] zeros = new byte[64];
    String first = new String(cipher.apply(zeros, 0), ISO_8859_1);
    String second = new String(cipher.apply(zeros, 1), ISO_8859_1);
    assertEquals(zeros.length, first.length());
    assertNotEquals(new String(zeros, ISO_8859_1), first);
    assertFalse(first.contains(second.substring(0, 16)), "two records share a counter");
  }
}
