package io.tilefold.spark.internal;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/**
 * A temporary file of records that can be read in any order, which Spark's own spills cannot. Its
 * end stays in memory, so a short one never reaches the disk.
 */
final class SpillFile implements AutoCloseable {
  /** Most records are shorter, and take one read. */
  private static final int FIRST_READ_BYTES = 256;

  /** The JDK copies each write to native memory, which the thread then keeps. */
  private static final int MAX_WRITE_BYTES = 1 << 16;

  /** Spark's largest page, unless it is told otherwise. */
  private static final long MAX_TAIL_BYTES = 64 << 20;

  private final FileChannel channel;
  private final @Nullable RecordCipher cipher;
  private final int tailLimit;

  /** The records that are not written yet, each after its length. */
  private ByteBuffer tail = ByteBuffer.allocate(0);

  private long written;

  SpillFile(Path path, boolean encrypted, int tailLimit) {
    this.tailLimit = tailLimit;
    cipher = encrypted ? new RecordCipher() : null;
    try {
      channel = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Opens a file that is placed, encrypted, counted and deleted as the task's spills are. So many
   * files share one page of memory, whose size Spark fits to the executor.
   */
  static SpillFile forTask(int files) {
    SparkEnv spark = SparkEnv.get();
    SpillFile file =
        new SpillFile(
            spark.blockManager().diskBlockManager().createTempLocalBlock()._2().toPath(),
            spark.serializerManager().encryptionEnabled(),
            (int) Math.min(spark.memoryManager().pageSizeBytes(), MAX_TAIL_BYTES) / files);
    TaskCompletionListener close =
        task -> {
          task.taskMetrics().incDiskBytesSpilled(file.written);
          file.close();
        };
    TaskContext.get().addTaskCompletionListener(close);
    return file;
  }

  /** Returns the record's position. */
  long append(byte[] record) {
    makeRoom(Integer.BYTES + record.length);
    long position = written + tail.position();
    tail.putInt(record.length).put(crypt(record, position));
    return position;
  }

  byte[] read(long position) {
    if (position >= written) {
      int start = (int) (position - written) + Integer.BYTES;
      int length = tail.getInt(start - Integer.BYTES);
      return crypt(Arrays.copyOfRange(tail.array(), start, start + length), position);
    }
    ByteBuffer start = ByteBuffer.allocate((int) Math.min(FIRST_READ_BYTES, written - position));
    fill(start, position);
    ByteBuffer record = ByteBuffer.allocate(start.getInt(0));
    int present = Math.min(record.limit(), start.limit() - Integer.BYTES);
    fill(record.put(start.array(), Integer.BYTES, present), position + Integer.BYTES);
    return crypt(record.array(), position);
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void makeRoom(int bytes) {
    if (bytes > tailLimit - tail.position()) {
      writeTail();
    }
    if (bytes > tail.remaining()) {
      int doubled = (int) Math.min(2L * tail.capacity(), tailLimit);
      tail = ByteBuffer.allocate(Math.max(doubled, tail.position() + bytes)).put(tail.flip());
    }
  }

  private void writeTail() {
    try {
      for (int done = 0; done < tail.position(); ) {
        int length = Math.min(MAX_WRITE_BYTES, tail.position() - done);
        done += channel.write(ByteBuffer.wrap(tail.array(), done, length));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    written += tail.position();
    tail.clear();
  }

  /** Fills the rest of a buffer whose first byte stands at the position. */
  private void fill(ByteBuffer buffer, long position) {
    try {
      while (buffer.hasRemaining()) {
        if (channel.read(buffer, position + buffer.position()) < 0) {
          throw new EOFException("A spill file of tilefold-spark was cut short");
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private byte[] crypt(byte[] record, long position) {
    return cipher == null ? record : cipher.apply(record, position);
  }
}
