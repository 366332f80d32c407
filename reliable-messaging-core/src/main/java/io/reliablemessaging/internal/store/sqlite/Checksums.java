package io.reliablemessaging.internal.store.sqlite;

import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.rows.Bundles;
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

  static byte[] of(int messages, byte[] data) {
    int[] starts = Bundles.starts(messages, data);
    ByteBuffer sums = ByteBuffer.allocate(Integer.BYTES * messages);
    for (int i = 0; i < messages; i++) {
      sums.putInt(crc(data, starts[i], starts[i + 1] - starts[i]));
    }
    return sums.array();
  }

  /**
   * Marks each message that has changed, in the data that was read, so that no reader can decode
   * it. A row that format 1 wrote has no checksums.
   */
  static void verify(Row row, byte[] data, byte @Nullable [] stored) {
    if (stored == null) {
      return;
    }
    int messages = row.key().messages();
    int[] starts = Bundles.starts(messages, data);
    ByteBuffer sums = ByteBuffer.wrap(Arrays.copyOf(stored, Integer.BYTES * messages));
    for (int i = 0; i < messages; i++) {
      int sum = sums.getInt();
      if (sum == crc(data, starts[i], starts[i + 1] - starts[i])) {
        continue;
      }
      mendLength(messages, data, i);
      starts = Bundles.starts(messages, data);
      if (sum != crc(data, starts[i], starts[i + 1] - starts[i]) && starts[i] < starts[i + 1]) {
        data[starts[i]] = StoredMessage.DAMAGED;
      }
    }
  }

  /**
   * Gives one message of a bundle the length that the others leave for it. A changed length would
   * shift every message behind it, and the first that fails its checksum is the one that has it.
   */
  private static void mendLength(int messages, byte[] data, int index) {
    int rest = data.length - Integer.BYTES * messages;
    if (messages > 1 && rest >= 0) {
      ByteBuffer lengths = ByteBuffer.wrap(data);
      for (int i = 0; i < messages; i++) {
        rest -= i == index ? 0 : lengths.getInt(Integer.BYTES * i);
      }
      lengths.putInt(Integer.BYTES * index, rest);
    }
  }

  private static int crc(byte[] data, int from, int length) {
    var crc = new CRC32C();
    crc.update(data, from, length);
    return (int) crc.getValue();
  }
}
