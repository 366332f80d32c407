package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Key;
import io.reliablemessaging.system.Event.Kind;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The ledger so far, with the running totals that steer a run. */
final class History {

  private final List<Event> events = new ArrayList<>();
  private final Map<Kind, Integer> counts = new EnumMap<>(Kind.class);
  private final Set<Event> milestones = new HashSet<>();
  private final Map<Integer, Key> heldByNode = new HashMap<>();
  private final Set<Integer> overtakenNodes = new HashSet<>();
  private final ClientTraffic clientTraffic = new ClientTraffic();
  private long confirmedMessages;
  private int bulkTransactions;
  private int staleHolders;

  void add(Event event) {
    events.add(event);
    counts.merge(event.kind(), 1, Integer::sum);
    if (event.lane() == null) {
      milestones.add(event);
      forgetLostTransactions(event);
      return;
    }
    clientTraffic.add(event);
    if (event.kind() == Kind.CONFIRMED) {
      confirmedMessages += event.detail();
      bulkTransactions += event.detail() > event.lane().largestBatch ? 1 : 0;
    } else if (event.kind() == Kind.HOLDING) {
      heldByNode.put(event.node(), event.key());
    } else if (event.kind() == Kind.FINISHED && !heldByNode.isEmpty()) {
      finished(event);
    }
  }

  /** A held listener whose connection is gone cannot commit, fenced or not. */
  private void forgetLostTransactions(Event event) {
    if (event.kind() == Kind.STOP_DATABASE) {
      heldByNode.clear();
    } else if (event.kind() == Kind.CUT || event.kind() == Kind.KILL) {
      heldByNode.remove(event.node());
    }
    overtakenNodes.retainAll(heldByNode.keySet());
  }

  private void finished(Event event) {
    if (heldByNode.remove(event.node(), event.key()) && overtakenNodes.remove(event.node())) {
      staleHolders++;
    }
    heldByNode.forEach(
        (node, held) -> {
          if (held.equals(event.key())) {
            overtakenNodes.add(node);
          }
        });
  }

  List<Event> events() {
    return events;
  }

  ClientTraffic clientTraffic() {
    return clientTraffic;
  }

  int count(Kind kind) {
    return counts.getOrDefault(kind, 0);
  }

  long confirmedMessages() {
    return confirmedMessages;
  }

  /** How many transactions were confirmed that sent more than any ordinary batch. */
  int bulkTransactions() {
    return bulkTransactions;
  }

  boolean reached(Kind milestone, Node node) {
    return milestones.contains(Event.of(milestone, node.number()));
  }

  boolean isHolding(Node node) {
    return heldByNode.containsKey(node.number());
  }

  /** Whether another node has processed the message that this one still holds. */
  boolean isOvertaken(Node node) {
    return overtakenNodes.contains(node.number());
  }

  /** How many held listeners went on to commit after another node had processed their message. */
  int staleHolders() {
    return staleHolders;
  }
}
