package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ScheduleSettings;
import io.reliablemessaging.internal.background.Pacing;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.message.Schedule;
import io.reliablemessaging.internal.policy.Setting;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.sending.FlowControl;
import io.reliablemessaging.internal.sending.NewMessages;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.Upkeep;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Makes the messages of schedules when they are due. Every node does, and any one is enough. */
public final class Schedules {

  private static final Log log = LogFactory.getLog(Schedules.class);

  private final DurableStore store;
  private final Catalog catalog;
  private final Lease lease;
  private final Sender sender;
  private final Sender.Route route;
  private final ReliableMessagingSettings settings;
  private final Workers thread;
  private final ReentrantLock ticking = new ReentrantLock();

  /** By queue, the earliest tick that this node has heard of. */
  private final Map<Long, Long> nextTicks = new ConcurrentHashMap<>();

  private volatile boolean declared;

  // Guarded by ticking.

  /** Since when some node has been ticking without a break. Earlier ticks were missed. */
  private long attendedSince;

  private long lastRun;

  /** By queue, when it last could take no tick. */
  private final Map<Long, Long> refusedAt = new HashMap<>();

  public Schedules(
      DurableStore store,
      Catalog catalog,
      Lease lease,
      Sender sender,
      Sender.Route route,
      ReliableMessagingSettings settings,
      Scheduler scheduler) {
    this.store = store;
    this.catalog = catalog;
    this.lease = lease;
    this.sender = sender;
    this.route = route;
    this.settings = settings;
    this.thread = scheduler.workers("schedules", 1);
    route.followUps().onSchedule(queueId -> tickAt(queueId, StoredMessage.NEW_SCHEDULE));
  }

  /** Stores the schedules that the settings declare, and starts ticking. */
  public void start() {
    attend(store.messages().now());
    try {
      declare();
    } catch (StoreException e) {
      // A node must start on a full disk, since its consumers make room.
      log.debug("The declared schedules are left to the background", e);
    }
    thread.repeatInChunks(
        "Ticking schedules", Pacing.fixed(Tuning.SCHEDULE_INTERVAL), this::tickDue);
  }

  /** A schedule that is stored already keeps its next tick. No limit of its queue refuses it. */
  public void declare() {
    List<Send> sends = new ArrayList<>();
    settings.getSchedules().forEach((name, schedule) -> sends.add(send(name, schedule)));
    sender.store(sends, List.of());
    declared = true;
  }

  private Send send(String name, ScheduleSettings given) {
    try {
      QueueEntry queue = catalog.named(Objects.requireNonNull(given.getQueue()));
      if (!queue.policy().keepsItsMessages()) {
        throw new JMSException(
            "Another application has made its queue one of the kind "
                + Words.of(queue.policy().kind()));
      }
      var message = new RmTextMessage();
      message.setText(given.getBody());
      message.setStringProperty(PropertyRules.KEY, name);
      Outgoing outgoing =
          new Schedule(
                  Objects.requireNonNull(given.getCron()),
                  ZoneId.of(given.getZone()),
                  given.getMissed(),
                  0)
              .stamp(message, new RmQueue(queue.name()), Message.DEFAULT_PRIORITY);
      return new Send(queue, NewMessages.own(queue, outgoing), FlowControl.Reservation.UNLIMITED);
    } catch (JMSException e) {
      throw new ConfigurationException(
          Setting.keyOf("rm.schedules", name) + " cannot be stored: " + e.getMessage(),
          "Give it another queue.",
          e);
    }
  }

  /** A hint that a queue has a schedule which ticks at this time. */
  public void tickAt(long queueId, long time) {
    nextTicks.merge(queueId, time, Math::min);
  }

  /** A dozing shard's look for work found no tick due, which is as good as ticking. */
  public void noteNoneDue() {
    ticking.lock();
    try {
      lastRun = store.messages().now();
    } finally {
      ticking.unlock();
    }
  }

  /** Returns whether there is more to do at once. */
  private boolean tickDue() {
    ticking.lock();
    try {
      if (!declared) {
        declare();
      }
      long now = store.messages().now();
      if (now - lastRun > settings.getStore().getLease().toMillis()) {
        attend(now);
      }
      boolean more = false;
      for (Map.Entry<Long, Long> due : nextTicks.entrySet()) {
        if (due.getValue() <= now) {
          more |= tickDue(due.getKey(), due.getValue(), now);
        }
      }
      lastRun = store.messages().now();
      return more;
    } finally {
      ticking.unlock();
    }
  }

