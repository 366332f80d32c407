package io.reliablemessaging.internal.store.sqlite;

import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.rows.Bundles;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.Row;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A CRC-32C of each message in a row, four big-endian bytes each. SQLite does not notice when a
 * byte of its file has changed.
 */
final class Checksums {

  private Checksums() {}

  static byte[] of(NewRow row) {
    ByteBuffer sums = ByteBuffer.allocate(Integer.BYTES * row.messages());
    row.parts().forEach(part -> sums.putInt(crc(part.data(), 0, part.data().length)));
    return sums.array();
  }

  static byte[] of(byte[] message) {
    return ByteBuffer.allocate(Integer.BYTES).putInt(crc(message, 0, message.length)).array();
  }

  /**
   * Marks each message that has changed, in the data that was read, so that no reader can decode
   * it. A row that format 1 wrote has no checksums.
   */
  static void verify(Row row, byte[] data, byte @Nullable [] stored) {
    if (stored == null) {
      return;
    }
    int[] starts = Bundles.starts(row.key().messages(), data);
    ByteBuffer sums = ByteBuffer.wrap(Arrays.copyOf(stored, Integer.BYTES * (starts.length - 1)));
    for (int i = 1; i < starts.length; i++) {
      int from = starts[i - 1];
      if (sums.getInt() != crc(data, from, starts[i] - from) && from < starts[i]) {
        data[from] = StoredMessage.DAMAGED;
      }
    }
  }

  private static int crc(byte[] data, int from, int length) {
    var crc = new CRC32C();
    crc.update(data, from, length);
    return (int) crc.getValue();
  }
}
