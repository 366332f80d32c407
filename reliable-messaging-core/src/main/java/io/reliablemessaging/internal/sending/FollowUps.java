package io.reliablemessaging.internal.sending;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Work on one store that a commit leaves for soon after, so that the commit itself waits for
 * nobody: removing replaced messages, and looking whether a fan-out has finished. All of it is
 * hints. What gets lost is found by claims, and by the regular tidying.
 */
public final class FollowUps {

  private static final Log log = LogFactory.getLog(FollowUps.class);

  private final MessageStore store;
  private final Arrivals arrivals;
  private final Catalog catalog;
  private final Workers thread;
  private final Clock clock;
  private final ReentrantLock running = new ReentrantLock();
  private volatile LongConsumer scheduled = queueId -> {};

  // Guarded by this.
  private Map<QueueEntry, Set<Keys.WideKey>> replaced = new HashMap<>();
  private Set<Long> fanOuts = new HashSet<>();
  private long ranNanos;

  public FollowUps(MessageStore store, Arrivals arrivals, Catalog catalog, Scheduler scheduler) {
    this.store = store;
    this.arrivals = arrivals;
    this.catalog = catalog;
    this.thread = scheduler.workers("follow-up", 1);
    this.clock = scheduler.clock();
    this.ranNanos = clock.nanos() - Tuning.FOLLOW_UP_SPACING_NANOS;
  }

  /** The action is told the id of each queue that gets a schedule, and must not block. */
  public void onSchedule(LongConsumer action) {
    scheduled = action;
  }

  /** A message has been committed. */
  void stored(QueueEntry queue, Labels labels) {
    Keys.WideKey key = labels.key();
    if (labels.role() == Labels.Role.SCHEDULE) {
      scheduled.accept(queue.id());
    } else if (labels.role() == Labels.Role.REPLACEMENT && key != null) {
      add(() -> replaced.computeIfAbsent(queue, any -> new HashSet<>()).add(key));
    }
  }

  /** A part of a fan-out may have ended. 0 is no fan-out. */
  public void partEnded(long fanOut) {
    if (fanOut != 0) {
      add(() -> fanOuts.add(fanOut));
    }
  }

  /** Messages have left their places. */
  void removed(QueueEntry queue, KeyChange.Result result) {
    result.fanOuts().forEach(this::partEnded);
    if (!result.finishedGroups().isEmpty()) {
      arrivals.groupsFinished(queue, result.finishedGroups());
    }
  }

  private synchronized void add(Runnable change) {
    if (replaced.isEmpty() && fanOuts.isEmpty()) {
      thread.after(ranNanos + Tuning.FOLLOW_UP_SPACING_NANOS - clock.nanos(), this::flush);
    }
    change.run();
  }

  /** Does what is waiting now, so that the caller sees its effect. */
  public void flush() {
    running.lock();
    try {
      Map<QueueEntry, Set<Keys.WideKey>> keys;
      Set<Long> ended;
      synchronized (this) {
        keys = replaced;
        ended = fanOuts;
        replaced = new HashMap<>();
        fanOuts = new HashSet<>();
        ranNanos = clock.nanos();
      }
      keys.forEach(this::removeReplaced);
      if (!ended.isEmpty()) {
        finishFanOuts(ended);
      }
    } catch (StoreException e) {
      log.debug("Follow-up work is left to claims and to tidying", e);
    } finally {
      running.unlock();
    }
  }

  private void removeReplaced(QueueEntry queue, Set<Keys.WideKey> keys) {
    List<Keys.WideKey> all = List.copyOf(keys);
    for (int from = 0; from < all.size(); from += Tuning.CHUNK) {
      var chunk = all.subList(from, Math.min(from + Tuning.CHUNK, all.size()));
      removed(queue, store.upkeep().removeReplaced(queue.id(), chunk));
    }
  }

  /** Looks at these fan-outs or, with null, at a bounded number in each queue. */
  public void finishFanOuts(@Nullable Collection<Long> ids) {
    store.heads(State.AWAITING, State.AWAITING).forEach(head -> finishFanOuts(head.queueId(), ids));
  }

  public int finishFanOuts(long queueId, @Nullable Collection<Long> ids) {
    int ready = store.upkeep().finishFanOuts(queueId, ids);
    QueueEntry queue = ready == 0 ? null : catalog.find(queueId);
    if (queue != null) {
      arrivals.stored(queue.stored(), 0);
    }
    return ready;
  }

  public void stop() {
    thread.stop();
  }
}
