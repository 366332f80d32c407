package io.reliablemessaging.internal.engine;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ReliableMessagingSettings.Store;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.catalog.LocalListeners;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.delivery.Receiver;
import io.reliablemessaging.internal.delivery.StoredMessages;
import io.reliablemessaging.internal.maintenance.Heartbeat;
import io.reliablemessaging.internal.maintenance.Restoration;
import io.reliablemessaging.internal.maintenance.Schedules;
import io.reliablemessaging.internal.maintenance.Sweeper;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.policy.SettingsRules;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.sending.FlowControl;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.ShardRoute;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.jdbc.Servers;
import io.reliablemessaging.internal.store.memory.MemoryTable;
import io.reliablemessaging.internal.store.rows.RowStore;
import io.reliablemessaging.internal.store.sqlite.EmbeddedStore;
import io.reliablemessaging.internal.transaction.Transactions;
import io.reliablemessaging.internal.transfer.Forwarders;
import io.reliablemessaging.internal.transfer.TransferEndpoint;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.time.Duration;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Spliterators;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;

/**
 * One node, or its part in one shard: its stores, its queues and its background work. Thread-safe.
 */
public final class Engine implements AutoCloseable {

  private static final Log log = LogFactory.getLog(Engine.class);

  /** What the non-persistent queues of all shards take of the one heap. */
  private static final AtomicLong HEAP_OF_SHARDS = new AtomicLong();

  private final ReliableMessagingSettings settings;
  private final Scheduler scheduler;
  private final DurableStore store;
  private final Lease lease;
  private final Heartbeat heartbeat;
  private final LocalListeners listeners;
  private final @Nullable ShardRoute route;
  private final Map<Class<?>, Object> attachments = new ConcurrentHashMap<>();
  private final Catalog catalog;
  private final StoredMessages messages;
  private final Lane durable;
  private final @Nullable Lane memory;
  private final Sender sender;
  private final Transactions transactions;
  private final Schedules schedules;
  private final Sweeper sweeper;
  private final Restoration restoration;
  private final Forwarders forwarders;
  private final TransferEndpoint transferEndpoint;
  private final Deque<Runnable> beforeClose = new ConcurrentLinkedDeque<>();
  private final Shutdown shutdown;

  /** Opens the store: the DataSource's database or, with none, the embedded one. */
  public static Engine start(
      ReliableMessagingSettings settings, @Nullable DataSource dataSource, Clock clock) {
    return start(
        settings,
        dataSource == null ? null : bindingKey(dataSource),
        new Scheduler(clock),
        null,
        new LocalListeners());
  }

  /** Transaction managers bind their connection under the proxy's target. */
  static DataSource bindingKey(DataSource dataSource) {
    return dataSource instanceof TransactionAwareDataSourceProxy proxy
        ? Objects.requireNonNull(proxy.getTargetDataSource())
        : dataSource;
  }

  static void check(
      ReliableMessagingSettings settings, @Nullable DataSource dataSource, Clock clock) {
    SettingsRules.check(settings);
    Store wanted = settings.getStore();
    if (dataSource != null && wanted.getType() == Store.Type.AUTO && !wanted.isTemporary()) {
      EmbeddedStore.requireEmpty(settings, clock);
    }
  }

  /** With a route it opens a shard's store, and its caller has checked the settings. */
  static Engine start(
      ReliableMessagingSettings settings,
      @Nullable DataSource own,
      Scheduler scheduler,
      @Nullable ShardRoute route,
      LocalListeners listeners) {
    Clock clock = scheduler.clock();
    var shutdown = new Shutdown(scheduler);
    DurableStore store = null;
    try {
      if (route == null) {
        check(settings, own, clock);
      }
      store =
          own == null
              ? EmbeddedStore.open(settings, clock)
              : Servers.open(route != null ? route : own, settings, scheduler);
      shutdown.stopLast(store::close);
      return new Engine(settings, own, store, scheduler, shutdown, route, listeners);
    } catch (RuntimeException e) {
      shutdown.stopAll();
      if (e instanceof StoreException && store != null) {
        throw new ConfigurationException(
            "The store " + store.location() + " cannot be used. " + e.getMessage(),
            "Check that it is writable, and that this user may read and change its tables.",
            e);
      }
      throw e;
    }
  }

