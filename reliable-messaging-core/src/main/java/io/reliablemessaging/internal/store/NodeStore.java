package io.reliablemessaging.internal.store;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The nodes that use a store. A node is alive for as long as it is registered. */
public interface NodeStore {

  /**
   * These same operations for the heartbeat's one thread, on a connection that nothing else can
   * take. An exclusive store needs no heartbeat.
   */
  NodeStore reserved();

  /** Reads the store's time, on which all leases run, and sets {@link MessageStore#now()} by it. */
  long readTime();

  void register(Node node);

  /** Returns false if the node has been judged dead. */
  boolean renew(long id, long leaseUntil);

  List<Node> all();

  default Set<Long> living() {
    return all().stream().map(Node::id).collect(Collectors.toSet());
  }

  /** Removes a node unless its lease lasts until the time given. */
  boolean remove(long id, long lapsedBefore);

  /** Whether something, such as a test's cleaner, has emptied every table since a time. */
  boolean wasEmptiedSince(long time);

  /** Hints the nodes of another system or, with null, of this one. */
  void wakeUp(@Nullable String system, WakeUp wakeUp);

  /** Waits on the reserved connection for up to the time given. */
  List<WakeUp> awaitWakeUps(long millis);

  /** Whether the database has wake-ups. */
  boolean hasWakeUps();

  /** Whether they can reach this node now. */
  boolean isListening();

  /**
   * Stores what a node tells operators. It is apart from its lease, so that it never delays that.
   */
  void report(long node, byte[] report);

  /** The nodes whose lease runs, each with its report, which is empty if it has written none. */
  Map<Node, byte[]> reports();

  /** One incarnation of one process. */
  record Node(long id, String host, long startedAt, long leaseUntil) {}

  /** A hint from a node that some queues have messages. With none, it says that the node exists. */
  record WakeUp(long node, List<Long> queueIds) {}
}
