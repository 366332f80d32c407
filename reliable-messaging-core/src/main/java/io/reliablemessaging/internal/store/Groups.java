package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Message groups, under the queue's gate. A group's current message carries {@code held_group}
 * until it is acknowledged or dead, through retries too, and later ones are parked behind it.
 */
public final class Groups {

  private Groups() {}

  private record Group(long key, boolean held, long firstParkedId) {

    boolean isStalled() {
      return !held && firstParkedId != 0;
    }
  }

  /** Those of the groups whose next message must be parked. */
  public static Set<Long> busy(Sql sql, long queueId, Collection<Long> keys) throws SQLException {
    Set<Long> busy = new HashSet<>();
    for (Group group : read(sql, queueId, keys)) {
      if (group.held || group.firstParkedId != 0) {
        busy.add(group.key);
      }
    }
    return busy;
  }

  /** Makes the first parked message current, in each of the groups that has no current one. */
  public static int promote(Sql sql, long queueId, Collection<Long> keys) throws SQLException {
    List<Group> free = read(sql, queueId, keys).stream().filter(Group::isStalled).toList();
    sql.batch(
        """
        UPDATE rm_message SET state = {ready}, place = {returned}, held_group = group_key
        WHERE state = {parked} AND queue_id = ? AND place = ? AND id = ?
        """,
        free,
        group -> new Object[] {queueId, group.key, group.firstParkedId});
    return free.size();
  }

  /** Those of the groups that have parked messages and no current one. Needs no gate. */
  public static List<Long> stalled(Sql sql, long queueId, Collection<Long> keys)
      throws SQLException {
    return read(sql, queueId, keys).stream().filter(Group::isStalled).map(Group::key).toList();
  }

  private static List<Group> read(Sql sql, long queueId, Collection<Long> keys)
      throws SQLException {
    List<Group> groups = new ArrayList<>();
    for (List<Long> part : Sql.parts(List.copyOf(keys))) {
      groups.addAll(readPart(sql, queueId, part));
    }
    return groups;
  }

  private static List<Group> readPart(Sql sql, long queueId, List<Long> keys) throws SQLException {
    return sql.list(
        """
        SELECT k,
          (SELECT 1 FROM rm_message WHERE held_group = k AND queue_id + 0 = ? LIMIT 1),
          (SELECT id FROM rm_message WHERE state = {parked} AND queue_id = ? AND place = k
            ORDER BY state, queue_id, place, id LIMIT 1)
        FROM {keys}
        """,
        row -> new Group(row.getLong(1), row.getInt(2) == 1, row.getLong(3)),
        queueId,
        queueId,
        Sql.KeySet.of(keys));
  }
}