  /**
   * This node begins to tick, or does so again. Another may have done it all along, but then it has
   * left no old tick: a store that was away keeps all nodes from ticking, and takes no lease.
   */
  private void attend(long now) {
    long leaseMillis = settings.getStore().getLease().toMillis();
    long lately = now - 2 * leaseMillis / Tuning.BEATS_PER_LEASE;
    attendedSince =
        store.nodes().all().stream()
            .filter(node -> node.id() != lease.owner() && node.leaseUntil() - leaseMillis >= lately)
            .mapToLong(node -> Math.max(node.startedAt(), lately))
            .reduce(now, Math::min);
    lastRun = now;
  }

  private boolean tickDue(long queueId, long hint, long now) {
    QueueEntry found = catalog.find(queueId);
    if (found == null) {
      nextTicks.remove(queueId);
      return false;
    }
    QueueEntry queue = found.stored();
    if (queue.isPaused(QueueFlow.SEND) || !takeRoom(queue, 1)) {
      refusedAt.put(queueId, now);
      return hint == StoredMessage.NEW_SCHEDULE && takeInSome(queue);
    }
    // Room is known for one message only, so a commit may pass a limit by as much as a node may.
    Long max = queue.policy().maxMessages();
    long schedules = max == null ? Tuning.CHUNK : Math.max(1, max / Tuning.COUNTS_PER_LIMIT);
    int each = max == null && queue.policy().maxBytes() == null ? Tuning.TICKS_AT_ONCE : 1;
    long missedBefore = Math.max(attendedSince, refusedAt.getOrDefault(queueId, 0L));
    var ticks = new DueTicks(queue, missedBefore, now, each);
    Upkeep.Ticked ticked = tick(queue, now, (int) Math.min(schedules, Tuning.CHUNK), ticks);
    for (NewMessage made : ticked.messages()) {
      if (!takeRoom(queue, made.data().length)) {
        break;
      }
    }
    return ticked.schedules() > 0 && ticked.next() <= store.messages().now();
  }

  /** Uses up room for one message, until the next count of the queue. */
  private boolean takeRoom(QueueEntry queue, int size) {
    FlowControl.Reservation room = route.flow().tryReserve(queue, size);
    if (room != null) {
      room.release(size);
    }
    return room != null;
  }

  /**
   * Gives the schedules that were just sent to a queue their first tick, and removes those whose
   * place they take. It makes no message.
   */
  public void takeIn(QueueEntry queue) {
    ticking.lock();
    try {
      for (boolean more = true; more; ) {
        more = takeInSome(queue.stored());
      }
    } finally {
      ticking.unlock();
    }
  }

  private boolean takeInSome(QueueEntry queue) {
    Upkeep.Ticked ticked =
        tick(queue, StoredMessage.NEW_SCHEDULE, Tuning.CHUNK, new DueTicks(queue, 0, 0, 0));
    return ticked.schedules() > 0 && ticked.next() == StoredMessage.NEW_SCHEDULE;
  }

  /** Makes the next tick of each of a queue's schedules now, and returns how many. */
  public int tickEarly(QueueEntry queue) {
    ticking.lock();
    try {
      var ticks = new DueTicks(queue.stored(), 0, Times.NEVER, 1);
      return tick(queue.stored(), Times.NEVER, Integer.MAX_VALUE, ticks).messages().size();
    } finally {
      ticking.unlock();
    }
  }

  private Upkeep.Ticked tick(QueueEntry queue, long until, int limit, DueTicks ticks) {
    // A hint that comes from here on is kept.
    nextTicks.remove(queue.id());
    long next = StoredMessage.NEW_SCHEDULE;
    try {
      Upkeep.Ticked ticked = store.messages().upkeep().tick(queue, until, limit, ticks);
      next = ticked.next();
      sender.announce(queue, ticked.messages());
      return ticked;
    } finally {
      if (next != Times.NEVER) {
        tickAt(queue.id(), next);
      }
    }
  }

  public void stop() {
    thread.stop();
  }
}
