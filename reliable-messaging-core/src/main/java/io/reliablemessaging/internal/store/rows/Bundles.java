package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.State;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A bundle is one row for several messages that were committed together and differ only in their
 * data or, in {@link MixedBundles}, their labels. Whatever treats them alike costs one row's work;
 * anything else first splits the bundle into a row for each.
 *
 * <p>The messages of a bundle have the ids just below its own, so a split keeps the order, and no
 * statement that names a message can touch its bundle. The data is the messages' lengths, four
 * bytes each, and then their data.
 */
public final class Bundles {

  /** On a server, the ids that rows are given must step by more than this. */
  static final int MAX_MESSAGES = 100;

  public static final int MAX_BYTES = 256 << 10;

  /** A larger message gains little, and would make a page of messages heavy. */
  private static final int MAX_MESSAGE_BYTES = 8 << 10;

  private Bundles() {}

  /**
   * Makes a row of each run of like messages. The order stays.
   *
   * @param mayMix whether those may be {@link MixedBundles}
   */
  static List<NewRow> pack(List<NewMessage> messages, boolean offered, boolean mayMix) {
    List<NewRow> rows = new ArrayList<>();
    for (int from = 0, to; from < messages.size(); from = to) {
      NewMessage first = messages.get(from);
      int bytes = first.data().length;
      boolean mixed = false;
      for (to = from + 1; to < messages.size() && to - from < MAX_MESSAGES; to++) {
        NewMessage next = messages.get(to);
        boolean mixes = !mayShareLabels(first, next);
        if (!mayShare(first, next)
            || (mixes && !mayMix)
            || bytes + next.data().length > MAX_BYTES) {
          break;
        }
        mixed |= mixes;
        bytes += next.data().length;
      }
      rows.add(
          new NewRow(mixed ? first.mixed() : first, messages.subList(from, to), bytes, offered));
    }
    return rows;
  }

  private static boolean mayShare(NewMessage first, NewMessage next) {
    return mayBeBundled(first)
        && mayBeBundled(next)
        && first.priority() == next.priority()
        && first.timeToLiveMillis() == next.timeToLiveMillis()
        && (first.timeToLiveMillis() == 0 || first.sentAt() == next.sentAt())
        && first.labels().fanOut() == next.labels().fanOut()
        && first.transferred() == next.transferred();
  }

  private static boolean mayBeBundled(NewMessage one) {
    return one.isPlain() && one.data().length <= MAX_MESSAGE_BYTES;
  }

  /** A key or a correlation id finds its one message by an index. */
  private static boolean mayShareLabels(NewMessage first, NewMessage next) {
    return first.labels().equals(next.labels())
        && first.labels().key() == null
        && first.correlationKey() == 0
        && next.correlationKey() == 0;
  }

  static byte[] join(NewRow bundle) {
    int labels = bundle.message().labels().isMixed() ? MixedBundles.LABEL_BYTES : 0;
    ByteBuffer data =
        ByteBuffer.allocate(
            headerBytes(bundle.messages()) + bundle.size() + labels * bundle.messages());
    bundle.parts().forEach(message -> data.putInt(message.data().length + labels));
    for (NewMessage message : bundle.parts()) {
      data.put(message.data());
      if (labels > 0) {
        MixedBundles.putLabels(data, message);
      }
    }
    return data.array();
  }

  private static int headerBytes(int messages) {
    return messages == 1 ? 0 : Integer.BYTES * messages;
  }

  /** The messages of a bundle, as the rows that a split would make. */
  static List<Row> unpack(Row bundle, byte[] data) {
    int[] starts = starts(bundle.key().messages(), data);
    List<Row> messages = new ArrayList<>(starts.length - 1);
    for (int i = 0; i < starts.length - 1; i++) {
      byte[] part = Arrays.copyOfRange(data, starts[i], starts[i + 1]);
      messages.add(
          bundle.labels().isMixed()
              ? MixedBundles.labelled(bundle, i, part)
              : bundle.part(i, part, bundle.labels(), 0));
    }
    return messages;
  }

