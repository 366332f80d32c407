package io.reliablemessaging.internal.engine;

import io.reliablemessaging.QueueShards;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ShardStatus;
import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.catalog.LocalListeners;
import io.reliablemessaging.internal.delivery.Rota;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.store.ShardRoute;
import io.reliablemessaging.internal.transaction.HibernateTenants;
import io.reliablemessaging.internal.transfer.TransferEndpoint;
import jakarta.jms.JMSException;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** The shards of a node, which follow the application's {@link QueueShards#names()}. */
public final class ShardSet implements Shards {

  private static final Log log = LogFactory.getLog(ShardSet.class);

  private final ReliableMessagingSettings settings;
  private final QueueShards application;
  private final DataSource connections;
  private final DataSource dataSource;
  private final Clock clock;
  private final TrustedClasses trusted;
  private final LocalListeners listeners = new LocalListeners();
  final Executor threads = Scheduler.sharedThreads();
  private final Scheduler scheduler;
  private final Workers naming;
  private final Workers admitting;
  private final Semaphore opening = new Semaphore(Tuning.SHARDS_OPENING);
  private final Alarm alarm = new Alarm(log, "QueueShards.names()");
  private final Map<String, Shard> shards = new ConcurrentSkipListMap<>();
  private volatile Set<String> names = Set.of();

  // Guarded by this.
  private final Set<Engine> engines = new HashSet<>();
  private final Set<Follower> followers = new LinkedHashSet<>();
  private final Map<Object, WeakReference<Rota>> rotas = new HashMap<>();
  private boolean closed;

  /** Opens nothing before {@link #start}. */
  public ShardSet(
      ReliableMessagingSettings settings, DataSource given, QueueShards application, Clock clock) {
    this.settings = settings;
    this.application = application;
    this.clock = clock;
    this.connections = Engine.bindingKey(given);
    this.dataSource =
        connections instanceof HibernateTenants tenants ? tenants.bindingKey() : connections;
    try {
      Engine.check(settings, dataSource, clock);
    } catch (RuntimeException e) {
      clock.close();
      throw e;
    }
    this.trusted = new TrustedClasses(settings.getTrustedPackages());
    this.scheduler = new Scheduler(clock, threads, null);
    this.naming = scheduler.workers("names", 1);
    this.admitting = scheduler.workers("opening", 1);
  }

  /** Waits for the shards while they keep opening, and leaves the rest to the background. */
  public void start() {
    // On this thread, which may hold the lock that the application's beans are made under.
    followNames();
    naming.after(Tuning.SHARD_NAMES_NANOS, this::keepFollowingNames);
    long left = Long.MAX_VALUE;
    long since = clock.nanos();
    while (left > 0
        && clock.nanos() - since < Tuning.SHARD_START_NANOS
        && !Thread.currentThread().isInterrupted()) {
      LockSupport.parkNanos(Tuning.SHARD_RECHECK_NANOS);
      long untried = shards.values().stream().filter(shard -> !shard.wasTried()).count();
      since = untried < left ? clock.nanos() : since;
      left = untried;
    }
    log.info(
        "Reliable Messaging keeps its queues in %d shard(s), of which %d are open"
            .formatted(shards.size(), engines().size()));
  }

  private void keepFollowingNames() {
    followNames();
    naming.after(Tuning.SHARD_NAMES_NANOS, this::keepFollowingNames);
  }

  private void followNames() {
    try {
      Set<String> now = new LinkedHashSet<>(application.names());
      Assert.state(now.stream().allMatch(StringUtils::hasText), "It has a null or blank name");
      names = now;
      alarm.clear();
    } catch (RuntimeException | Error e) {
      alarm.raise(e);
      return;
    }
    synchronized (this) {
      for (String name : closed ? Set.<String>of() : names) {
        Shard known = shards.get(name);
        if (known == null || known.isLeaving()) {
          var shard = new Shard(name, this);
          shards.put(name, shard);
          admit(shard);
        }
      }
    }
    for (Shard shard : shards.values()) {
      if (!names.contains(shard.name) && shard.beginLeaving()) {
        threads.execute(
            () -> {
              shard.leave();
              shards.remove(shard.name, shard);
              log.info("Shard '%s' has left. Its store keeps its messages.".formatted(shard.name));
            });
      }
    }
    findSharedPools();
  }

  /** Sessions can change shards only where two shards may have one pool. */
  private void findSharedPools() {
    Map<@Nullable Object, Integer> users = new IdentityHashMap<>();
    shards.values().forEach(shard -> users.merge(shard.pool(), 1, Integer::sum));
    for (Shard shard : shards.values()) {
      shard.setSharesSessions(users.containsKey(null) || users.getOrDefault(shard.pool(), 2) > 1);
    }
  }

