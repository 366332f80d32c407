package io.reliablemessaging.internal.store.postgresql;

import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.jdbc.Sql;
import java.util.List;

/**
 * The functions of a temporary store. Its name is random, and an application's triggers call {@code
 * rm_send}. So where no real store has that function, a copy of the newest temporary store's stands
 * in for it.
 */
record SendFunctions(Sql sql) {

  private static final String SEND = "send";

  private static final String FUNCTIONS =
      """
      SELECT proname, pg_get_functiondef(oid),
        coalesce(substring(prosrc FROM 'INSERT INTO ([a-z0-9_]+)message '), '')
      FROM pg_proc WHERE pronamespace = to_regnamespace(?) AND prokind = 'f' AND right(proname, 5) = '_send'
      ORDER BY oid DESC""";

  /** A function that sends, and the prefix of the tables that it writes to. */
  private record Function(String name, String definition, String prefix) {

    boolean isTemporary() {
      return prefix.startsWith("rmtest");
    }

    boolean isStandIn() {
      return isTemporary() && !name.equals(prefix + SEND);
    }
  }

  /** Lets this store's function stand in for that of the system with this prefix. */
  void standIn(String prefix) {
    // The lock under which a real store of that name would be created.
    sql.strings("lock-schema", Keys.of(prefix));
    List<Function> all = lockAll();
    String name = prefix + SEND;
    if (all.stream().noneMatch(one -> one.name.equals(name) && !one.isStandIn())) {
      all.stream()
          .filter(one -> one.name.equals(sql.statements().prefix() + SEND))
          .forEach(own -> copy(own, name));
    }
  }

  /**
   * Drops this store's functions, and hands those that stand in to another store if one is left.
   */
  void drop() {
    String own = sql.statements().prefix();
    List<Function> all = lockAll();
    Function heir =
        all.stream()
            .filter(one -> one.isTemporary() && !one.isStandIn() && !one.prefix.equals(own))
            .findFirst()
            .orElse(null);
    for (Function one : all) {
      if (one.prefix.equals(own) && one.isStandIn() && heir != null) {
        copy(heir, one.name);
      } else if (one.prefix.equals(own)) {
        execute("DROP FUNCTION IF EXISTS " + schema() + "." + one.name);
      }
    }
    execute("DROP FUNCTION IF EXISTS " + sql.statements().table("key"));
  }

  /** The newest first. Temporary stores take turns until the transaction ends. */
  private List<Function> lockAll() {
    sql.strings("lock-schema", Keys.of("temporary " + SEND));
    return sql.list(
        new Sql.Bound(FUNCTIONS, List.of(schema())),
        row -> new Function(row.getString(1), row.getString(2), row.getString(3)));
  }

  private String schema() {
    String table = sql.statements().table("");
    return table.substring(0, table.lastIndexOf('.'));
  }

  private void copy(Function original, String name) {
    execute(original.definition.replace("." + original.name + "(", "." + name + "("));
  }

  /** Not prepared, since a question mark or a brace in a function's text is no placeholder. */
  private void execute(String text) {
    sql.call(
        connection -> {
          try (var statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            return statement.execute(text);
          }
        });
  }
}
