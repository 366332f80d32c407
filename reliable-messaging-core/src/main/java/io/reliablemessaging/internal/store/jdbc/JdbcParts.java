package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.rows.Parts;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.ArrayList;
import java.util.List;

/** The table of failed parts, and the parts in the message table. */
record JdbcParts(Sql sql) implements Parts {

  @Override
  public List<RowKey> finished(long queueId, List<Long> fanOuts) {
    List<RowKey> keys = new ArrayList<>();
    for (List<Long> part : sql.parts(fanOuts)) {
      keys.addAll(sql.list("finished-fan-outs", Columns::key, queueId, Columns.of(part, id -> id)));
    }
    return keys;
  }

  @Override
  public void addFailed(List<Failed> parts) {
    sql.batch(
        "insert-failed-part", parts, one -> new Object[] {one.fanOut(), one.id(), one.messages()});
  }

  @Override
  public int takeFailed(long fanOut) {
    int failed = (int) sql.number("count-failed-parts", 0, fanOut);
    if (failed > 0) {
      sql.update("delete-failed-parts", fanOut);
    }
    return failed;
  }

  @Override
  public List<Long> fanOutsWithFailures() {
    return sql.numbers("fan-outs-with-failed-parts");
  }
}
