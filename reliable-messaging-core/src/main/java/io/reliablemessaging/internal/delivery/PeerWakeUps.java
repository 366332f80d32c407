package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.StoreException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Tells other nodes which queues have new messages: after the commit, and many in one hint. */
final class PeerWakeUps {

  private static final Log log = LogFactory.getLog(PeerWakeUps.class);

  /** PostgreSQL's payload holds 8,000 bytes. Queues beyond this are left to the poll. */
  private static final int MAX_QUEUES = 300;

  private final Consumers consumers;
  private final NodeStore nodes;
  private final @Nullable String system;
  private final Set<Long> queues = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private volatile long lastNanos;

  /** Wakes the nodes of another system in the database or, with null, this node's peers. */
  PeerWakeUps(Consumers consumers, NodeStore nodes, @Nullable String system) {
    this.consumers = consumers;
    this.nodes = nodes;
    this.system = system;
    this.lastNanos = consumers.clock().nanos();
  }

  void wake(long queueId) {
    if ((system != null || consumers.lease().hasPeers()) && nodes.isListening()) {
      queues.add(queueId);
      if (scheduled.compareAndSet(false, true)) {
        consumers
            .claiming()
            .after(
                lastNanos + Tuning.WAKE_UP_SPACING_NANOS - consumers.clock().nanos(), this::send);
      }
    }
  }

  private void send() {
    lastNanos = consumers.clock().nanos();
    scheduled.set(false);
    List<Long> ids = List.copyOf(queues);
    ids.forEach(queues::remove);
    try {
      nodes.wakeUp(
          system,
          new NodeStore.WakeUp(
              consumers.lease().owner(), ids.subList(0, Math.min(ids.size(), MAX_QUEUES))));
    } catch (StoreException e) {
      log.debug("Other nodes will find the messages by polling", e);
    }
  }
}
