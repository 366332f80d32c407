package io.reliablemessaging.benchmark;

import io.reliablemessaging.testing.TestStore;
import java.util.Locale;

/** A product with one way to run it: a column of the report. */
public enum Provider {
  EMBEDDED(Product.RELIABLE_MESSAGING, TestStore.EMBEDDED),
  ARTEMIS(Product.ARTEMIS, TestStore.EMBEDDED),
  ACTIVEMQ(Product.ACTIVEMQ, TestStore.EMBEDDED),
  POSTGRESQL(Product.RELIABLE_MESSAGING, TestStore.POSTGRESQL),
  ARTEMIS_TCP(Product.ARTEMIS, TestStore.EMBEDDED),
  ACTIVEMQ_TCP(Product.ACTIVEMQ, TestStore.EMBEDDED),
  ARTEMIS_POSTGRESQL(Product.ARTEMIS, TestStore.POSTGRESQL),
  ACTIVEMQ_POSTGRESQL(Product.ACTIVEMQ, TestStore.POSTGRESQL),
  MARIADB(Product.RELIABLE_MESSAGING, TestStore.MARIADB),
  ARTEMIS_MARIADB(Product.ARTEMIS, TestStore.MARIADB),
  ACTIVEMQ_MARIADB(Product.ACTIVEMQ, TestStore.MARIADB);

  private final Product product;
  private final TestStore store;

  Provider(Product product, TestStore store) {
    this.product = product;
    this.store = store;
  }

  public Product product() {
    return product;
  }

  public boolean isOurs() {
    return product == Product.RELIABLE_MESSAGING;
  }

  /** Whether the messages are in a database server, rather than in files. */
  public boolean storesInDatabase() {
    return store != TestStore.EMBEDDED;
  }

  /** Whether the broker has a JVM of its own. */
  public boolean isRemote() {
    return this == ARTEMIS_TCP || this == ACTIVEMQ_TCP;
  }

  /** The server for the application's rows, and for the messages if they are in a database. */
  public TestStore database() {
    return storesInDatabase() ? store : TestStore.POSTGRESQL;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
