package io.reliablemessaging.internal.admin;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.store.AdminRows;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.State;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Walks ranges of the message index in chunks, without locks, and can be taken up again later. */
final class Scan {

  static final int CHUNK = 500;

  /** A chunk holds at most 8 MB. Larger messages are read one by one. */
  static final int INLINE_BYTES = 16 * 1024;

  private final List<Range> ranges;
  private final int inline;
  private int index;
  private long place = Long.MIN_VALUE;
  private long id;

  /** The rows of one queue in one state. */
  record Range(QueueEntry queue, Database database, State state) {}

  record Chunk(Range range, List<Row> rows) {}

  Scan(List<Range> ranges, boolean withData) {
    this.ranges = ranges;
    this.inline = withData ? INLINE_BYTES : 0;
  }

  /** Returns the next rows, or null at the end. */
  @Nullable Chunk next(int limit) {
    for (; index < ranges.size(); index++, place = Long.MIN_VALUE, id = 0) {
      Range range = ranges.get(index);
      List<Row> rows =
          range.database.read(
              sql -> AdminRows.from(sql, range.state, range.queue.id(), place, id, limit, inline));
      if (!rows.isEmpty()) {
        Row last = rows.get(rows.size() - 1);
        place = last.place();
        id = last.id() + 1;
        return new Chunk(range, rows);
      }
    }
    return null;
  }

  /** Where a scan would begin with this row of the current chunk. */
  String positionOf(Row row) {
    return index + "_" + row.place() + "_" + row.id();
  }

  void seek(String position) {
    if (!position.matches("\\d{1,4}_-?\\d{1,19}_\\d{1,19}")) {
      throw new IllegalArgumentException("'after' must be the 'next' of an earlier page.");
    }
    String[] parts = position.split("_", -1);
    index = Integer.parseInt(parts[0]);
    place = Long.parseLong(parts[1]);
    id = Long.parseLong(parts[2]);
  }
}
