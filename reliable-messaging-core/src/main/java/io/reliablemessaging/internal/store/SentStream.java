package io.reliablemessaging.internal.store;

import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far one transfer queue has got. Every change names the revision that it is based on, so two
 * nodes that both believe they forward the queue cannot both give out a position.
 *
 * @param node the node that forwards the queue for as long as it lives
 * @param stream a random name for this run of positions
 * @param batch a random name for the messages that were numbered last
 * @param confirmed the last position that the target has answered for
 * @param ids the messages at the positions that follow, which are claimed by {@link
 *     Places#NUMBERED}
 */
public record SentStream(
    long queueId,
    long revision,
    long node,
    long stream,
    long batch,
    long confirmed,
    List<Long> ids) {

  public static @Nullable SentStream find(Sql sql, long queueId) throws SQLException {
    return sql.first(
        """
        SELECT revision, node_id, stream_id, batch_id, confirmed, message_ids
        FROM rm_transfer_out WHERE queue_id = ?
        """,
        row ->
            new SentStream(
                queueId,
                row.getLong(1),
                row.getLong(2),
                row.getLong(3),
                row.getLong(4),
                row.getLong(5),
                unpack(row.getBytes(6))),
        queueId);
  }

  /** Starts a queue's first stream, which no node forwards yet, unless it has one. */
  public static int create(Sql sql, long queueId, long stream) throws SQLException {
    return sql.update(
        """
        {insertNew} INTO rm_transfer_out (queue_id, revision, node_id, stream_id, batch_id,
          confirmed, message_ids)
        VALUES (?, 0, 0, ?, 0, 0, ?) {ifAbsent}
        """,
        queueId,
        stream,
        new byte[0]);
  }

  /** Writes this in place of the revision before it. Returns false if another node was first. */
  public boolean save(Sql sql) throws SQLException {
    return sql.update(
            """
        UPDATE rm_transfer_out
        SET revision = ?, node_id = ?, stream_id = ?, batch_id = ?, confirmed = ?, message_ids = ?
        WHERE queue_id = ? AND revision = ?
        """,
            revision,
            node,
            stream,
            batch,
            confirmed,
            pack(ids),
            queueId,
            revision - 1)
        == 1;
  }

  private static byte[] pack(List<Long> ids) {
    ByteBuffer packed = ByteBuffer.allocate(Long.BYTES * ids.size());
    ids.forEach(packed::putLong);
    return packed.array();
  }

  /** SQLite reads an empty blob as null. */
  private static List<Long> unpack(byte @Nullable [] packed) {
    List<Long> ids = new ArrayList<>();
    ByteBuffer in = ByteBuffer.wrap(packed == null ? new byte[0] : packed);
    while (in.hasRemaining()) {
      ids.add(in.getLong());
    }
    return ids;
  }
}
