package io.reliablemessaging.docs;

import io.reliablemessaging.QueueClient;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.web.client.RestClient;

/** The beans and types that the examples of the README and the recipes take for granted. */
public abstract class Surroundings {

  @Autowired protected JmsTemplate jms;
  @Autowired protected QueueClient queues;
  @Autowired protected ApplicationEventPublisher events;
  @Autowired protected RestClient restClient;
  @Autowired protected Mailer mailer;
  @Autowired protected Tables orders;
  @Autowired protected Tables shipments;

  public record Order(long id) {}

  public record Product(String sku, int price) {}

  public record Parcel(String address) {}

  public record Shipment(long orderId) {
    public static Shipment of(Order order) {
      return new Shipment(order.id());
    }
  }

  public record Checkout(JmsTemplate jms) {
    public void place(Order order) {
      jms.convertAndSend("orders", order);
    }
  }

  public interface Mailer {
    void remind(long orderId);

    void report(String kind);

    void announce(String album, int failed);

    void welcome(String address);
  }

  /** Stands for the application's repositories. */
  public record Tables(JdbcTemplate db) {
    static final String SCHEMA =
        """
        create table orders (id bigint primary key, paid boolean default false);
        create table shipments (id bigint primary key);
        create table greetings (name varchar(100));
        """;

    public void save(Order order) {
      db.update("insert into orders (id) values (?)", order.id());
    }

    public void save(Shipment shipment) {
      db.update("insert into shipments values (?)", shipment.orderId());
    }

    public void markPaid(long id) {
      db.update("update orders set paid = true where id = ?", id);
    }
  }
}
