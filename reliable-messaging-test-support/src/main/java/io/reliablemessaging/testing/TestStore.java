package io.reliablemessaging.testing;

import java.util.stream.Stream;

/** The stores that tests run against. */
public enum TestStore {
  EMBEDDED,
  POSTGRESQL,
  MARIADB,
  H2;

  /**
   * The stores for a suite that is too long to run on all of them in every build. The property
   * {@code stores} chooses others, and the soak profile lists all in it.
   */
  public static Stream<TestStore> selected() {
    return Stream.of(System.getProperty("stores", "EMBEDDED,POSTGRESQL").split(","))
        .map(TestStore::valueOf);
  }

  /** Those of the {@link #selected()} stores that are an application's own database. */
  public static Stream<TestStore> databases() {
    return selected().filter(store -> store != EMBEDDED);
  }

  /** Those of the {@link #selected()} stores that run in a process of their own. */
  public static Stream<TestStore> servers() {
    return databases().filter(store -> store != H2);
  }
}
