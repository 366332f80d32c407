package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.delivery.Holdings;
import io.reliablemessaging.internal.store.ClaimedRows;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.LockedRows;
import io.reliablemessaging.internal.store.Nodes;
import io.reliablemessaging.internal.store.Places;
import io.reliablemessaging.internal.store.RowKey;
import io.reliablemessaging.internal.store.SchemaRow;
import io.reliablemessaging.internal.store.Sql;
import io.reliablemessaging.internal.store.State;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Returns claimed messages that nobody holds: those of dead nodes, and those that this node lost
 * track of when a commit's outcome was unknown. One thread at a time runs it.
 */
public final class Recovery {

  private static final int CHUNK = 1000;

  /** Living nodes have written their rows again this long after the store was emptied. */
  private static final long RETURN_MILLIS = 2000;

  private record Claim(long queueId, long owner) {}

  private interface Chunk {
    int makeReady(Sql sql, boolean serial) throws SQLException;
  }

  private final Database database;
  private final Catalog catalog;
  private final Consumers consumers;
  private Set<Long> strayBefore = Set.of();
  private long strayCheckedNanos = System.nanoTime();

  public Recovery(Catalog catalog, Consumers consumers) {
    this.database = consumers.database();
    this.catalog = catalog;
    this.consumers = consumers;
  }

  public void run() {
    List<Claim> claims = database.readPatiently(Recovery::claims);
    if (claims.isEmpty()) {
      return;
    }
    // Read second: a node registers before it claims, so none is missed.
    Set<Long> living = database.read(Nodes::living);
    boolean checkOwn = System.nanoTime() - strayCheckedNanos > 1_000_000_000;
    Set<Long> stray = new HashSet<>();
    for (Claim claim : claims) {
      if (!living.contains(claim.owner) && !isBeingTransferred(claim)) {
        if (!database.read(sql -> SchemaRow.wasEmptiedSince(sql, database.now() - RETURN_MILLIS))) {
          recoverDead(claim);
        }
      } else if (checkOwn && claim.owner == consumers.lease().owner()) {
        recoverStray(claim, stray);
      }
    }
    if (checkOwn) {
      strayBefore = stray;
      strayCheckedNanos = System.nanoTime();
    }
  }

  private static List<Claim> claims(Sql sql) throws SQLException {
    List<Claim> claims = new ArrayList<>();
    for (Heads.Head head : Heads.between(sql, State.CLAIMED, State.CLAIMED)) {
      for (long owner = head.place();
          owner != Heads.NONE;
          owner = Heads.firstPlace(sql, State.CLAIMED, head.queueId(), owner)) {
        claims.add(new Claim(head.queueId(), owner));
      }
    }
    return claims;
  }

  private boolean isBeingTransferred(Claim claim) {
    QueueEntry queue = claim.owner == Places.NUMBERED ? catalog.find(claim.queueId) : null;
    return queue != null && queue.policy().kind() == QueueKind.TRANSFER;
  }

  private void recoverDead(Claim claim) {
    int recovered = CHUNK;
    while (recovered == CHUNK) {
      recovered =
          recover(
              claim,
              (sql, serial) -> {
                var rows =
                    LockedRows.lock(
                        sql, State.CLAIMED, claim.queueId, claim.owner, claim.owner, CHUNK);
                return LockedRows.recover(sql, rows, serial);
              });
    }
  }

  /** A message is not held for a moment after each claim, so it must be found stray twice. */
  private void recoverStray(Claim claim, Set<Long> stray) {
    Holdings holdings = consumers.holdings();
    List<RowKey> twice = new ArrayList<>();
    for (RowKey row :
        database.readPatiently(sql -> LockedRows.claimedBy(sql, claim.queueId, claim.owner))) {
      if (!holdings.holds(row) && stray.add(row.id()) && strayBefore.contains(row.id())) {
        twice.add(row);
      }
    }
    for (int from = 0; from < twice.size(); from += CHUNK) {
      var rows =
          new ClaimedRows(
              claim.queueId,
              claim.owner,
              twice.subList(from, Math.min(from + CHUNK, twice.size())));
      recover(
          claim,
          (sql, serial) -> {
            // A lost transaction may lock a row for hours, and no node has died of these.
            var free = rows.lockFree(sql).stream().filter(row -> !holdings.holds(row)).toList();
            return LockedRows.release(sql, free, serial);
          });
    }
  }

  private int recover(Claim claim, Chunk chunk) {
    QueueEntry queue = catalog.find(claim.queueId);
    boolean serial = queue != null && queue.isSerial();
    int recovered = database.transactionPatiently(sql -> chunk.makeReady(sql, serial));
    if (queue != null && recovered > 0) {
      consumers.stored(queue, 0);
    }
    return recovered;
  }
}
