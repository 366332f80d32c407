package io.reliablemessaging.internal.sending;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.store.ClaimedRows;
import io.reliablemessaging.internal.store.ClaimedRows.Remains;
import io.reliablemessaging.internal.store.RowKey;
import io.reliablemessaging.internal.store.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A claimed message, as much as writing its acknowledgement needs. */
public interface Acknowledgement extends RowKey {

  QueueEntry queue();

  /** The node's id when it claimed the message. */
  long owner();

  Remains remains();

  /** Writes acknowledgements, and returns how many found their message still held. */
  static int write(Sql sql, List<? extends Acknowledgement> all, long now) throws SQLException {
    record Kind(long queueId, long owner, Remains remains) {}
    Map<Kind, List<Acknowledgement>> kinds = new LinkedHashMap<>();
    for (Acknowledgement one : all) {
      kinds
          .computeIfAbsent(
              new Kind(one.queue().id(), one.owner(), one.remains()), kind -> new ArrayList<>())
          .add(one);
    }
    int written = 0;
    for (Map.Entry<Kind, List<Acknowledgement>> entry : kinds.entrySet()) {
      Kind kind = entry.getKey();
      for (List<Acknowledgement> part : Sql.parts(entry.getValue())) {
        written +=
            new ClaimedRows(kind.queueId, kind.owner, part).acknowledge(sql, kind.remains, now);
      }
    }
    return written;
  }
}
