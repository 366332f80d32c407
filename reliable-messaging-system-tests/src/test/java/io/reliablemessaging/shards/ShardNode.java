package io.reliablemessaging.shards;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueShards;
import io.reliablemessaging.testing.ThreadShard;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** A node that sells in each shard at a steady rate, and ships and bills what any node has sold. */
@EnableAutoConfiguration(
    excludeName = "org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration")
class ShardNode {

  static final String STARTED = "The node has started";
  static final String STOPPED = "The senders have stopped";
  private static final Duration PAUSE = Duration.ofMillis(40);

  record Shard(String url, String username, String password) {}

  static class Shards extends ThreadShard implements QueueShards {

    private final Map<String, Shard> all;

    Shards(Map<String, Shard> all) {
      this.all = all;
    }

    @Override
    public Collection<String> names() {
      return all.keySet();
    }
  }

  static class Listeners {

    private final JdbcTemplate jdbc;
    private final QueueClient queues;

    Listeners(JdbcTemplate jdbc, QueueClient queues) {
      this.jdbc = jdbc;
      this.queues = queues;
    }

    @JmsListener(destination = "orders", concurrency = "6")
    @Transactional
    public void ship(String id, @Header("JMS_RM_Shard") String shard) {
      jdbc.update("INSERT INTO shipment VALUES (?, ?)", id, shard);
      queues.to("bills").group("group-" + id.hashCode() % 8).send(id);
    }

    @JmsListener(destination = "bills", concurrency = "6")
    @Transactional
    public void bill(String id, @Header("JMS_RM_Shard") String shard) {
      jdbc.update("INSERT INTO bill VALUES (?, ?)", id, shard);
    }
  }

  @Bean
  Shards shards(Environment environment) {
    return new Shards(
        Binder.get(environment).bind("shards", Bindable.mapOf(String.class, Shard.class)).get());
  }

  /** With HikariCP's default time-out, a listener in a stopped shard hangs for 30 s. */
  @Bean
  DataSource dataSource(Shards shards) {
    Map<Object, Object> pools = new HashMap<>();
    shards.all.forEach(
        (name, shard) -> {
          var pool = new HikariDataSource();
          pool.setJdbcUrl(shard.url());
          pool.setUsername(shard.username());
          pool.setPassword(shard.password());
          pool.setMinimumIdle(2);
          pools.put(name, pool);
        });
    var routing =
        new AbstractRoutingDataSource() {
          @Override
          protected Object determineCurrentLookupKey() {
            return shards.current();
          }
        };
    routing.setTargetDataSources(pools);
    return routing;
  }

  /** Sells until a line comes on standard input. */
  public static void main(String[] arguments) throws Exception {
    ConfigurableApplicationContext context =
        SpringApplication.run(new Class<?>[] {ShardNode.class, Listeners.class}, arguments);
    Shards shards = context.getBean(Shards.class);
    var stop = new AtomicBoolean();
    List<Thread> senders =
        shards.names().stream()
            .map(shard -> new Thread(() -> shards.runIn(shard, () -> sell(context, shard, stop))))
            .toList();
    senders.forEach(Thread::start);
    System.out.println(STARTED);
    System.in.read();
    stop.set(true);
    for (Thread sender : senders) {
      sender.join();
    }
    System.out.println(STOPPED);
  }

  private static void sell(
      ConfigurableApplicationContext context, String shard, AtomicBoolean stop) {
    JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
    QueueClient queues = context.getBean(QueueClient.class);
    TransactionTemplate transaction = context.getBean(TransactionTemplate.class);
    for (long due = System.nanoTime();
        !stop.get();
        due = Math.max(due + PAUSE.toNanos(), System.nanoTime())) {
      LockSupport.parkNanos(due - System.nanoTime());
      String id = UUID.randomUUID().toString();
      try {
        transaction.executeWithoutResult(
            status -> {
              jdbc.update("INSERT INTO purchase VALUES (?, ?)", id, shard);
              queues.to("orders").send(id);
              if (id.startsWith("0")) {
                status.setRollbackOnly();
              }
            });
      } catch (RuntimeException e) {
        // Whether it committed shows in the tables.
        System.out.println("A sale failed in " + shard + ": " + e);
      }
    }
  }
}
