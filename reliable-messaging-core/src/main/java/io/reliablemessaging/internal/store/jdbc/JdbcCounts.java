package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.Counts.Holder;
import io.reliablemessaging.internal.store.Counts.Tally;
import io.reliablemessaging.internal.store.Counts.Undelivered;
import io.reliablemessaging.internal.store.Counts.Usage;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.rows.MixedBundles;
import io.reliablemessaging.internal.store.rows.Places;
import io.reliablemessaging.internal.store.rows.Row;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Counts of the message table. */
record JdbcCounts(Sql sql) implements Counts {

  @Override
  public Undelivered undelivered(long queueId, long now, int limit) {
    Sql.Reader<Map.Entry<Undelivered, Boolean>> reader =
        row -> Map.entry(undelivered(row), Places.isTenantsOffset(row.getLong(9)));
    var counted = sql.list("count-undelivered", reader, queueId, now, limit).get(0);
    // The first of a rank says nothing of the tenants behind it.
    List<Long> times = counted.getValue() ? sql.numbers("oldest-ready", queueId, limit) : List.of();
    long since = times.stream().reduce(Times.NEVER, Math::min);
    return counted.getKey().plus(new Undelivered(0, 0, 0, since, Times.NEVER, 0));
  }

  private static Undelivered undelivered(ResultSet row) throws SQLException {
    long delayed = row.getLong(2);
    long inFlight = row.getLong(3);
    long pending = row.getLong(1) - delayed - inFlight;
    long since = Times.NEVER;
    for (int column = 4; column <= 6 && pending > 0; column++) {
      since = Math.min(since, Sql.number(row, column, Times.NEVER));
    }
    return new Undelivered(
        pending, delayed, inFlight, since, Sql.number(row, 7, Times.NEVER), row.getLong(8));
  }

  @Override
  public Tally inState(State state, long queueId, int limit) {
    Sql.Reader<Tally> reader = row -> new Tally(row.getLong(1), row.getLong(2));
    return sql.list("count-in-state", reader, state.code(), queueId, limit).get(0);
  }

  @Override
  public Map<Long, Long> byOrigin(long queueId, int limit) {
    return sql.map("count-by-origin", row -> row.getLong(1), row -> row.getLong(2), queueId, limit);
  }

  @Override
  public List<Holder> holders(long queueId) {
    Sql.Reader<Holder> reader = row -> new Holder(row.getLong(1), row.getLong(2), row.getLong(3));
    return sql.list("count-by-owner", reader, queueId);
  }

  @Override
  public Map<Long, Long> inFlightByTenant(long queueId) {
    Map<Long, Long> counts = claimedByTenant(queueId);
    if (counts.containsKey(Labels.MIXED)) {
      // In this order a bundle that is split meanwhile counts twice, which breaks no limit.
      List<Row> mixed = MixedBundles.inFlight(sql.rows(), queueId);
      counts = claimedByTenant(queueId);
      counts.remove(Labels.MIXED);
      for (Row message : mixed) {
        counts.merge(message.labels().tenant(), 1L, Long::sum);
      }
    }
    return counts;
  }

  private Map<Long, Long> claimedByTenant(long queueId) {
    return sql.map("count-by-tenant", row -> row.getLong(1), row -> row.getLong(2), queueId);
  }

  @Override
  public List<Share> readyByTenant(long queueId) {
    Sql.Reader<Share> reader = row -> Places.share(row.getLong(1), row.getLong(2));
    return sql.list("count-ready-by-place", reader, queueId).stream()
        .filter(share -> share.messages() > 0)
        .toList();
  }

  @Override
  public Progress progress(long fanOut) {
    return new Progress(
        sql.number("count-parts", 0, fanOut), sql.number("count-failed-parts", 0, fanOut));
  }

  @Override
  public Usage usage(@Nullable String system, long queueId) {
    Sql.Reader<Usage> reader = row -> new Usage(row.getLong(1), row.getLong(2));
    return sql.inSystem(system).list("queue-usage", reader, queueId).get(0);
  }

  /** The table's size on disk stands in for the sum, where the database knows it cheaply. */
  @Override
  public long bytes(long enough) {
    Statements statements = sql.statements();
    long onDisk =
        statements.has("table-bytes")
            ? sql.number("table-bytes", -1, statements.table("message"))
            : -1;
    return onDisk >= 0 && onDisk <= enough ? onDisk : sql.number("store-usage", 0);
  }
}
