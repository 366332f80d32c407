package io.reliablemessaging.testing;

import java.util.concurrent.Callable;

/** Spares tests the checked exceptions of their own set-up. */
public final class Unchecked {

  private Unchecked() {}

  public static <T> T call(Callable<T> action) {
    try {
      return action.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
