package io.reliablemessaging.internal.admin;

import io.reliablemessaging.BulkAction;
import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.DryRun;
import io.reliablemessaging.ErrorGroup;
import io.reliablemessaging.Matches;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueDetail;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueOverview;
import io.reliablemessaging.Tenants;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.Upkeep;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessResourceFailureException;

/** The {@link QueueAdmin} of one node. It also reports on the node, for as long as that runs. */
public final class StoreAdmin implements QueueAdmin {

  private static final Log log = LogFactory.getLog(StoreAdmin.class);

  static final MessageFilter SCHEDULES = MessageFilter.all().in(MessageState.SCHEDULED);

  private static final Duration LONGEST_PAUSE = Duration.ofDays(36_500);

  private final Engine engine;
  private final Catalog catalog;
  private final Reporter reporter;
  private final Census census;
  private final Doctor doctor;
  private final Listings listings;
  private final Searches searches;
  private final BulkActions bulk;
  private final Alarm alarm = new Alarm(log, "Reading the store for operators");

  /** An engine's one admin, made at the first call. */
  public static StoreAdmin of(Engine engine) {
    return engine.attached(StoreAdmin.class, StoreAdmin::new);
  }

  public StoreAdmin(Engine engine) {
    this(engine, Duration.ofMinutes(1));
  }

  /** {@code tolerance} is how long an old snapshot or a stalled transfer goes unreported. */
  StoreAdmin(Engine engine, Duration tolerance) {
    this.engine = engine;
    this.catalog = engine.catalog();
    this.reporter = new Reporter(engine);
    this.census = new Census(engine, tolerance);
    this.doctor = new Doctor(engine, census, tolerance);
    this.listings = new Listings(engine);
    this.searches = new Searches(engine);
    this.bulk = new BulkActions(engine);

    // Two threads, so that a slow count does not hold up the reports.
    Workers duties = engine.scheduler().workers("admin", 2);
    engine.beforeClose(duties::stop);

    duties.repeat("Reporting on this node", Duration.ofSeconds(1), reporter::sampleAndStore);

    var problems = new ProblemLog(log);
    Runnable look =
        () -> {
          Cluster cluster = reporter.cluster();
          // Keeps costly counts recent for a caller who comes after a long silence.
          census.of(queues(), cluster);
          problems.update(doctor.diagnose(queues(), cluster, List.of()).problems());
        };
    // Counting a large backlog would compete with the application's start-up.
    duties.after(
        tolerance.toNanos() / 12,
        () -> duties.repeat("Looking for problems", tolerance.dividedBy(2), look));
  }

  /** Temporary queues and non-durable subscriptions come and go with their connections. */
  public static boolean isListed(QueueEntry queue) {
    QueueDefinition.Subscription subscription = queue.definition().subscription();
    return !queue.isDeleted()
        && queue.policy().kind() != QueueKind.TEMPORARY
        && (subscription == null || subscription.durable());
  }

  @Override
  public QueueOverview overview() {
    return call(
        () -> {
          catalog.refresh();
          Cluster cluster = reporter.cluster();
          return new QueueOverview(
              new QueueOverview.Store(engine.store().type(), cluster.reports().size()),
              cluster.sweeper(),
              census.of(queues(), cluster));
        });
  }

  @Override
  public QueueDetail describe(String name) {
    return call(
        () -> {
          QueueEntry queue = queue(name);
          Cluster cluster = reporter.cluster();
          return new QueueDetail(
              census.of(List.of(queue), cluster).get(0),
              Settings.of(queue),
              cluster.listeners(queue),
              holders(queue, cluster),
              cluster.activity(queue).blockedProducers());
        });
  }

  private List<QueueDetail.Holder> holders(QueueEntry queue, Cluster cluster) {
    MessageStore store = engine.lane(queue).store();
    List<QueueDetail.Holder> holders = new ArrayList<>();
    for (Counts.Holder held : store.count(all -> all.holders(queue.id()))) {
      long node = queue.policy().persistent() ? held.node() : engine.lease().owner();
      if (held.node() == Upkeep.TRANSFER_OWNER) {
        node = engine.store().transfers().forwarder(queue.id());
      }
      double age = Census.secondsSince(held.since(), store.now());
      holders.add(
          new QueueDetail.Holder(Long.toString(node), cluster.host(node), held.count(), age));
    }
    return holders;
  }

  @Override
  public Diagnosis diagnose() {
    return call(
        () -> {
          if (!engine.lease().isValid()) {
            throw StoreException.unavailable("this node cannot renew its lease");
          }
          return doctor.diagnose(queues(), reporter::cluster);
        });
  }

  @Override
  public MessagePage messages(
      String name, MessageFilter filter, @Nullable String after, int limit) {
    return call(() -> listings.messages(queue(name), filter, after, limit));
  }

  @Override
  public List<ErrorGroup> errors(String name) {
    return call(() -> new ErrorGroups(engine).of(queue(name)));
  }

  @Override
  public Matches find(String text) {
    return call(
        () -> {
          catalog.refresh();
          return searches.find(text);
        });
  }

  @Override
  public Matches schedules(@Nullable String name) {
    return call(() -> searches.schedules(oneOrAll(name)));
  }

  @Override
  public Matches fanOuts(@Nullable String name) {
    return call(() -> searches.fanOuts(oneOrAll(name)));
  }

  @Override
  public Tenants tenants(String name) {
    return call(() -> TenantBacklogs.of(engine, queue(name)));
  }

