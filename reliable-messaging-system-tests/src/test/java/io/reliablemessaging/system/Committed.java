package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Key;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * The application's own rows, which show which of its transactions committed.
 *
 * @param batches the first message of each batch whose sending transaction committed
 * @param effects for each message, the listener attempts whose transaction committed
 */
record Committed(Set<Long> batches, Map<Key, List<Long>> effects) {

  /** Neither table has a key: a duplicate must commit, so that the checker sees it. */
  static void createTables(JdbcTemplate jdbc) {
    jdbc.execute("CREATE TABLE batch (first_message bigint)");
    jdbc.execute("CREATE TABLE effect (lane varchar(20), message bigint, attempt bigint)");
  }

  static Committed read(JdbcTemplate jdbc) {
    Map<Key, List<Long>> effects = new HashMap<>();
    jdbc.query(
        "SELECT lane, message, attempt FROM effect",
        row -> {
          Key key = new Key(Lane.valueOf(row.getString(1)), row.getLong(2));
          effects.computeIfAbsent(key, absent -> new ArrayList<>()).add(row.getLong(3));
        });
    return new Committed(
        Set.copyOf(jdbc.queryForList("SELECT first_message FROM batch", Long.class)), effects);
  }
}
