package io.tilefold.bridge;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class NativeHandleTest {
  private final BlockingQueue<Long> freed = new LinkedBlockingQueue<>();

  @Test
  void closingFreesOnce() {
    NativeHandle handle = new NativeHandle("thing", 7, 0, freed::add);
    handle.close();
    handle.close();
    assertEquals(
        "the thing is closed",
        assertThrows(IllegalStateException.class, handle::acquire).getMessage());
    assertEquals(List.of(7L), List.copyOf(freed));
  }

  @Test
  void theLastRunningCallFrees() {
    NativeHandle handle = new NativeHandle("thing", 7, 0, freed::add);
    assertEquals(7, handle.acquire());
    assertEquals(7, handle.acquire());
    handle.close();
    assertThrows(IllegalStateException.class, handle::acquire);
    handle.release();
    assertEquals(List.of(), List.copyOf(freed));
    handle.release();
    assertEquals(List.of(7L), List.copyOf(freed));
  }

  @Test
  void aDependentIsClosedWithItsOwner() {
    NativeHandle owner = new NativeHandle("owner", 1, 0, freed::add);
    NativeHandle early = owner.own(new NativeHandle("early", 2, 0, freed::add));
    owner.close();
    assertThrows(IllegalStateException.class, early::acquire);
    assertThrows(
        IllegalStateException.class, () -> owner.own(new NativeHandle("late", 3, 0, freed::add)));
    assertEquals(List.of(1L, 2L, 3L), List.copyOf(freed));
  }

  @Test
  void aForgottenHandleIsFreed() throws InterruptedException {
    useAndForget();
    Long address = null;
    for (int attempt = 0; attempt < 100 && address == null; attempt++) {
      System.gc();
      address = freed.poll(100, TimeUnit.MILLISECONDS);
    }
    assertEquals(7L, address);
  }

  private void useAndForget() {
    NativeHandle handle = new NativeHandle("thing", 7, 0, freed::add);
    assertEquals(7, handle.acquire());
    handle.release();
  }
}
