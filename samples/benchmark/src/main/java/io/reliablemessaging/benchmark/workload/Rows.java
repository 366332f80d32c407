package io.reliablemessaging.benchmark.workload;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.util.List;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;

/** Writes the application's own rows, in the current transaction. */
interface Rows {
  String ORDERS = "orders";
  String SHIPMENTS = "shipments";
  String SHIP = "INSERT INTO shipments (id, state) VALUES (?, 'packed')";

  void addOrder(int id);

  void addShipment(int id);

  static void createTables(App app) {
    JdbcTemplate jdbc = app.bean(JdbcTemplate.class);
    for (String table : List.of(ORDERS, SHIPMENTS)) {
      jdbc.execute("DROP TABLE IF EXISTS " + table);
      jdbc.execute(
          "CREATE TABLE " + table + " (id integer PRIMARY KEY, state varchar(20) NOT NULL)");
    }
  }

  /** A listener ticks its message off before it commits, so the last rows may come later. */
  static void awaitCount(JdbcTemplate jdbc, String table, int expected) {
    try {
      Awaitility.await()
          .dontCatchUncaughtExceptions()
          .atMost(App.PATIENCE)
          .until(() -> count(jdbc, table) == expected);
    } catch (ConditionTimeoutException e) {
      throw new IllegalStateException(
          table + " has " + count(jdbc, table) + " rows and should have " + expected);
    }
  }

  private static int count(JdbcTemplate jdbc, String table) {
    return JdbcClient.create(jdbc)
        .sql("SELECT count(*) FROM " + table)
        .query(Integer.class)
        .single();
  }

  record Jdbc(JdbcTemplate jdbc) implements Rows {
    @Override
    public void addOrder(int id) {
      jdbc.update("INSERT INTO orders (id, state) VALUES (?, 'placed')", id);
    }

    @Override
    public void addShipment(int id) {
      jdbc.update(SHIP, id);
    }
  }

  /** Hibernate writes each row when the transaction commits, which is after the send. */
  record Jpa(EntityManager entities) implements Rows {
    @Override
    public void addOrder(int id) {
      Purchase order = new Purchase();
      order.id = id;
      entities.persist(order);
    }

    @Override
    public void addShipment(int id) {
      Shipment shipment = new Shipment();
      shipment.id = id;
      entities.persist(shipment);
    }
  }

  @Entity
  @Table(name = ORDERS)
  class Purchase {
    @Id int id;
    String state = "placed";
  }

  @Entity
  @Table(name = SHIPMENTS)
  class Shipment {
    @Id int id;
    String state = "packed";
  }
}
