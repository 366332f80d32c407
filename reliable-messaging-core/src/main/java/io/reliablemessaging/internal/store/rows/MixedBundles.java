package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.State;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * {@linkplain Bundles Bundles} whose messages have keys, correlation ids or different tenants. Only
 * a waiting message needs those in its row, so a mixed bundle is inserted claimed or not at all,
 * and is split before it goes back to wait.
 *
 * <p>Its row has {@link Labels#MIXED} for a tenant. Each message's data ends with its key's two
 * halves, its tenant and its correlation key, eight bytes each.
 */
public final class MixedBundles {

  static final int LABEL_BYTES = 4 * Long.BYTES;

  private MixedBundles() {}

  static void putLabels(ByteBuffer data, NewMessage message) {
    data.putLong(message.labels().storedKey())
        .putLong(message.labels().storedCheck())
        .putLong(message.labels().tenant())
        .putLong(message.correlationKey());
  }

  /** Takes the labels off the end of a message's data. Damage may have made them anything. */
  static Row labelled(Row bundle, int index, byte[] part) {
    int size = Math.max(0, part.length - LABEL_BYTES);
    ByteBuffer end = ByteBuffer.wrap(Arrays.copyOfRange(part, size, size + LABEL_BYTES));
    var key = new Keys.WideKey(end.getLong(), end.getLong());
    Labels labels =
        Labels.of(
            key.key() == 0 ? null : key,
            Labels.Role.PLAIN,
            end.getLong() & Places.LAST_TENANT,
            bundle.labels().fanOut());
    return bundle.part(index, Arrays.copyOf(part, size), labels, end.getLong());
  }

  /** The messages in a queue's claimed mixed bundles, which no index or count by tenant shows. */
  public static List<Row> inFlight(Rows rows, long queueId) {
    List<RowKey> bundles =
        rows
            .range(State.CLAIMED, queueId, Long.MIN_VALUE, Long.MAX_VALUE, Integer.MAX_VALUE)
            .stream()
            .filter(key -> key.messages() > 1)
            .toList();
    List<Row> mixed = rows.read(bundles, 0).stream().filter(row -> row.labels().isMixed()).toList();
    return HeldRows.messages(rows.read(Row.keys(mixed), Bundles.MAX_BYTES));
  }

  /** New rows as they can wait: each mixed bundle is packed again, by its messages' labels. */
  static List<NewRow> unmixed(List<NewRow> rows) {
    List<NewRow> apart = new ArrayList<>(rows.size());
    for (NewRow row : rows) {
      if (row.message().labels().isMixed()) {
        apart.addAll(Bundles.pack(row.parts(), false, false));
      } else {
        apart.add(row);
      }
    }
    return apart;
  }

  /** Locked rows, with each mixed bundle split into its messages. */
  static List<Row> split(Rows rows, List<Row> locked) {
    List<Row> apart = new ArrayList<>(locked.size());
    for (Row row : locked) {
      if (row.labels().isMixed()) {
        apart.addAll(Bundles.split(rows, row));
      } else {
        apart.add(row);
      }
    }
    return apart;
  }
}
