package io.reliablemessaging.benchmark;

import io.reliablemessaging.testing.TestStore;
import java.util.Locale;

/** A product with one way to run it: a column of the report. */
public enum Provider {
  EMBEDDED(Product.RELIABLE_MESSAGING, Messages.IN_FILES, TestStore.POSTGRESQL),
  ARTEMIS(Product.ARTEMIS, Messages.IN_FILES, TestStore.POSTGRESQL),
  ACTIVEMQ(Product.ACTIVEMQ, Messages.IN_FILES, TestStore.POSTGRESQL),
  POSTGRESQL(Product.RELIABLE_MESSAGING, Messages.IN_DATABASE, TestStore.POSTGRESQL),
  ARTEMIS_TCP(Product.ARTEMIS, Messages.IN_ANOTHER_JVM, TestStore.POSTGRESQL),
  ACTIVEMQ_TCP(Product.ACTIVEMQ, Messages.IN_ANOTHER_JVM, TestStore.POSTGRESQL),
  DB_SCHEDULER(Product.DB_SCHEDULER, Messages.IN_DATABASE, TestStore.POSTGRESQL),
  MODULITH(Product.MODULITH, Messages.IN_DATABASE, TestStore.POSTGRESQL),
  ARTEMIS_POSTGRESQL(Product.ARTEMIS, Messages.IN_DATABASE, TestStore.POSTGRESQL),
  ACTIVEMQ_POSTGRESQL(Product.ACTIVEMQ, Messages.IN_DATABASE, TestStore.POSTGRESQL),
  MARIADB(Product.RELIABLE_MESSAGING, Messages.IN_DATABASE, TestStore.MARIADB),
  ARTEMIS_TCP_MARIADB(Product.ARTEMIS, Messages.IN_ANOTHER_JVM, TestStore.MARIADB),
  ACTIVEMQ_TCP_MARIADB(Product.ACTIVEMQ, Messages.IN_ANOTHER_JVM, TestStore.MARIADB),
  ARTEMIS_MARIADB(Product.ARTEMIS, Messages.IN_DATABASE, TestStore.MARIADB),
  ACTIVEMQ_MARIADB(Product.ACTIVEMQ, Messages.IN_DATABASE, TestStore.MARIADB);

  private enum Messages {
    IN_FILES,
    IN_ANOTHER_JVM,
    IN_DATABASE
  }

  private final Product product;
  private final Messages messages;
  private final TestStore database;

  Provider(Product product, Messages messages, TestStore database) {
    this.product = product;
    this.messages = messages;
    this.database = database;
  }

  public Product product() {
    return product;
  }

  public boolean isOurs() {
    return product == Product.RELIABLE_MESSAGING;
  }

  /** Whether the messages are in a database server, rather than in files. */
  public boolean storesInDatabase() {
    return messages == Messages.IN_DATABASE;
  }

  /** Whether the broker has a JVM of its own. */
  public boolean isRemote() {
    return messages == Messages.IN_ANOTHER_JVM;
  }

  /** The server for the application's rows, and for the messages if they are in a database. */
  public TestStore database() {
    return database;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