  /**
   * Where each message starts in a row's data, and then where the last one ends. Damaged lengths
   * give messages that are found unreadable, and every byte is in one of them.
   */
  public static int[] starts(int messages, byte[] data) {
    ByteBuffer lengths = ByteBuffer.wrap(Arrays.copyOf(data, headerBytes(messages)));
    int[] starts = new int[messages + 1];
    starts[0] = Math.min(headerBytes(messages), data.length);
    for (int i = 1; i < messages; i++) {
      int rest = data.length - starts[i - 1];
      starts[i] = starts[i - 1] + Math.max(0, Math.min(lengths.getInt(), rest));
    }
    starts[messages] = data.length;
    return starts;
  }

  /** The ids of a row's messages. */
  static LongStream ids(RowKey row) {
    return row.messages() == 1
        ? LongStream.of(row.id())
        : LongStream.range(row.id() - row.messages(), row.id());
  }

  static int count(List<Row> rows) {
    int count = 0;
    for (Row row : rows) {
      count += row.key().messages();
    }
    return count;
  }

  /** A row's data, read now if it did not come with the row. Null if the row has since moved. */
  static byte @Nullable [] data(Rows table, Row row) {
    if (row.data() != null) {
      return row.data();
    }
    List<Row> found = table.read(List.of(row.key()), Integer.MAX_VALUE);
    return found.isEmpty() ? null : Objects.requireNonNullElse(found.get(0).data(), new byte[0]);
  }

  /** Reads single messages, those in bundles too. */
  static List<Row> page(
      Rows table, State state, long queueId, Bounds.Range range, int limit, int inline) {
    List<Row> messages = new ArrayList<>();
    // One more, since the range may start just after the last message of a bundle.
    for (Row row : table.page(state, queueId, range, limit + 1, inline)) {
      if (messages.size() >= limit) {
        break;
      }
      if (row.key().messages() == 1) {
        messages.add(row);
        continue;
      }
      byte[] data = data(table, row);
      if (data == null) {
        // The bundle has moved, perhaps by a split, which leaves its messages in the range.
        return page(table, state, queueId, range, limit, inline);
      }
      for (Row message : unpack(row, data)) {
        if (row.key().place() > range.fromPlace() || message.id() >= range.fromId()) {
          messages.add(message);
        }
      }
    }
    return messages.subList(0, Math.min(limit, messages.size()));
  }

  /**
   * The first of some locked ready rows, with at most {@code limit} messages in all.
   *
   * @param whole whether bundles that nobody has seen may stay whole
   */
  static List<Row> first(Rows table, List<Row> locked, int limit, boolean whole) {
    List<Row> rows = new ArrayList<>(locked.size());
    int room = limit;
    for (Row row : locked) {
      int messages = row.key().messages();
      boolean stays = messages == 1 || (whole && row.history().deliveries() == 0);
      if (room == 0 || (stays && messages > room && !rows.isEmpty())) {
        break;
      }
      if (stays && messages <= room) {
        rows.add(row);
      } else {
        rows.addAll(split(table, row).subList(0, Math.min(room, messages)));
      }
      room -= Math.min(room, messages);
    }
    return rows;
  }

  /** Locks rows or messages of a {@link #page}, and first splits the bundles that hold any. */
  static List<Row> lock(Rows table, List<Row> messages, int inline, boolean wait) {
    // A claim locks a ready bundle only briefly, and passing over it would break the order.
    splitHolders(table, messages, messages.get(0).state() == State.READY);
    return table.lock(Row.keys(messages), inline, wait);
  }

  /** As {@link #lock}, and waits for no bundle either. */
  static List<Row> lockFree(Rows table, List<Row> messages, int inline) {
    splitHolders(table, messages, false);
    return table.lock(Row.keys(messages), inline, false);
  }

  /** All who wait take the bundles in one order, so they do not deadlock. */
  private static void splitHolders(Rows table, List<Row> messages, boolean wait) {
    List<RowKey> bundles =
        messages.stream().map(Row::bundle).filter(Objects::nonNull).distinct().sorted().toList();
    table.lock(bundles, MAX_BYTES, wait).forEach(bundle -> split(table, bundle));
  }

  /** Splits a locked bundle, and returns the rows of its messages. */
  static List<Row> split(Rows table, Row bundle) {
    List<Row> messages =
        unpack(bundle, Objects.requireNonNullElse(data(table, bundle), new byte[0]));
    Iterator<RowKey> keys = table.insertSplit(bundle.key(), messages).iterator();
    table.delete(List.of(bundle.key()));
    messages.replaceAll(one -> one.with(keys.next(), one.history(), one.data(), null));
    return messages;
  }
}