  private Engine(
      ReliableMessagingSettings settings,
      @Nullable DataSource dataSource,
      DurableStore store,
      Scheduler scheduler,
      Shutdown shutdown,
      @Nullable ShardRoute route,
      LocalListeners listeners) {
    this.route = route;
    this.listeners = listeners;
    this.settings = settings;
    this.store = store;
    this.scheduler = scheduler;
    this.shutdown = shutdown;
    lease = new Lease(clock());
    heartbeat =
        new Heartbeat(
            store,
            lease,
            settings.getStore().getLease(),
            clock(),
            route == null ? null : scheduler);
    shutdown.stopFirst(heartbeat::stop);
    catalog = new Catalog(store, lease, settings);
    messages =
        new StoredMessages(catalog, new TrustedClasses(settings.getTrustedPackages()), shard());
    durable = newLane(store.messages(), lease, settings.getStore().getMaxBytes().toBytes());
    memory =
        anyQueue(queue -> Boolean.FALSE.equals(queue.getPersistent())) ? startMemoryLane() : null;
    sender =
        new Sender(durable.route(), memory == null ? null : memory.route(), settings, scheduler);
    schedules = new Schedules(store, catalog, lease, sender, durable.route(), settings, scheduler);
    Runnable recover =
        durable.start(
            catalog, store.nodes(), beat(), head -> schedules.tickAt(head.queueId(), head.time()));
    heartbeat.deliverTo(queueId -> durable.consumers().wake(queueId, 0), recover);
    transactions = new Transactions(store, dataSource, sender);
    sweeper = new Sweeper(store.messages(), catalog, settings, scheduler);
    restoration = new Restoration(store, catalog, heartbeat, schedules::declare);
    transferEndpoint = new TransferEndpoint(catalog, store.transfers(), durable.route(), settings);
    forwarders = new Forwarders(messages, store.transfers(), durable.consumers());
    schedules.start();
    StoreDuties.start(durable.duties(), store, catalog, restoration, beat());
    if (anyQueue(
        queue -> queue.getTarget().getUrl() != null || queue.getTarget().getType() != null)) {
      durable
          .duties()
          .repeat("Starting forwarders", Tuning.CATALOG_INTERVAL, forwarders::startMissing);
    }
    String temporary = settings.getStore().isTemporary() ? "temporary " : "";
    String joined =
        dataSource == null
            ? ""
            : store.joinsAtCommit()
                ? ". Sends in a transaction are written with its commit"
                : ". Each send in a transaction is an INSERT of its own";
    log.info(
        "%s keeps its queues in the %s%s store %s%s"
            .formatted(
                route == null ? "Reliable Messaging" : "Shard '" + shard() + "'",
                temporary,
                store.type(),
                store.location(),
                joined));
  }

  private boolean anyQueue(Predicate<QueueSettings> test) {
    return test.test(settings.getDefaults())
        || settings.getQueues().values().stream().anyMatch(test);
  }

  private Duration beat() {
    return settings.getStore().getLease().dividedBy(Tuning.BEATS_PER_LEASE);
  }

  /** A negative {@code maxBytes} is no limit. */
  private Lane newLane(MessageStore own, Lease ownLease, long maxBytes) {
    var consumers = new Consumers(own, store.nodes(), ownLease, messages, settings, scheduler);
    shutdown.stopFirst(consumers::stop);
    var flow = new FlowControl(own, store.queues(), maxBytes, clock());
    return new Lane(
        consumers,
        new Sender.Route(consumers.commits(), flow, consumers.followUps()),
        scheduler.workers("maintenance", 1));
  }

