package io.tilefold.spark.internal;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.KeyGenerator;
import javax.crypto.SecretKey;
import javax.crypto.spec.IvParameterSpec;

/** Encrypts the records of one {@link SpillFile}, with a key that never leaves memory. */
final class RecordCipher {
  private static final int KEY_BITS = 256;

  private final SecretKey key;
  private final Cipher cipher;

  RecordCipher() {
    try {
      KeyGenerator keys = KeyGenerator.getInstance("AES");
      keys.init(KEY_BITS);
      key = keys.generateKey();
      // What Spark uses for its own spills.
      cipher = Cipher.getInstance("AES/CTR/NoPadding");
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Encrypts or decrypts. The position is the counter's high half, so no two records share one. */
  byte[] apply(byte[] record, long position) {
    byte[] counter = ByteBuffer.allocate(cipher.getBlockSize()).putLong(position).array();
    try {
      cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(counter));
      return cipher.doFinal(record);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
