package io.reliablemessaging.internal.engine;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ReliableMessagingSettings.Store;
import io.reliablemessaging.internal.background.Duty;
import io.reliablemessaging.internal.background.Threads;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.catalog.LocalListeners;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.delivery.DeadLetters;
import io.reliablemessaging.internal.delivery.Receiver;
import io.reliablemessaging.internal.delivery.StoredMessages;
import io.reliablemessaging.internal.delivery.TwoStoreReceiver;
import io.reliablemessaging.internal.maintenance.Heartbeat;
import io.reliablemessaging.internal.maintenance.Leftovers;
import io.reliablemessaging.internal.maintenance.Restoration;
import io.reliablemessaging.internal.maintenance.Sweeper;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.policy.SettingsRules;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.Counts.Undelivered;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Databases;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.transfer.Forwarders;
import io.reliablemessaging.internal.transfer.TransferEndpoint;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.util.CompositeIterator;

/** One node: its stores, its queues and its background work. Thread-safe. */
public final class Engine implements AutoCloseable {

  private static final Log log = LogFactory.getLog(Engine.class);

  /** A store that does not answer holds up shutdown for no longer than this. */
  private static final long LEAVE_MILLIS = 8000;

  private final ReliableMessagingSettings settings;
  private final @Nullable DataSource dataSource;
  private final Lease lease = new Lease();
  private final LocalListeners listeners = new LocalListeners();
  private final Catalog catalog;
  private final StoredMessages messages;
  private final Lane durable;
  private final @Nullable Lane memory;
  private final Sender sender;
  private final Sweeper sweeper;
  private final Restoration restoration;
  private final Forwarders forwarders;
  private final TransferEndpoint transferEndpoint;
  private final Deque<Runnable> beforeClose = new ConcurrentLinkedDeque<>();
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Opens the store: the DataSource's database or, with none, the embedded one. */
  public static Engine start(ReliableMessagingSettings settings, @Nullable DataSource dataSource) {
    SettingsRules.check(settings);
    // Transaction managers bind their connection under the proxy's target.
    if (dataSource instanceof TransactionAwareDataSourceProxy proxy) {
      dataSource = proxy.getTargetDataSource();
    }
    Store store = settings.getStore();
    if (dataSource != null && store.getType() == Store.Type.AUTO && !store.isTemporary()) {
      Databases.requireEmptyEmbeddedStore(settings);
    }
    Database database =
        dataSource == null ? Databases.embedded(settings) : Databases.on(dataSource, settings);
    Deque<Runnable> undo = new ArrayDeque<>(List.of(database::close));
    try {
      return new Engine(settings, dataSource, database, undo);
    } catch (RuntimeException e) {
      undo.forEach(Runnable::run);
      if (e instanceof StoreException) {
        throw new ConfigurationException(
            "The store " + database.location() + " cannot be used. " + e.getMessage(),
            "Check that it is writable, and that this user may read and change its tables.",
            e);
      }
      throw e;
    }
  }

