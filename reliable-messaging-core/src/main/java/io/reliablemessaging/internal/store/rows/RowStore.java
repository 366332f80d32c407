package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Settlement;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Upkeep;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import io.reliablemessaging.internal.store.rows.Table.Trait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The one {@link MessageStore}, on any {@link Table}. */
public final class RowStore implements MessageStore {

  private final Table table;
  private final Clock clock;
  private final Table durable;
  private final Upkeep upkeep;
  private final KeyChanges keyChanges;
  private final long safetyNetNanos;

  /** {@code durable} takes the dead letters, and is the table itself if that is durable. */
  public RowStore(Table table, Table durable, Clock clock, Duration pollInterval) {
    this.table = table;
    this.clock = clock;
    this.keyChanges = new KeyChanges(table);
    this.upkeep = new RowUpkeep(table, clock, keyChanges);
    this.durable = durable;
    this.safetyNetNanos =
        Math.min(Tuning.SAFETY_NET_POLLS * pollInterval.toNanos(), Tuning.SAFETY_NET_MAX_NANOS);
  }

  /** A store on a table that is not durable, whose dead letters go to this one. */
  public RowStore beside(Table other, Duration pollInterval) {
    return new RowStore(other, table, clock, pollInterval);
  }

  @Override
  public long now() {
    return table.now();
  }

  @Override
  public boolean isDurable() {
    return table.has(Trait.DURABLE);
  }

  @Override
  public boolean isExclusive() {
    return table.has(Trait.EXCLUSIVE);
  }

  @Override
  public List<Batch.Appended> commit(Batch batch) {
    var commit = new Commit(this, batch);
    boolean atomic = table.has(Trait.ATOMIC_INSERT) && commit.onlyInserts();
    @Nullable RowKey[] claimed =
        table.use(atomic ? Mode.STATEMENT : Mode.TRANSACTION, commit::write);
    if (claimed.length > 0) {
      table.appended();
    }
    try {
      return commit.result(claimed);
    } catch (RuntimeException | Error e) {
      throw StoreException.of(e, true);
    }
  }

  @Override
  public KeyChange.Result change(KeyChange change, List<Long> unsentParts) {
    return keyChanges.change(change, unsentParts);
  }

  @Override
  public KeyChange.Hold hold(KeyChange change) {
    return keyChanges.hold(change);
  }

  @Override
  public @Nullable String refusal() {
    return table.refusal();
  }

  @Override
  public Claimer claimer(QueueEntry queue, Claimer.@Nullable Matcher matcher) {
    return new RowClaimer(this, queue, matcher);
  }

  @Override
  public List<Claim> settle(List<Settlement> settlements) {
    var settling = new Settling(this, isDurable() ? settlements : afterDeadLetters(settlements));
    table.use(settling.onlyAcknowledges() ? Mode.STATEMENT : Mode.TRANSACTION, settling::write);
    return settling.kept;
  }

  /** Outside this store's transaction, so that a slow database holds up no other message. */
  private List<Settlement> afterDeadLetters(List<Settlement> settlements) {
    List<Settlement> rest = new ArrayList<>();
    for (Settlement settlement : settlements) {
      Outcome outcome = settlement.outcome();
      if (outcome.kind() != Outcome.Kind.DEAD_LETTER) {
        rest.add(settlement);
        continue;
      }
      for (Claim claim : settlement.claims()) {
        if (holds(claim)) {
          durable.use(
              Mode.TRANSACTION,
              rows -> DeadLetters.copy(rows, (RowClaim) claim, outcome, durable.now()));
          settle(List.of(new Settlement(List.of(claim), Outcome.ACKNOWLEDGE, false)));
        }
      }
    }
    return rest;
  }

  @Override
  public void prepare(List<Claim> claims) {
    RowClaim.rows(table, claims, false);
  }

  @Override
  public boolean holds(Claim claim) {
    RowKey key = RowClaim.rows(table, List.of(claim), false).get(0).key();
    return !table.use(Mode.READ, rows -> rows.read(List.of(key), 0)).isEmpty();
  }

  @Override
  public List<Head> heads(State first, State last) {
    return table.use(Mode.SLOW_READ, rows -> rows.heads(first, last));
  }

  @Override
  public <T> T count(Function<Counts, T> count) {
    return table.use(Mode.SLOW_READ, rows -> count.apply(rows.counts()));
  }

  @Override
  public Upkeep upkeep() {
    return upkeep;
  }

  @Override
  public Inspection inspection() {
    return new RowInspection(table);
  }

  Table table() {
    return table;
  }

  KeyChanges keyChanges() {
    return keyChanges;
  }

  Clock clock() {
    return clock;
  }

  /** The least time between looks below a reader's lower bounds. */
  long safetyNetNanos() {
    return safetyNetNanos;
  }
}
