package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.TransferStore;
import io.reliablemessaging.internal.store.Upkeep;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/** The rows of a forwarder's batch, of which some may be bundles. */
public final class HeldRows {

  private HeldRows() {}

  /** The messages, in their order. */
  public static List<Row> messages(List<Row> held) {
    List<Row> messages = new ArrayList<>(Bundles.count(held));
    for (Row row : held) {
      byte[] data = row.data();
      if (row.key().messages() > 1 && data != null) {
        messages.addAll(Bundles.unpack(row, data));
      } else {
        messages.add(row);
      }
    }
    return messages;
  }

  /**
   * Reads listed rows with their data. One that has left the queue stays as it is listed, and a
   * bundle that an operator's action has split gives way to what is left of it.
   */
  public static List<Row> read(Rows rows, long queueId, List<Row> listed) {
    if (listed.isEmpty()) {
      return listed;
    }
    long owner = Upkeep.TRANSFER_OWNER;
    List<RowKey> keys = rows.range(State.CLAIMED, queueId, owner, owner, Integer.MAX_VALUE);
    NavigableMap<Long, Row> held = new TreeMap<>();
    for (Row row : rows.read(keys, Integer.MAX_VALUE)) {
      // A row that has lost its data is found unreadable, and is not taken for one that has left.
      byte[] data = Objects.requireNonNullElse(row.data(), new byte[0]);
      held.put(row.id(), row.with(row.key(), row.history(), data, null));
    }
    if (held.size() < keys.size()) {
      // A bundle may just have been split, and its messages must not be left behind.
      throw new TransferStore.Superseded();
    }
    NavigableMap<Long, Row> unlisted = new TreeMap<>(held);
    listed.forEach(row -> unlisted.remove(row.id()));
    List<Row> found = new ArrayList<>();
    for (Row row : listed) {
      Row own = held.get(row.id());
      Map<Long, Row> split = unlisted.subMap(row.id() - Bundles.MAX_MESSAGES, row.id());
      if (own != null || split.isEmpty()) {
        found.add(own != null ? own : row);
      } else {
        found.addAll(split.values());
        split.clear();
      }
    }
    return found;
  }

  /** Gives each message a row of its own. */
  public static List<Row> split(Rows rows, List<Row> held) {
    List<Row> single = new ArrayList<>();
    for (Row row : held) {
      if (row.key().messages() == 1) {
        single.add(row);
        continue;
      }
      List<Row> locked = rows.lock(List.of(row.key()), Bundles.MAX_BYTES, true);
      if (locked.isEmpty()) {
        throw new TransferStore.Superseded();
      }
      single.addAll(Bundles.split(rows, locked.get(0)));
    }
    return single;
  }
}
