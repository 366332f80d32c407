package io.reliablemessaging;

import io.reliablemessaging.internal.admin.ShardedAdmin;
import io.reliablemessaging.internal.admin.ShardedSweeper;
import io.reliablemessaging.internal.admin.ShardedTester;
import io.reliablemessaging.internal.admin.StoreAdmin;
import io.reliablemessaging.internal.admin.StoreTester;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.ShardSet;
import io.reliablemessaging.internal.engine.Shards;
import io.reliablemessaging.internal.jms.Connections;
import io.reliablemessaging.internal.jms.RmQueueClient;
import io.reliablemessaging.listener.JsonMessageConverter;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.ExceptionListener;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueConnectionFactory;
import jakarta.jms.TopicConnection;
import jakarta.jms.TopicConnectionFactory;
import java.util.function.BiPredicate;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.jms.support.converter.SimpleMessageConverter;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.json.JsonMapper;

/**
 * One node of the provider. It opens the store when it is constructed and holds it until {@link
 * #close()}. Its connections, sessions and producers hold no resources, so they need no pool.
 */
public final class ReliableMessagingConnectionFactory
    implements ConnectionFactory, QueueConnectionFactory, TopicConnectionFactory, AutoCloseable {

  static {
    Engines.grantAccess(
        factory -> factory instanceof ReliableMessagingConnectionFactory own ? own.shards : null);
  }

  private final Shards shards;
  private final QueueSweeper sweeper;
  private final Connections connections;
  private final RmQueueClient client;
  private final QueueAdmin admin;
  private final @Nullable QueueTester tester;

  /** Starts a node on the embedded store. */
  public ReliableMessagingConnectionFactory(ReliableMessagingSettings settings) {
    this(settings, null);
  }

  /**
   * Starts a node.
   *
   * @param dataSource the database that holds the queues, or null for the embedded store
   * @throws ConfigurationException if the settings are wrong or the store cannot be opened
   */
  public ReliableMessagingConnectionFactory(
      ReliableMessagingSettings settings, @Nullable DataSource dataSource) {
    this(Shards.of(Engine.start(settings, dataSource, Clock.system())));
  }

  /**
   * Starts a node with a store in each shard. A shard that cannot be opened is tried again in the
   * background.
   *
   * @param dataSource routes as {@code shards} says
   * @throws ConfigurationException if the settings are wrong
   */
  public ReliableMessagingConnectionFactory(
      ReliableMessagingSettings settings, DataSource dataSource, QueueShards shards) {
    this(new ShardSet(settings, dataSource, shards, Clock.system()));
  }

  private ReliableMessagingConnectionFactory(Shards shards) {
    this.shards = shards;
    this.connections = new Connections(shards);
    this.client = new RmQueueClient(this, connections, defaultConverter());
    boolean temporary = shards.settings().getStore().isTemporary();
    Function<Engine, StoreTester> testers = engine -> new StoreTester(engine, client::converter);
    if (shards instanceof ShardSet set) {
      this.admin = new ShardedAdmin(set);
      this.sweeper = new ShardedSweeper(set);
      this.tester = temporary ? new ShardedTester(set, testers) : null;
      set.start();
    } else {
      Engine engine = shards.engines().get(0);
      this.admin = StoreAdmin.of(engine);
      this.sweeper = engine.sweeper();
      this.tester = temporary ? testers.apply(engine) : null;
    }
  }

  private static MessageConverter defaultConverter() {
    ClassLoader loader = ReliableMessagingConnectionFactory.class.getClassLoader();
    return ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", loader)
        ? Json.converter()
        : new SimpleMessageConverter();
  }

  /** Is loaded only if Jackson is there. */
  private static final class Json {

    static MessageConverter converter() {
      return new JsonMessageConverter(JsonMapper::shared, true);
    }
  }

  /**
   * Refuses new connections unless the check accepts their user name and password. Both are null
   * for a connection made without credentials. With no check, credentials are ignored.
   */
  public void setCredentialCheck(@Nullable BiPredicate<@Nullable String, @Nullable String> check) {
    connections.setCredentialCheck(check);
  }

  /** Without Spring Boot, it sends records as JSON if Jackson is on the class path. */
  public QueueClient getQueueClient() {
    return client;
  }

  public QueueAdmin getQueueAdmin() {
    return admin;
  }

  /**
   * Returns the aid for tests.
   *
   * @throws IllegalStateException unless the store is temporary
   */
  public QueueTester getQueueTester() {
    if (tester == null) {
      throw new IllegalStateException("A QueueTester needs rm.store.temporary=true.");
    }
    return tester;
  }

  /**
   * Is told of failures on connections that have no listener of their own, such as a failed
   * asynchronous send through a {@code JmsTemplate}.
   */
  public void setExceptionListener(@Nullable ExceptionListener listener) {
    connections.setExceptionListener(listener);
  }

  public QueueSweeper getQueueSweeper() {
    return sweeper;
  }

  @Override
  public Connection createConnection() throws JMSException {
    return connections.open(null, null);
  }

  @Override
  public Connection createConnection(@Nullable String userName, @Nullable String password)
      throws JMSException {
    return connections.open(userName, password);
  }

  @Override
  public QueueConnection createQueueConnection() throws JMSException {
    return connections.open(null, null);
  }

  @Override
  public QueueConnection createQueueConnection(@Nullable String userName, @Nullable String password)
      throws JMSException {
    return connections.open(userName, password);
  }

  @Override
  public TopicConnection createTopicConnection() throws JMSException {
    return connections.open(null, null);
  }

  @Override
  public TopicConnection createTopicConnection(@Nullable String userName, @Nullable String password)
      throws JMSException {
    return connections.open(userName, password);
  }

  @Override
  public JMSContext createContext() {
    return createContext(null, null);
  }

  @Override
  public JMSContext createContext(int sessionMode) {
    return createContext(null, null, sessionMode);
  }

  @Override
  public JMSContext createContext(@Nullable String userName, @Nullable String password) {
    return createContext(userName, password, JMSContext.AUTO_ACKNOWLEDGE);
  }

  @Override
  public JMSContext createContext(
      @Nullable String userName, @Nullable String password, int sessionMode) {
    return connections.openContext(userName, password, sessionMode);
  }

  /** Closes the open connections, which waits for their listeners, and then leaves the store. */
  @Override
  public void close() {
    try {
      connections.close();
    } finally {
      shards.close();
    }
  }
}