  /** Hundreds of shards must not connect at once, and none may wait for one that hangs. */
  private void admit(Shard shard) {
    admitting.execute(
        () -> {
          boolean permitted = false;
          try {
            permitted = opening.tryAcquire(Tuning.SHARD_OPENING_NANOS, TimeUnit.NANOSECONDS);
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
          if (!permitted) {
            log.debug("Other shards are slow to open, so this one goes ahead: " + shard.name);
          }
          threads.execute(
              () -> {
                try {
                  shard.open();
                } finally {
                  // Each that ends lets one more begin, so those that hang do not slow the rest.
                  if (opening.availablePermits() < Tuning.SHARDS_OPENING) {
                    opening.release();
                  }
                }
              });
        });
  }

  ShardRoute newRoute(String name) {
    return new ShardRoute(name, application, connections, other -> names.contains(other));
  }

  void opened(Engine engine) {
    List<Follower> told;
    synchronized (this) {
      engines.add(engine);
      told = List.copyOf(followers);
    }
    told.forEach(follower -> follower.opened(engine));
  }

  void closing(Engine engine) {
    List<Follower> told;
    synchronized (this) {
      told = engines.remove(engine) ? List.copyOf(followers) : List.of();
    }
    told.forEach(follower -> follower.closing(engine));
  }

  synchronized boolean isOpen(Engine engine) {
    return engines.contains(engine);
  }

  @Override
  public void follow(Follower follower) {
    add(follower).forEach(follower::opened);
  }

  /** Returns the engines that the follower is not told of. */
  synchronized List<Engine> add(Follower follower) {
    followers.add(follower);
    return List.copyOf(engines);
  }

  synchronized void remove(Follower follower) {
    followers.remove(follower);
  }

  /** The rota that consumers with equal keys share, for as long as one has it. */
  synchronized Rota rota(Object key) {
    rotas.values().removeIf(rota -> rota.get() == null);
    Rota rota = rotas.containsKey(key) ? rotas.get(key).get() : null;
    if (rota == null) {
      rota = new Rota(clock);
      rotas.put(key, new WeakReference<>(rota));
    }
    return rota;
  }

  @Override
  public boolean isSplit() {
    return true;
  }

  public @Nullable String currentName() {
    return application.current();
  }

  @Override
  public Engine current() throws JMSException {
    String name = currentName();
    if (name == null) {
      throw new jakarta.jms.IllegalStateException(
          "This thread is in no shard, so it has no queues: QueueShards.current() is null. Choose the shard first, as with QueueShards.runIn.");
    }
    Shard shard = shards.get(name);
    Engine engine = (shard != null ? shard : findNew(name)).engine();
    engine.scheduler().doze().stir();
    return engine;
  }

  /** The application may have just made it. Its own thread may be in a transaction. */
  private Shard findNew(String name) throws JMSException {
    Shard.await(CompletableFuture.runAsync(this::followNames, naming), settings);
    Shard shard = shards.get(name);
    if (shard == null) {
      throw new jakarta.jms.IllegalStateException(
          "This thread is in shard '%s', which is not among QueueShards.names(). Add it there, or choose another."
              .formatted(name));
    }
    return shard;
  }

  @Override
  public List<Engine> engines() {
    return shards.values().stream()
        .flatMap(shard -> Stream.ofNullable(shard.engineIfOpen()))
        .toList();
  }

  /** Null for a shard that is unknown, or not open. */
  public @Nullable Engine engine(String name) {
    Shard shard = shards.get(name);
    return shard == null ? null : shard.engineIfOpen();
  }

  /** By name. It does no I/O. */
  public List<ShardStatus> statuses() {
    return shards.values().stream().filter(shard -> !shard.isLeaving()).map(Shard::status).toList();
  }

  public boolean isUp(String name) {
    Shard shard = shards.get(name);
    return shard != null && shard.status().up();
  }

  /** The shard counts as down until it next answers. */
  public void noteSilent(String name) {
    Optional.ofNullable(shards.get(name)).ifPresent(Shard::noteSilent);
  }

  /** For work on many shards at once. */
  public Executor threads() {
    return threads;
  }

  @Override
  public ReliableMessagingSettings settings() {
    return settings;
  }

  @Override
  public TransferEndpoint transferEndpoint() {
    return TransferEndpoint.ofShards(
        settings,
        name -> Optional.ofNullable(engine(name)).map(Engine::transferEndpoint).orElse(null));
  }

  @Override
  public Clock clock() {
    return clock;
  }

  @Override
  public TrustedClasses trusted() {
    return trusted;
  }

  @Override
  public LocalListeners listeners() {
    return listeners;
  }

  @Override
  public DataSource dataSource() {
    return dataSource;
  }

  /** Closes all shards side by side, so that one which does not answer delays no other. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    scheduler.close();
    shards.values().stream()
        .map(shard -> CompletableFuture.runAsync(shard::close, threads))
        .toList()
        .forEach(CompletableFuture::join);
    clock.close();
  }
}
