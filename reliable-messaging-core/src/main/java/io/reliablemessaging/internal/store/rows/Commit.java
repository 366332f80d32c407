package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.rows.Table.Trait;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One {@link Batch}, from the packing of its rows to the claims that it hands over. */
public final class Commit {

  private final Batch batch;
  private final @Nullable Settling settling;
  private final long now;
  private boolean staysInSystem = true;
  private final boolean bundles;
  private long bytes;
  private final List<NewRow> rows = new ArrayList<>();
  private final Map<Long, Bounds> bounds = new HashMap<>(2);

  /** Where each append's rows end. */
  private final int[] ends;

  /** May split bundles, so it must not be made inside a transaction of the provider's. */
  public Commit(RowStore store, Batch batch) {
    this.batch = batch;
    this.settling = batch.settlements().isEmpty() ? null : new Settling(store, batch.settlements());
    this.now = store.now();
    this.ends = new int[batch.appends().size()];
    // Writing to another system is rare, so its neighbours do without bundles and hand-over.
    for (Batch.Append append : batch.appends()) {
      staysInSystem &= append.messages().get(0).system() == null;
      for (NewMessage message : append.messages()) {
        bytes += message.data().length;
      }
    }
    this.bundles = staysInSystem && store.table().has(Trait.BUNDLES);
    for (int i = 0; i < ends.length; i++) {
      add(batch.appends().get(i));
      ends[i] = rows.size();
    }
  }

  private void add(Batch.Append append) {
    QueueEntry queue = append.queue();
    List<NewMessage> messages = append.messages();
    if (append.claimer() instanceof RowClaimer claimer) {
      bounds.put(queue.id(), claimer.bounds());
    }
    if (bundles
        && append.settledTogether()
        && queue.policy().kind() != QueueKind.TRANSFER
        && !queue.limitsClaims()) {
      // A retained message is found by its labels, so it needs them in its row.
      boolean mixes = queue.policy().retention().isZero();
      rows.addAll(Bundles.pack(messages.subList(0, append.offered()), true, mixes));
      rows.addAll(Bundles.pack(messages.subList(append.offered(), messages.size()), false, false));
    } else {
      for (int i = 0; i < messages.size(); i++) {
        rows.add(NewRow.of(messages.get(i), i < append.offered()));
      }
    }
  }

  /** Whether {@link #write} is one small insert. */
  boolean onlyInserts() {
    return settling == null && staysInSystem && bytes < Tuning.LARGE_WRITE_BYTES;
  }

  /** Returns, for {@link #result}, each row's key if it was inserted claimed and null otherwise. */
  public @Nullable RowKey[] write(Rows table) {
    if (settling != null) {
      settling.write(table);
    }
    if (!rows.isEmpty()) {
      table.admit(rows);
    }
    return insert(table);
  }

  private @Nullable RowKey[] insert(Rows table) {
    @Nullable RowKey[] claimed = new RowKey[rows.size()];
    // In parts, since a driver holds a copy of all that one statement takes.
    for (int from = 0, to = 0; from < rows.size(); from = to) {
      boolean offered = false;
      for (long size = 0; to < rows.size() && size < Tuning.LARGE_WRITE_BYTES; to++) {
        size += rows.get(to).size();
        offered |= rows.get(to).offered();
      }
      List<NewRow> part = rows.subList(from, to);
      @Nullable RowKey[] keys =
          offered && staysInSystem ? table.insert(part, bounds, batch.owner(), now) : new RowKey[0];
      if (keys.length == 0) {
        table.insertWaiting(MixedBundles.unmixed(part), now);
      }
      System.arraycopy(keys, 0, claimed, from, keys.length);
    }
    return claimed;
  }

  public List<Batch.Appended> result(@Nullable RowKey[] claimed) {
    List<Batch.Appended> result = new ArrayList<>(ends.length);
    for (int i = 0, next = 0; i < ends.length; i++) {
      List<Claim> handedOver = new ArrayList<>();
      long dueAt = Times.NEVER;
      for (; next < ends[i]; next++) {
        RowKey key = claimed[next];
        if (key != null) {
          handedOver.addAll(RowClaim.of(batch.appends().get(i).queue(), rows.get(next), key, now));
        } else {
          dueAt = Math.min(dueAt, rows.get(next).message().dueAt(now));
        }
      }
      result.add(new Batch.Appended(handedOver, dueAt));
    }
    return result;
  }
}