  private Engine(
      ReliableMessagingSettings settings,
      @Nullable DataSource dataSource,
      Database database,
      Deque<Runnable> undo) {
    this.settings = settings;
    this.dataSource = dataSource;
    Duration leaseTime = settings.getStore().getLease();
    var heartbeat = new Heartbeat(database, lease, leaseTime);
    undo.push(heartbeat::stop);
    catalog = new Catalog(database, lease, settings);
    messages = new StoredMessages(catalog, new TrustedClasses(settings.getTrustedPackages()));
    var deadLetters = new DeadLetters(database, lease);
    long maxBytes = settings.getStore().getMaxBytes().toBytes();
    durable = new Lane(database, lease, heartbeat, messages, deadLetters, maxBytes, settings);
    undo.clear();
    undo.push(durable::close);
    durable.start(catalog, leaseTime);
    memory =
        anyQueue(settings, queue -> Boolean.FALSE.equals(queue.getPersistent()))
            ? memoryLane(deadLetters)
            : null;
    sender =
        new Sender(
            durable.route(),
            memory == null
                ? null
                : new Sender.Memory(memory.consumers().heaps()::write, memory.route().flow()),
            dataSource,
            settings);
    sweeper = new Sweeper(database, catalog, settings);
    Duty.start(
        durable.duties(), "Tidying queues", leaseTime.dividedBy(5), durable.tidying()::tidyQueues);
    restoration = new Restoration(database, catalog, heartbeat);
    var leftovers = new Leftovers(database, catalog);
    Duty.start(durable.duties(), "Removing gates", leaseTime.dividedBy(2), leftovers::removeGates);
    Duty.start(
        durable.duties(), "Forgetting streams", Duration.ofHours(1), leftovers::forgetStreams);
    if (!database.isExclusive()) {
      Duty.start(durable.duties(), "Checking the tables", Duration.ofMillis(250), restoration::run);
      Duty.start(
          durable.duties(),
          "Reading the queues' settings",
          Duration.ofMillis(250),
          catalog::refresh);
    }
    transferEndpoint = new TransferEndpoint(catalog, durable.route(), settings);
    forwarders = new Forwarders(catalog, durable.consumers());
    if (anyQueue(settings, queue -> queue.getTarget().getUrl() != null)) {
      Duty.start(
          durable.duties(),
          "Starting forwarders",
          Duration.ofMillis(250),
          forwarders::startMissing);
    }
    log.info(
        "Reliable Messaging keeps its queues in the %s%s store %s"
            .formatted(
                settings.getStore().isTemporary() ? "temporary " : "",
                database.type(),
                database.location()));
  }

  private static boolean anyQueue(
      ReliableMessagingSettings settings, Predicate<QueueSettings> test) {
    return Stream.concat(Stream.of(settings.getDefaults()), settings.getQueues().values().stream())
        .anyMatch(test);
  }

  private Lane memoryLane(DeadLetters deadLetters) {
    Database database = Databases.inMemory(settings);
    var ownLease = new Lease();
    Duration leaseTime = settings.getStore().getLease();
    var heartbeat = new Heartbeat(database, ownLease, leaseTime);
    var lane = new Lane(database, ownLease, heartbeat, messages, deadLetters, -1, settings);
    lane.start(catalog, leaseTime);
    return lane;
  }

  /** A queue to consume. */
  public QueueEntry queue(String name) throws JMSException {
    return readable(call(() -> catalog.named(name)));
  }

  /** A queue to browse, which this does not create. */
  public QueueEntry lookAt(String name) throws JMSException {
    return readable(call(() -> catalog.lookAt(name)));
  }

  private static QueueEntry readable(QueueEntry queue) throws InvalidDestinationException {
    QueueKind kind = queue.policy().kind();
    if (kind == QueueKind.TRANSFER || kind == QueueKind.SHARED_SEND) {
      throw new InvalidDestinationException(
          "Queue %s leads to another system and cannot be consumed here. Consume its target there."
              .formatted(queue));
    }
    return queue;
  }

  /** A queue to send to. */
  public QueueEntry sendTarget(RmDestination destination) throws JMSException {
    QueueEntry queue = call(() -> catalog.named(destination.name()));
    if (queue.policy().kind() == QueueKind.DEAD_LETTER) {
      throw new InvalidDestinationException(
          "Queue %s takes dead letters only. Send to another queue, or let the listener fail."
              .formatted(queue));
    }
    return queue;
  }

  public String createTemporaryQueue() throws JMSException {
    return call(catalog::createTemporary).name();
  }

  public void deleteTemporaryQueue(String name) throws JMSException {
    QueueEntry queue = catalog.known(Keys.of(name));
    if (queue != null) {
      call(
          () -> {
            catalog.delete(queue);
            return queue;
          });
    }
  }

  /** Something that may use the store. */
  @FunctionalInterface
  public interface Call<T> {
    T run() throws JMSException;
  }

