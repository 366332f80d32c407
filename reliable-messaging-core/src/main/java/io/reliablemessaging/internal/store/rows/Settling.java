package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Settlement;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Rows.Remains;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the rows of settlements, and writes their outcomes. */
public final class Settling {

  /** Rows that one statement can settle. */
  private record Alike(
      QueueEntry queue, long owner, Remains remains, Outcome outcome, boolean required) {}

  private final RowStore store;
  private final Map<Alike, List<RowKey>> groups = new LinkedHashMap<>();
  private final Map<Long, byte[]> keptData = new HashMap<>(0);
  private final Map<Long, RowClaim> grouped = new HashMap<>(0);
  private @Nullable QueueEntry firstTemporary;
  private @Nullable Alike last;
  private List<RowKey> lastKeys = List.of();

  /** The claims that stay held, for an immediate redelivery. */
  final List<Claim> kept = new ArrayList<>(0);

  /** May split bundles, so it must not be made inside a transaction of the provider's. */
  public Settling(RowStore store, List<Settlement> settlements) {
    this.store = store;
    for (Settlement settlement : settlements) {
      Outcome outcome = settlement.outcome();
      for (RowClaim row : RowClaim.rows(store.table(), settlement.claims(), outcome.isFailure())) {
        Remains remains = remains(row.queue(), row.message().transferred(), settlement.sweeps());
        add(row.queue(), row.key(), remains, outcome, settlement.required());
        if (outcome.kind() == Outcome.Kind.REDELIVER) {
          keptData.put(row.key().id(), row.data());
        }
        if (row.message().groupKey() != 0) {
          grouped.put(row.key().id(), row);
        }
      }
    }
  }

  /** Adds a claimed row that a forwarder has sent on. */
  public void addForwarded(QueueEntry queue, RowKey key, Outcome outcome) {
    add(queue, key, remains(queue, true, false), outcome, false);
  }

  private static Remains remains(QueueEntry queue, boolean transferred, boolean sweeps) {
    QueuePolicy policy = queue.policy();
    Remains pending = policy.retention().isZero() ? Remains.ROW : Remains.MESSAGE;
    boolean atOnce = policy.deletion() == Deletion.IMMEDIATE || (sweeps && pending == Remains.ROW);
    return atOnce && !transferred ? Remains.NOTHING : pending;
  }

  private void add(
      QueueEntry queue, RowKey key, Remains remains, Outcome outcome, boolean required) {
    var alike = new Alike(standIn(queue, outcome), key.place(), remains, outcome, required);
    if (!alike.equals(last)) {
      last = alike;
      lastKeys = groups.computeIfAbsent(alike, any -> new ArrayList<>());
    }
    lastKeys.add(key);
    if (outcome.kind() == Outcome.Kind.ACKNOWLEDGE && remains != Remains.NOTHING) {
      queue.counters().leftToSweep().add(key.messages());
      queue.counters().leftToSweepBytes().add(key.size());
    }
  }

  /** Each reply has a queue of its own, and one statement acknowledges them all. */
  private QueueEntry standIn(QueueEntry queue, Outcome outcome) {
    if (outcome.kind() != Outcome.Kind.ACKNOWLEDGE
        || queue.policy().kind() != QueueKind.TEMPORARY) {
      return queue;
    }
    firstTemporary = Objects.requireNonNullElse(firstTemporary, queue);
    return firstTemporary;
  }

  /** Whether nothing here needs a transaction: each acknowledgement stands by itself. */
  boolean onlyAcknowledges() {
    return groups.keySet().stream()
        .allMatch(alike -> alike.outcome == Outcome.ACKNOWLEDGE && !alike.required);
  }

  /**
   * Returns whether all claims were still held.
   *
   * @throws ClaimLostException if a required one was not
   */
  public boolean write(Rows rows) {
    boolean allHeld = true;
    for (Map.Entry<Alike, List<RowKey>> group : groups.entrySet()) {
      boolean held = settle(rows, group.getKey(), group.getValue()) == group.getValue().size();
      if (!held) {
        claimsInGroups(group.getValue()).forEach(claim -> claim.mayBeLost = true);
      }
      if (!held && group.getKey().required) {
        throw new ClaimLostException(group.getKey().queue);
      }
      allHeld &= held;
    }
    return allHeld;
  }

  /** Returns how many of the rows their owner still held. */
  private int settle(Rows rows, Alike alike, List<RowKey> keys) {
    Outcome outcome = alike.outcome;
    QueueEntry queue = alike.queue;
    if (outcome.kind() == Outcome.Kind.ACKNOWLEDGE) {
      return alike.required
          ? rows.acknowledgeAll(queue, keys, alike.remains, store.now())
          : rows.acknowledge(keys, alike.remains, store.now());
    }
    long now = store.now();
    List<Row> held =
        rows.lock(keys, 0, true).stream()
            .map(
                row ->
                    row.with(
                        row.key(),
                        outcome.after(row.history(), queue.id(), now),
                        keptData.get(row.id()),
                        null))
            .toList();
    switch (outcome.kind()) {
      case REDELIVER -> {
        Move.all(rows, held, row -> Move.within(row, State.CLAIMED, alike.owner));
        held.forEach(row -> kept.addAll(RowClaim.of(queue, row)));
      }
      case RETRY -> Move.all(rows, held, row -> Move.within(row, State.RETRYING, outcome.dueAt()));
      case DEAD_LETTER ->
          DeadLetters.move(rows, queue, held, Objects.requireNonNull(outcome.reason()), now);
      default -> giveBack(rows, queue, held);
    }
    return held.size();
  }

  /** Followers would only be parked by the next claim, from a rank that has no lower bound. */
  private void giveBack(Rows rows, QueueEntry queue, List<Row> held) {
    Map<Boolean, List<Row>> follow =
        held.stream().collect(Collectors.partitioningBy(this::follows));
    rows.park(Row.keys(follow.getOrDefault(true, List.of())), 0);
    Move.all(
        rows,
        follow.getOrDefault(false, List.of()),
        row -> Move.givenBack(row, queue.isSerial(), row.history()));
  }

  private boolean follows(Row row) {
    RowClaim claim = grouped.get(row.id());
    return claim != null && claim.follows;
  }

  private Stream<RowClaim> claimsInGroups(List<RowKey> keys) {
    return keys.stream().flatMap(key -> Stream.ofNullable(grouped.get(key.id())));
  }
}
