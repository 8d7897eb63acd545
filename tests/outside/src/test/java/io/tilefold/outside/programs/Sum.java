package io.tilefold.outside.programs;

import io.tilefold.Reduce;
import io.tilefold.Tilefold;

/** Prints 6 and the description, or the error that two calls in a row agree on. */
public final class Sum {
  private Sum() {}

  public static void main(String[] args) {
    String first = attempt();
    if (!first.equals(attempt()) || first.startsWith("6") != Tilefold.isAvailable()) {
      throw new AssertionError("the outcome changed after: " + first);
    }
    System.out.println(first);
    // Like a kill, this runs no shutdown hook.
    Runtime.getRuntime().halt(0);
  }

  private static String attempt() {
    try {
      return Reduce.wideSum(new int[] {1, 2, 3}) + " " + Tilefold.describe();
    } catch (UnsatisfiedLinkError e) {
      return e.toString();
    }
  }
}
