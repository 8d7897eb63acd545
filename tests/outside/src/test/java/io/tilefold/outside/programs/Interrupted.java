package io.tilefold.outside.programs;

/** Makes the first calls of two class loaders on an interrupted thread, and prints the flag. */
public final class Interrupted {
  private Interrupted() {}

  public static void main(String[] args) throws Exception {
    Thread.currentThread().interrupt();
    String first = new Fingerprint().get();
    try (Isolated loader = new Isolated()) {
      System.out.println(first.equals(loader.fingerprint()) + " " + Thread.interrupted());
    }
  }
}