  @Override
  public void pause(String name, QueueFlow what) {
    act(name, queue -> pause(queue, what, 0));
  }

  @Override
  public void pause(String name, QueueFlow what, Duration time) {
    if (time.isNegative() || time.isZero() || time.compareTo(LONGEST_PAUSE) > 0) {
      throw new IllegalArgumentException(
          "A pause cannot last %s. Give a time above zero and within %d days, or none for no end."
              .formatted(time, LONGEST_PAUSE.toDays()));
    }
    act(name, queue -> pause(queue, what, Times.after(engine.now(), time.toMillis())));
  }

  private long pause(QueueEntry queue, QueueFlow what, long until) {
    catalog.pause(queue, what, until);
    if (what == QueueFlow.RECEIVE) {
      engine.lane(queue).consumers().giveBack(queue);
    }
    String end = until == 0 ? "" : " until " + Instant.ofEpochMilli(until);
    log.info("Paused " + Words.of(what) + " on queue " + queue + end);
    return 0;
  }

  @Override
  public void resume(String name, QueueFlow what) {
    act(
        name,
        queue -> {
          catalog.resume(queue, what);
          engine.lane(queue).consumers().stored(queue, 0);
          log.info("Resumed " + Words.of(what) + " on queue " + queue);
          return 0;
        });
  }

  @Override
  public long redrive(String name, MessageFilter filter) {
    return act(name, queue -> bulk.redrive(queue, filter));
  }

  @Override
  public long replay(String name, MessageFilter filter) {
    return act(name, queue -> bulk.replay(queue, filter));
  }

  @Override
  public long release(String name, MessageFilter filter) {
    return act(name, queue -> bulk.release(queue, filter));
  }

  @Override
  public long purge(String name, MessageFilter filter) {
    return act(name, queue -> bulk.purge(queue, filter));
  }

  @Override
  public long move(String name, MessageFilter filter, String to) {
    return act(name, queue -> bulk.move(queue, filter, queue(to)));
  }

  @Override
  public DryRun dryRun(BulkAction action, String name, MessageFilter filter) {
    return call(() -> bulk.dryRun(action, queue(name), filter));
  }

  @Override
  public DryRun dryRunMove(String name, MessageFilter filter, String to) {
    return call(() -> bulk.dryRunMove(queue(name), filter, queue(to)));
  }

  @Override
  public long sweep(String name) {
    long count = act(name, engine.sweeper()::sweep);
    log.info("Swept %d message(s) of queue '%s'".formatted(count, name));
    return count;
  }

  @Override
  public long delete(String name, boolean force) {
    return act(name, queue -> delete(queue, force));
  }

  private long delete(QueueEntry queue, boolean force) {
    requireRemovable(queue, force);
    long count = force ? bulk.purge(queue, SCHEDULES) + bulk.purge(queue, MessageFilter.all()) : 0;
    if (force && queue.policy().forwards()) {
      count += bulk.purge(queue, MessageFilter.all().in(MessageState.IN_FLIGHT));
    }
    catalog.delete(queue);
    // Otherwise a queue made under the same name would show them.
    bulk.purge(queue, MessageFilter.all().in(MessageState.DELETE_PENDING));
    log.info("Deleted queue " + queue);
    return count;
  }

  private void requireRemovable(QueueEntry queue, boolean force) {
    Predicate<QueueEntry> user =
        other -> other != queue && other.policy().deadLetterQueue().equals(queue.name());
    if (queue.policy().kind() == QueueKind.DEAD_LETTER
        && (catalog.policies().declared().contains(queue.name())
            || queues().stream().anyMatch(user))) {
      throw new IllegalStateException(
          "Queue " + queue + " takes other queues' dead letters. Purge it instead.");
    }
    Cluster cluster = reporter.cluster();
    if (!queue.policy().forwards()
        && (cluster.activity(queue).consumers() > 0 || !holders(queue, cluster).isEmpty())) {
      throw new IllegalStateException(
          "Queue " + queue + " has consumers or messages in flight. Stop its consumers first.");
    }
    long schedules =
        engine
            .store()
            .messages()
            .count(all -> all.inState(State.SCHEDULED, queue.id(), 1))
            .messages();
    if (!force && schedules + engine.undelivered(queue, 1).all() > 0) {
      throw new IllegalStateException(
          "Queue " + queue + " holds messages or schedules. Use force to delete them with it.");
    }
  }

  private List<QueueEntry> queues() {
    return catalog.known().stream()
        .filter(StoreAdmin::isListed)
        .sorted(Comparator.comparing(QueueEntry::name))
        .toList();
  }

  private List<QueueEntry> oneOrAll(@Nullable String name) {
    catalog.refresh();
    return name == null ? queues() : List.of(queue(name));
  }

  private QueueEntry queue(String name) {
    catalog.refresh();
    QueueEntry queue = catalog.known(Keys.of(name));
    if (queue == null || !isListed(queue) || !queue.name().equals(name)) {
      throw new UnknownQueueException(name);
    }
    return queue;
  }

  private long act(String name, ToLongFunction<QueueEntry> action) {
    try {
      return call(() -> action.applyAsLong(queue(name)));
    } finally {
      census.expire();
    }
  }

  private <T> T call(Supplier<T> operation) {
    try {
      engine.followUp();
      T result = operation.get();
      alarm.clear();
      return result;
    } catch (StoreException e) {
      alarm.raise(e);
      throw new DataAccessResourceFailureException(e.getMessage(), e);
    }
  }
}
