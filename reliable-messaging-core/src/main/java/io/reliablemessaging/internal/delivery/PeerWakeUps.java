package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.StoreException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

  // Guarded by this.
  private Map<@Nullable String, Set<Long>> queuesBySystem = new HashMap<>();
  private long sentNanos;

  PeerWakeUps(Consumers consumers, NodeStore nodes) {
    this.consumers = consumers;
    this.nodes = nodes;
    this.sentNanos = consumers.clock().nanos();
  }

  /** Wakes the nodes of another system in the database or, with null, this node's peers. */
  void wake(@Nullable String system, long queueId) {
    if ((system != null || consumers.lease().hasPeers()) && nodes.isListening()) {
      synchronized (this) {
        if (queuesBySystem.isEmpty()) {
          long since = consumers.clock().nanos() - sentNanos;
          consumers.claiming.after(
              Tuning.WAKE_UP_SPACING_NANOS - since, () -> take().forEach(this::send));
        }
        queuesBySystem.computeIfAbsent(system, key -> new HashSet<>()).add(queueId);
      }
    }
  }

  private synchronized Map<@Nullable String, Set<Long>> take() {
    var taken = queuesBySystem;
    queuesBySystem = new HashMap<>();
    sentNanos = consumers.clock().nanos();
    return taken;
  }

  private void send(@Nullable String system, Set<Long> queues) {
    List<Long> ids = queues.stream().limit(MAX_QUEUES).toList();
    try {
      nodes.wakeUp(system, new NodeStore.WakeUp(consumers.lease().owner(), ids));
    } catch (StoreException e) {
      log.debug("Other nodes will find the messages by polling", e);
    }
  }
}