  /** Its lease never ends, so that it goes on while the database is away. */
  private Lane startMemoryLane() {
    AtomicLong used = route == null ? new AtomicLong() : HEAP_OF_SHARDS;
    var table = new MemoryTable(clock(), Runtime.getRuntime().maxMemory() / 4, used);
    shutdown.stopFirst(table::close);
    var endless = new Lease(clock());
    endless.grantForEver(1);
    var own = ((RowStore) store.messages()).beside(table, settings.getStore().getPollInterval());
    Lane lane = newLane(own, endless, -1);
    lane.start(catalog, store.nodes(), beat(), head -> {});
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
    if (queue.policy().leadsElsewhere()) {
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
    return lane(queue).consumers().receiver(queue, selector, durable.consumers());
  }

  /** The iterator throws {@link StoreException} when the store fails. */
  public Iterator<RmMessage> browse(QueueEntry queue, @Nullable Selector selector) {
    followUp();
    queue.inEachStore().forEach(entry -> lane(entry).consumers().giveBack(entry));
    return Spliterators.iterator(new Browser(this, queue, selector));
  }

  /** Does now what this node's commits have left for soon after, so that a look sees its effect. */
  public void followUp() {
    lanes().forEach(lane -> lane.consumers().followUps().flush());
  }

  /** Where a queue's messages in these states are, in each store that may hold some. */
  public List<Scan.Range> ranges(QueueEntry queue, List<State> states) {
    return queue.inEachStore().stream()
        .flatMap(
            entry ->
                states.stream()
                    .map(state -> new Scan.Range(entry, lane(entry).store().inspection(), state)))
        .toList();
  }

  /** Counts a queue's messages, with no more than {@code limit} reads in each store. */
  public Counts.Undelivered undelivered(QueueEntry queue, int limit) {
    return queue.inEachStore().stream()
        .map(entry -> lane(entry).store())
        .map(own -> own.count(all -> all.undelivered(queue.id(), own.now(), limit)))
        .reduce(Counts.Undelivered.NONE, Counts.Undelivered::plus);
  }

  /** Costs no I/O and no thread. */
  public SessionWork openSession(int sessionMode, Consumer<JMSException> asyncFailures) {
    return new SessionWork(this, sessionMode, asyncFailures);
  }

  /** The lane that holds a queue's messages. */
  public Lane lane(QueueEntry queue) {
    return queue.policy().persistent() ? durable : Objects.requireNonNull(memory);
  }

  /** The lane of persistent queues. */
  public Lane durable() {
    return durable;
  }

  public List<Lane> lanes() {
    return memory == null ? List.of(durable) : List.of(durable, memory);
  }

  /** Null on a node without shards. */
  public @Nullable ShardRoute route() {
    return route;
  }

  public @Nullable String shard() {
    return route == null ? null : route.name();
  }

  /** The one object of a type that a higher layer keeps for this store, made at the first call. */
  public <T> T attached(Class<T> type, Function<Engine, T> maker) {
    return type.cast(attachments.computeIfAbsent(type, key -> maker.apply(this)));
  }

  public DurableStore store() {
    return store;
  }

  /** The durable store's time. */
  public long now() {
    return store.messages().now();
  }

  public Scheduler scheduler() {
    return scheduler;
  }

  public Clock clock() {
    return scheduler.clock();
  }

  public ReliableMessagingSettings settings() {
    return settings;
  }

  public @Nullable DataSource dataSource() {
    return transactions.dataSource();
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

  public Sender sender() {
    return sender;
  }

  public Transactions transactions() {
    return transactions;
  }

  public TransferEndpoint transferEndpoint() {
    return transferEndpoint;
  }

  public Forwarders forwarders() {
    return forwarders;
  }

  public Restoration restoration() {
    return restoration;
  }

  public Schedules schedules() {
    return schedules;
  }

  public Sweeper sweeper() {
    return sweeper;
  }

  /** The action runs at shutdown while the store is still open, the last one added first. */
  public void beforeClose(Runnable action) {
    beforeClose.push(action);
  }

  /** Whether it has begun to close, as when its shard has left or moved. */
  public boolean isClosed() {
    return shutdown.hasBegun();
  }

  /** Stores asynchronous sends, gives every held message back, and closes the stores. */
  @Override
  public void close() {
    shutdown.run(
        List.of(sweeper::stop, schedules::stop, forwarders::stop, sender::close), this::leave);
  }

  /** The lease lasts until every message is settled. */
  private void leave() throws InterruptedException {
    beforeClose.forEach(Runnable::run);
    restoration.run();
    if (memory != null) {
      memory.leave();
    }
    durable.leave();
    heartbeat.resign();
    store.dropIfTemporary();
  }
}