  /** Reports a failure of the store as the Jakarta Messaging API does. */
  public static <T> T call(Call<T> call) throws JMSException {
    try {
      return call.run();
    } catch (StoreException e) {
      throw e.toJmsException();
    }
  }

  public Receiver receiver(QueueEntry queue, @Nullable Selector selector) {
    Receiver receiver = lane(queue).consumers().receiver(queue, selector);
    return queue.policy().persistent()
        ? receiver
        : new TwoStoreReceiver(receiver, durable.consumers(), selector);
  }

  /** The iterator throws {@link StoreException} when the store fails. */
  public Iterator<RmMessage> browse(QueueEntry queue, @Nullable Selector selector) {

    var all = new CompositeIterator<RmMessage>();
    for (QueueEntry part : queue.parts()) {
      lane(part).consumers().giveBack(part);
      all.add(new Browser(lane(part).rowsOf(part), messages, part.id(), selector));
    }
    return all;
  }

  /** Counts a queue's messages in each store, reading no more than {@code limit} rows of each. */
  public Undelivered undelivered(QueueEntry queue, int limit) {
    return queue.parts().stream()
        .map(part -> lane(part).undelivered(part.id(), limit))
        .reduce(
            (a, b) ->
                new Undelivered(
                    a.pending() + b.pending(),
                    a.delayed() + b.delayed(),
                    a.inFlight() + b.inFlight(),
                    Math.min(a.pendingSince(), b.pendingSince()),
                    Math.min(a.inFlightSince(), b.inFlightSince()),
                    a.rows() + b.rows()))
        .orElseThrow();
  }

  /** Costs no I/O and no thread. */
  public SessionWork openSession(int sessionMode, Consumer<JMSException> asyncFailures) {
    return new SessionWork(this, sessionMode, asyncFailures);
  }

  /** The lane that holds a queue's messages. */
  public Lane lane(QueueEntry queue) {
    return queue.policy().persistent() ? durable : Objects.requireNonNull(memory);
  }

  /** The lane of persistent queues, whose store also holds the catalog. */
  public Lane durable() {
    return durable;
  }

  public List<Lane> lanes() {
    return memory == null ? List.of(durable) : List.of(durable, memory);
  }

  public ReliableMessagingSettings settings() {
    return settings;
  }

  public @Nullable DataSource dataSource() {
    return dataSource;
  }

  public Catalog catalog() {
    return catalog;
  }

  public Lease lease() {
    return lease;
  }

  public LocalListeners listeners() {
    return listeners;
  }

  public StoredMessages messages() {
    return messages;
  }

  public TrustedClasses trustedClasses() {
    return messages.trusted();
  }

  public Sender sender() {
    return sender;
  }

  public TransferEndpoint transferEndpoint() {
    return transferEndpoint;
  }

  public Restoration restoration() {
    return restoration;
  }

  public Sweeper sweeper() {
    return sweeper;
  }

  /** The action runs at shutdown while the store is still open, the last one added first. */
  public void beforeClose(Runnable action) {
    beforeClose.push(action);
  }

  /** Stores asynchronous sends, gives every held message back, and closes the stores. */
  @Override
  public void close() {
    if (!closed.compareAndSet(false, true)) {
      return;
    }
    // An earlier interrupt would end the waits below at once, with messages still held.
    boolean interrupted = Thread.interrupted();
    sweeper.stop();
    forwarders.stop();
    sender.close();
    Thread leaving = Threads.start("shutdown", this::leave);
    try {
      leaving.join(LEAVE_MILLIS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (leaving.isAlive()) {
      log.warn("The store does not answer. Held messages return once rm.store.lease has passed.");
    }
    lanes().forEach(Lane::close);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void leave() {
    try {
      beforeClose.forEach(Runnable::run);
      restoration.restoreIfEmptied();
      if (memory != null) {
        memory.leave();
      }
      durable.leave();
    } catch (InterruptedException | RuntimeException e) {
      log.warn("The node could not leave its store in order: " + e);
    }
  }
}
