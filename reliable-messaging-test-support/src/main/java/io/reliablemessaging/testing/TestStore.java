package io.reliablemessaging.testing;

/** The stores that tests run against. */
public enum TestStore {
  EMBEDDED,
  POSTGRESQL,
  MARIADB,
  H2
}
