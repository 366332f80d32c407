package io.reliablemessaging.internal.store;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The catalog: queues, subscriptions, and which nodes use them. Edits are numbered, so a node reads
 * only what is new. Temporary queues have no number, and nodes look them up when they meet them.
 */
public interface QueueStore {

  /** Finds a deleted queue too. */
  @Nullable QueueDefinition find(long id);

  List<QueueDefinition> changedSince(long revision);

  List<QueueDefinition> temporary();

  List<QueueDefinition> subscriptions(String topic);

  void addTemporary(QueueDefinition queue);

  void remove(long id);

  /** Removes a queue for good, unless it has been edited or has got another owner since. */
  void removeIfUnchanged(QueueDefinition queue);

  /** Edits the catalog in one transaction, during which no other node can. */
  <T> T edit(Function<Edit, T> work);

  /** The keys of the client ids and subscriptions at which a node is present. */
  List<Long> presences(long node);

  boolean hasPresencesOfDeadNodes();

  /** The ids of queues that are gone, but for which claims have left something behind. */
  List<Long> leftovers();

  void removeLeftovers(long queueId);

  /** Whether this release can write messages to another system in the same schema. */
  boolean isCompatible(String system);

  /** One of that system's queues, unless it is deleted. */
  @Nullable QueueDefinition findIn(String system, long id);

  /** The other systems that hold messages and have no living node, with their queues. */
  Map<String, List<QueueDefinition>> abandonedSystems();

  /** The catalog within an edit. */
  interface Edit {

    @Nullable QueueDefinition find(long id);

    /** Returns the queue as it is stored, with this edit's revision. */
    QueueDefinition save(QueueDefinition queue);

    /** Null also when an operator has deleted the subscription's queue. */
    @Nullable Named findSubscription(long nameKey);

    /**
     * A subscription that is made again gets a new queue, so it never sees the old one's messages.
     */
    void name(long nameKey, long queueId, boolean shared);

    void unname(long queueId);

    /** Queues whose subscription is over: deleted, or not durable and used by no living node. */
    List<Long> abandonedSubscriptions(int limit);

    /** Notes whether a node uses a client id or a subscription. That counts only while it lives. */
    void setPresent(long key, long node, boolean present);

    /** The hosts of the other living nodes that are present at a key. */
    List<String> othersPresent(long key, long node);

    void removePresencesOfDeadNodes();
  }

  /** A subscription's queue, and whether it may have several consumers. */
  record Named(QueueDefinition queue, boolean shared) {}
}
