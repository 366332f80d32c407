package io.reliablemessaging.internal.catalog;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The listeners of this node and the guarantee that each has, kept for operators to look at. */
public final class LocalListeners {

  /**
   * One listener.
   *
   * @param destination the name of its queue or topic
   * @param subscription the name of its durable or shared subscription
   * @param guarantee {@code exactly-once}, {@code at-least-once} or {@code at-most-once}
   * @param reason why it does not have {@code exactly-once}
   */
  public record Entry(
      String name,
      String destination,
      boolean topic,
      @Nullable String subscription,
      String guarantee,
      @Nullable String reason) {}

  private record Added(Entry entry, BooleanSupplier running) {}

  private final List<Added> listeners = new CopyOnWriteArrayList<>();

  private final Map<String, String> clientIds = new ConcurrentHashMap<>();

  /**
   * Returns a string that marks a client id as one that this node's listener containers may hold
   * together. The mark is the string's identity: nothing else passes from a container, through any
   * wrapper, to {@code Connection.setClientID}.
   */
  public String shareClientId(String id) {
    return clientIds.computeIfAbsent(id, key -> new String(key));
  }

  @SuppressWarnings("StringEquality")
  public boolean isSharedClientId(String id) {
    return clientIds.get(id) == id;
  }

  /** Returns what removes the listener again. */
  public Runnable add(Entry entry, BooleanSupplier running) {
    var added = new Added(entry, running);
    listeners.add(added);
    return () -> listeners.remove(added);
  }

  public List<Entry> all() {
    return listeners.stream().map(Added::entry).toList();
  }

  /** Whether a queue's listener has been started. Its threads may have no consumer yet. */
  public boolean isRunningOn(String queue) {
    return listeners.stream()
        .filter(one -> !one.entry.topic && one.entry.destination.equals(queue))
        .anyMatch(one -> one.running.getAsBoolean());
  }
}
