package io.tilefold.examples.gpt;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.tilefold.View;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** A model's settings, and its tensors as views of the mapped file. */
final class Checkpoint {
  static final String WEIGHTS = "model.safetensors";

  private record Tensor(String type, JsonElement shape, ByteBuffer bytes) {}

  private final Gson gson = new Gson();
  private final Map<String, Tensor> tensors = new HashMap<>();
  private final Config config;

  /** A safetensors file has the length of a JSON header, that header, and the tensors' bytes. */
  Checkpoint(Path folder) throws IOException {
    config = new Config(folder);
    try (FileChannel file = FileChannel.open(folder.resolve(WEIGHTS))) {
      long length = file.size() < 8 ? -1 : map(file, 0, 8).order(LITTLE_ENDIAN).getLong();
      String text = UTF_8.decode(map(file, 8, length)).toString();
      JsonObject header = gson.fromJson(text, JsonObject.class);
      header.remove("__metadata__");
      for (String name : header.keySet()) {
        JsonObject entry = header.getAsJsonObject(name);
        long[] ends = gson.fromJson(entry.get("data_offsets"), long[].class);
        ByteBuffer bytes = map(file, 8 + length + ends[0], ends[1] - ends[0]);
        Tensor tensor = new Tensor(entry.get("dtype").getAsString(), entry.get("shape"), bytes);
        tensors.put(name.replace("transformer.", ""), tensor);
      }
    }
  }

  Config config() {
    return config;
  }

  long[] shape(String name) {
    return gson.fromJson(tensor(name).shape(), long[].class);
  }

  /** Returns a tensor's elements along one axis. */
  View elements(String name) {
    Tensor tensor = tensor(name);
    ByteBuffer bytes = tensor.bytes();
    if (bytes.alignmentOffset(0, Float.BYTES) != 0) {
      // Older files have no padding, and tilefold would align their weights again for each token.
      bytes = ByteBuffer.allocateDirect(bytes.capacity()).put(0, bytes, 0, bytes.capacity());
    }
    return switch (tensor.type()) {
      case "F32" -> View.of(bytes, float.class, LITTLE_ENDIAN);
      case "F16" -> View.of(bytes, short.class, LITTLE_ENDIAN).asFloat16();
      case "BF16" -> View.of(bytes, short.class, LITTLE_ENDIAN).asBfloat16();
      default -> throw new IllegalArgumentException(name + " holds " + tensor.type());
    };
  }

  private Tensor tensor(String name) {
    Tensor tensor = tensors.get(name);
    if (tensor == null) {
      throw new IllegalArgumentException(WEIGHTS + " has no " + name + ": is this a GPT-2?");
    }
    return tensor;
  }

  private static ByteBuffer map(FileChannel file, long start, long length) throws IOException {
    if (length < 0 || length > file.size() - start) {
      throw new IllegalArgumentException(WEIGHTS + " is cut short, or is no safetensors file");
    }
    return file.map(FileChannel.MapMode.READ_ONLY, start, length);
  }
}
