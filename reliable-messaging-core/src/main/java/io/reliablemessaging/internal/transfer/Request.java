package io.reliablemessaging.internal.transfer;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * The body of a request: consecutive positions of one stream. With no entries it only asks how far
 * the stream has got. Numbers are signed and big-endian.
 *
 * <pre>
 * magic          4      R, M, T, then the version, 1
 * queue          4 + n  a length, then the target's name in UTF-8
 * stream, batch  8 + 8
 * first          8      the position of the first entry
 * count          4      of the entries that follow, up to 2,000
 * each entry:
 *   age          8      milliseconds since the send
 *   life         8      milliseconds until it expires, or 0 for never
 *   message      4 + n  a length, then the stored encoding. Length 0 withdraws
 *                       the message, which is refused unless it has already arrived.
 * </pre>
 */
record Request(String queue, long stream, long batch, long first, List<Entry> entries) {

  static final int MAX_ENTRIES = 2000;

  /** The messages of a request add up to no more than this, unless there is only one. */
  static final int MAX_DATA_BYTES = 4 << 20;

  /** More than a request can hold beside its messages. */
  static final int MAX_FRAMING_BYTES = 64 << 10;

  /** "RMT" and the version. Replies start the same way. */
  static final int MAGIC = 0x524D5401;

  private static final int HEADER_BYTES = 36;
  private static final int ENTRY_BYTES = 20;

  /**
   * One position. Times are spans, so the two systems' clocks need not agree.
   *
   * @param ageMillis the time since the message was sent
   * @param lifeMillis the time until it expires, or 0 for never
   * @param data empty if the sender withdraws the message
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Entry(long ageMillis, long lifeMillis, byte[] data) {

    static final Entry WITHDRAWN = new Entry(0, 0, new byte[0]);
  }

  byte[] encode() {
    byte[] name = queue.getBytes(StandardCharsets.UTF_8);
    int size = HEADER_BYTES + name.length;
    for (Entry entry : entries) {
      size += ENTRY_BYTES + entry.data.length;
    }
    ByteBuffer out = ByteBuffer.allocate(size).putInt(MAGIC).putInt(name.length).put(name);
    out.putLong(stream).putLong(batch).putLong(first).putInt(entries.size());
    for (Entry entry : entries) {
      out.putLong(entry.ageMillis)
          .putLong(entry.lifeMillis)
          .putInt(entry.data.length)
          .put(entry.data);
    }
    return out.array();
  }

  /** Throws {@link IllegalArgumentException} for anything that is not a whole request. */
  static Request decode(byte[] body) {
    ByteBuffer in = ByteBuffer.wrap(body);
    try {
      require(in.getInt() == MAGIC, "it is not version 1 of the transfer format");
      String queue = new String(bytes(in), StandardCharsets.UTF_8);
      long stream = in.getLong();
      long batch = in.getLong();
      long first = in.getLong();
      int count = in.getInt();
      require(first > 0 && first < Long.MAX_VALUE - MAX_ENTRIES, "its position is out of range");
      require(count >= 0 && count <= MAX_ENTRIES, "its number of entries is out of range");
      List<Entry> entries = new ArrayList<>(count);
      for (int i = 0; i < count; i++) {
        var entry = new Entry(in.getLong(), in.getLong(), bytes(in));
        require(entry.ageMillis >= 0 && entry.lifeMillis >= 0, "a time is negative");
        entries.add(entry);
      }
      require(!in.hasRemaining(), "bytes follow its last entry");
      return new Request(queue, stream, batch, first, entries);
    } catch (BufferUnderflowException e) {
      throw new IllegalArgumentException("it ends too early", e);
    }
  }

  private static byte[] bytes(ByteBuffer in) {
    int length = in.getInt();
    require(length >= 0 && length <= in.remaining(), "a length runs past its end");
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }

  static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
