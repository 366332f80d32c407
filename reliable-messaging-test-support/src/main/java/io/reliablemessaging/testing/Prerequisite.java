package io.reliablemessaging.testing;

import java.nio.file.Path;
import org.opentest4j.TestAbortedException;

/** What a test does when the machine lacks a program that it needs. */
public final class Prerequisite {

  private Prerequisite() {}

  /** Finds a program, and treats it as {@link #missing} if there is none. */
  public static Path program(String name) {
    return Processes.find(name).orElseThrow(() -> missing(name + " installed on this machine"));
  }

  /** Returns the exception to throw: it skips the test, or fails it when {@code CI=true}. */
  public static RuntimeException missing(String what) {
    String reason = "this test needs " + what;
    if (Boolean.parseBoolean(System.getenv("CI"))) {
      return new IllegalStateException("CI=true allows no skipping, and " + reason);
    }
    System.err.println("SKIPPED: " + reason);
    return new TestAbortedException(reason);
  }
}
