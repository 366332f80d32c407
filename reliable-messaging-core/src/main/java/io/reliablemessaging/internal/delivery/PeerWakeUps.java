package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.store.NodeConnection;
import io.reliablemessaging.internal.store.Nodes;
import io.reliablemessaging.internal.store.OtherSystem;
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
  private static final long SPACING_NANOS = 4_000_000;

  /** PostgreSQL's payload holds 8,000 bytes. Queues beyond this are left to the poll. */
  private static final int MAX_QUEUES = 300;

  private final Consumers node;
  private final @Nullable String system;
  private final Set<Long> queues = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private volatile long lastNanos = System.nanoTime();

  /** Wakes the nodes of another system in the database or, with null, this node's peers. */
  PeerWakeUps(Consumers node, @Nullable String system) {
    this.node = node;
    this.system = system;
  }

  void wake(long queueId) {
    NodeConnection connection = node.database().nodeConnection();
    if (connection != null
        && (system != null || node.lease().hasPeers())
        && connection.isListening()) {
      queues.add(queueId);
      if (scheduled.compareAndSet(false, true)) {
        node.later(lastNanos + SPACING_NANOS - System.nanoTime(), this::send);
      }
    }
  }

  private void send() {
    lastNanos = System.nanoTime();
    scheduled.set(false);
    List<Long> ids = List.copyOf(queues);
    ids.forEach(queues::remove);
    var wakeUp = new WakeUp(node.lease().owner(), ids.subList(0, Math.min(ids.size(), MAX_QUEUES)));
    try {
      node.database()
          .statement(
              sql ->
                  Nodes.wakeUp(
                      system == null ? sql : OtherSystem.tables(sql, system), wakeUp.payload()));
    } catch (StoreException e) {
      log.debug("Other nodes will find the messages by polling", e);
    }
  }
}
