package io.reliablemessaging.internal.engine;

import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.admin.StoreAdmin;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.ManualClock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.jms.Connections;
import io.reliablemessaging.internal.jms.RmQueueClient;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jms.connection.SingleConnectionFactory;
import org.springframework.jms.support.converter.SimpleMessageConverter;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Nodes on one throw-away store, and a clock for them and their database that a test can move by
 * hours. In between it creeps on, since claims and commits make short pauses.
 */
public final class TimedNodes implements AutoCloseable {

  /** The statements by which the databases tell the time. */
  private static final Pattern NOW =
      Pattern.compile(
          "^SELECT (floor\\(extract\\(epoch|timestampdiff\\(MICROSECOND|CAST\\(FLOOR\\(EXTRACT\\(EPOCH)");

  /** As a lease and a time-out, this outlasts every skip. */
  private static final Duration WEEK = Duration.ofDays(7);

  private final TestDatabase database;
  private final DataSource dataSource;
  private final ManualClock clock = new ManualClock();
  private final List<Node> nodes = new ArrayList<>();
  private volatile boolean closed;
  private volatile boolean away;

  /** A running node. */
  public record Node(Engine engine, QueueClient queues, QueueAdmin admin) {

    public int count(String queue, State state) {
      return TestNodes.count(engine, queue, state);
    }
  }

  public TimedNodes(TestStore store) {
    database = TestDatabase.create(store);
    dataSource = store == TestStore.EMBEDDED ? null : new TimedDataSource();
    Scheduler.start("test-clock", this::creep);
  }

  private void creep() {
    while (!closed) {
      LockSupport.parkNanos(1_000_000);
      clock.advance(Duration.ofMillis(1));
    }
  }

  public Node start(Consumer<ReliableMessagingSettings> customizer) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(database.directory());
    settings.getStore().setLease(WEEK);
    settings.getStore().setStatementTimeout(WEEK);
    customizer.accept(settings);
    Engine engine = Engine.start(settings, dataSource, new SharedClock());
    var queues =
        new RmQueueClient(
            new SingleConnectionFactory(),
            new Connections(Shards.of(engine)),
            new SimpleMessageConverter());
    nodes.add(new Node(engine, queues, new StoreAdmin(engine)));
    return nodes.get(nodes.size() - 1);
  }

  /** Starts two nodes or, on the embedded store, the one that it can have. Returns the first. */
  public Node startAll(Consumer<ReliableMessagingSettings> customizer) {
    Node first = start(customizer);
    if (dataSource != null) {
      start(customizer);
    }
    return first;
  }

  public List<Node> all() {
    return List.copyOf(nodes);
  }

  public void stopAll() {
    nodes.forEach(node -> node.engine().close());
    nodes.clear();
  }

  /** On the store's database or, with the embedded store, on another. */
  public TransactionTemplate transaction() {
    return new TransactionTemplate(
        new DataSourceTransactionManager(
            dataSource != null ? dataSource : new DriverManagerDataSource("jdbc:h2:mem:")));
  }

  /** While it is away, the database fails for the threads that tick schedules. */
  public void setAway(boolean away) {
    this.away = away;
  }

  public Instant now() {
    return Instant.ofEpochMilli(clock.millis());
  }

  public void skip(Duration time) {
    clock.jump(time);
  }

  public void skipTo(Instant time) {
    skip(Duration.between(now(), time));
  }

  /** Hurries the clock meanwhile, by a few minutes at most, since a skip makes duties rest long. */
  public void until(Callable<Boolean> condition) {
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .until(
            () -> {
              clock.advance(Tuning.TICK);
              return condition.call();
            });
  }

  @Override
  public void close() {
    away = false;
    stopAll();
    closed = true;
    database.close();
  }

  /** A node closes its clock, which the others still need. */
  private final class SharedClock implements Clock {

    @Override
    public long nanos() {
      return clock.nanos();
    }

    @Override
    public long millis() {
      return clock.millis();
    }

    @Override
    public void after(long nanos, Runnable task) {
      clock.after(nanos, task);
    }

    @Override
    public void close() {}
  }

  private final class TimedDataSource extends DelegatingDataSource {

    TimedDataSource() {
      super(database.dataSource());
    }

    @Override
    public Connection getConnection() throws SQLException {
      Connection target = super.getConnection();
      return (Connection)
          Proxy.newProxyInstance(
              TimedNodes.class.getClassLoader(),
              new Class<?>[] {Connection.class},
              (proxy, method, arguments) -> {
                if (method.getName().equals("prepareStatement")) {
                  arguments[0] = statement((String) arguments[0]);
                }
                try {
                  return method.invoke(target, arguments);
                } catch (InvocationTargetException e) {
                  throw e.getCause();
                }
              });
    }

    private String statement(String text) throws SQLException {
      if (away && Thread.currentThread().getName().startsWith("rm-schedules")) {
        throw new SQLException("The database is away");
      }
      return NOW.matcher(text).find() ? "SELECT " + clock.millis() : text;
    }
  }
}
