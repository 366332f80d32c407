package io.reliablemessaging.testing;

import java.util.Map;

/** Shifts the wall clock of a process with Debian's libfaketime. */
public final class FakeTime {

  private FakeTime() {}

  /** The environment for a clock that is off by an offset such as {@code -10m} or {@code +15y}. */
  public static Map<String, String> shiftedBy(String offset) {
    Prerequisite.program("faketime");
    return Map.of(
        "LD_PRELOAD", "/usr/$LIB/faketime/libfaketimeMT.so.1",
        "FAKETIME", offset,
        "FAKETIME_DONT_FAKE_MONOTONIC", "1",
        // With this work-around on, every timed wait in a JVM ends at once.
        "FAKETIME_FORCE_MONOTONIC_FIX", "0");
  }
}
