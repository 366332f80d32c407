package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.History;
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
import java.util.function.UnaryOperator;

/** Settlements, from the choice of their rows to their writing. Every claim ends here. */
public final class Settling {

  /** Rows that one statement can settle. */
  private record Alike(
      QueueEntry queue, long owner, Remains remains, Outcome outcome, boolean required) {}

  private final RowStore store;
  private final Map<Alike, List<RowKey>> groups = new LinkedHashMap<>();
  private final Map<Long, RowClaim> failedClaims = new HashMap<>(0);

  /** The claims that stay held, for an immediate redelivery. */
  final List<Claim> kept = new ArrayList<>(0);

  /** May split bundles, so it must not be made inside a transaction of the provider's. */
  public Settling(RowStore store, List<Settlement> settlements) {
    this.store = store;
    for (Settlement settlement : settlements) {
      Outcome outcome = settlement.outcome();
      boolean failed = outcome != Outcome.ACKNOWLEDGE && outcome != Outcome.GIVE_BACK;
      for (RowClaim.Held held : RowClaim.rows(store.table(), settlement.claims(), failed)) {
        RowClaim claim = held.claim();
        add(
            claim.queue(),
            held.key(),
            claim.message().transferred(),
            outcome,
            settlement.required());
        if (failed) {
          failedClaims.put(held.key().id(), claim);
        }
      }
    }
  }

  /** Adds a claimed row. */
  public void add(
      QueueEntry queue, RowKey key, boolean transferred, Outcome outcome, boolean required) {
    QueuePolicy policy = queue.policy();
    Remains remains = policy.retention().isZero() ? Remains.ROW : Remains.MESSAGE;
    if (policy.deletion() == Deletion.IMMEDIATE && !transferred) {
      remains = Remains.NOTHING;
    }
    groups
        .computeIfAbsent(
            new Alike(queue, key.place(), remains, outcome, required), alike -> new ArrayList<>())
        .add(key);
  }

  boolean isEmpty() {
    return groups.isEmpty();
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
    UnaryOperator<History> failed = history -> history.failed(outcome.attempt(), outcome.error());
    return switch (outcome.kind()) {
      case ACKNOWLEDGE -> rows.acknowledge(keys, alike.remains, store.now());
      case GIVE_BACK ->
          Move.all(
              rows,
              rows.lock(keys, 0, true),
              row -> Move.ready(row, queue.isSerial(), 0, row.history()));
      case REDELIVER -> redeliver(rows, keys, failed);
      case RETRY ->
          Move.all(
              rows,
              rows.lock(keys, 0, true),
              row ->
                  Move.within(row, State.RETRYING, outcome.dueAt(), failed.apply(row.history())));
      case DEAD_LETTER ->
          store
              .deadLetters()
              .move(
                  rows,
                  queue,
                  rows.lock(keys, 0, true),
                  Objects.requireNonNull(outcome.reason()),
                  failed);
    };
  }

  private int redeliver(Rows rows, List<RowKey> keys, UnaryOperator<History> failed) {
    List<Row> locked = rows.lock(keys, 0, true);
    for (Row row : locked) {
      RowClaim old = Objects.requireNonNull(failedClaims.get(row.id()));
      kept.addAll(
          RowClaim.of(
              old.queue(), row.with(row.key(), failed.apply(row.history()), old.data(), null)));
    }
    return Move.all(
        rows,
        locked,
        row -> Move.within(row, State.CLAIMED, row.key().place(), failed.apply(row.history())));
  }
}
