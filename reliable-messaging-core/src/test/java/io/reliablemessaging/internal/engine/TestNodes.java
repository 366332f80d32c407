package io.reliablemessaging.internal.engine;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.delivery.Receiver;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import javax.sql.DataSource;

/** Nodes on one throw-away store, driven through the engine. */
public final class TestNodes implements AutoCloseable {

  /** PostgreSQL gives rows the multiples of this as ids. */
  static final long ID_STEP = 128;

  public final TestDatabase database;
  private final List<Engine> engines = new CopyOnWriteArrayList<>();

  public TestNodes(TestStore store) {
    this(TestDatabase.create(store));
  }

  public TestNodes(TestDatabase database) {
    this.database = database;
  }

  public Engine start() {
    return start(settings -> {});
  }

  public Engine start(Consumer<ReliableMessagingSettings> customizer) {
    return start(database.storeDataSource(), customizer);
  }

  public Engine start(DataSource dataSource, Consumer<ReliableMessagingSettings> customizer) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(database.directory());
    customizer.accept(settings);
    Engine engine = startEngine(settings, dataSource);
    engines.add(engine);
    return engine;
  }

  /** Sends to queue "q", with the property wanted = yes, and leaves the transaction open. */
  public Connection openSend(Engine engine, String text) throws Exception {
    Connection connection = database.dataSource().getConnection();
    connection.setAutoCommit(false);
    Outgoing message = message("q", text, 4, 0, 0, "wanted", "yes");
    append(engine.store(), connection, newMessage(engine, message));
    return connection;
  }

  /** Writes a message in an open transaction now, and not only with its commit. */
  public static void append(DurableStore store, Connection connection, NewMessage message) {
    var queue =
        new QueueEntry(
            QueueDefinition.of("q", 0, null),
            new QueuePolicies(new ReliableMessagingSettings()).resolve("q", Map.of()));
    DurableStore.Joined joined = store.join(connection);
    joined.append(List.of(new Batch.Append(queue, List.of(message), 0, null, false)));
    joined.flush();
  }

  public static Engine startEngine(ReliableMessagingSettings settings, DataSource dataSource) {
    return Engine.start(settings, dataSource, Clock.system());
  }

  /** What a send of the message would store. */
  public static NewMessage newMessage(Engine engine, Outgoing message) throws JMSException {
    Send send =
        engine
            .sender()
            .admit(List.of(engine.sendTarget(message.destination())), message, false)
            .get(0);
    send.release();
    return send.message();
  }

  /** A text message; {@code properties} are names and values in turn. */
  public static Outgoing message(
      String queue, String text, int priority, long timeToLive, long delay, String... properties)
      throws JMSException {
    var message = new RmTextMessage();
    message.setText(text);
    for (int i = 0; i < properties.length; i += 2) {
      message.setStringProperty(properties[i], properties[i + 1]);
    }
    return Outgoing.stamp(
        message, new RmQueue(queue), DeliveryMode.PERSISTENT, priority, timeToLive, delay);
  }

  public static void send(Engine engine, Outgoing... messages) throws JMSException {
    SessionWork work = engine.openSession(Session.SESSION_TRANSACTED, e -> {});
    for (Outgoing message : messages) {
      work.sends().send(List.of(engine.sendTarget(message.destination())), message);
    }
    work.commit();
  }

  public static void send(Engine engine, String queue, String text, String... properties)
      throws JMSException {
    send(engine, message(queue, text, 4, 0, 0, properties));
  }

  /** Sends the texts "0", "1" and so on. */
  public static void fill(Engine engine, String queue, int count, String... properties)
      throws JMSException {
    for (int from = 0; from < count; from += 500) {
      Outgoing[] messages = new Outgoing[Math.min(500, count - from)];
      for (int i = 0; i < messages.length; i++) {
        messages[i] = message(queue, Integer.toString(from + i), 4, 0, 0, properties);
      }
      send(engine, messages);
    }
  }

  /** Sends the same, each in a row of its own. */
  public static void fillSingly(Engine engine, String queue, int count) throws JMSException {
    for (int i = 0; i < count; i++) {
      send(engine, queue, Integer.toString(i));
    }
  }

  public static int count(Engine engine, String queue, State state) {
    return count(engine.store().messages(), Keys.of(queue), state);
  }

  public static int count(MessageStore store, long queueId, State state) {
    return (int) RowProbe.count(store, queueId, state);
  }

  /** A transacted consumer. */
  public static final class Client implements AutoCloseable {

    public final SessionWork work;
    private final Receiver receiver;

    public Client(Engine engine, String queue) throws JMSException {
      this(engine, queue, null);
    }

    public Client(Engine engine, String queue, String selector) throws JMSException {
      work = engine.openSession(Session.SESSION_TRANSACTED, e -> {});
      receiver = engine.receiver(engine.queue(queue), Selector.parse(selector));
      receiver.start();
    }

    public TextMessage receive() throws JMSException {
      return Objects.requireNonNull(
          (TextMessage) work.receive(receiver, 20_000), "no message came");
    }

    public TextMessage receive(long timeoutMillis) throws JMSException {
      return (TextMessage) work.receive(receiver, timeoutMillis);
    }

    public TextMessage receiveNoWait() throws JMSException {
      return receive(0);
    }

    /** Receives and commits so many messages, one after another. */
    public List<String> drain(int count) throws JMSException {
      List<String> texts = new ArrayList<>();
      while (texts.size() < count) {
        texts.add(receive().getText());
        work.commit();
      }
      return texts;
    }

    @Override
    public void close() {
      receiver.close();
      work.close();
    }
  }

  @Override
  public void close() {
    engines.forEach(Engine::close);
    database.close();
  }
}
