package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.DryRunStore;
import io.reliablemessaging.internal.store.rows.Table;
import org.jspecify.annotations.Nullable;

/** The table of dry runs. */
record JdbcDryRuns(Database database) implements DryRunStore {

  @Override
  public void save(long id, Counted counted, long forgetBefore) {
    for (long old : database.read(sql -> sql.numbers("old-dry-runs", forgetBefore))) {
      database.statement(sql -> sql.update("delete-dry-run", old));
    }
    database.statement(
        sql ->
            sql.update(
                "insert-dry-run", id, counted.queueId(), counted.at(), counted.messageIds()));
  }

  @Override
  public @Nullable Counted find(long id) {
    Sql.Reader<Counted> reader =
        row -> new Counted(row.getLong(1), row.getLong(2), row.getBytes(3));
    return database.lookUp(Table.Mode.READ, sql -> sql.first("find-dry-run", reader, id));
  }
}
