package io.reliablemessaging.internal.store;

import org.jspecify.annotations.Nullable;

/**
 * A message to insert. Numbers that may be absent are 0 then.
 *
 * @param system the other system whose table it goes to, or null for this one
 * @param messages more than one in a {@linkplain Bundles bundle}
 */
@SuppressWarnings("ArrayRecordComponent")
public record NewRow(
    long queueId,
    int priority,
    long delayMillis,
    long timeToLiveMillis,
    long groupKey,
    Keys.@Nullable DedupKey dedupKey,
    long correlationKey,
    boolean transferred,
    byte[] data,
    @Nullable String system,
    int messages) {

  /** A message for this system's table. */
  public NewRow(
      long queueId,
      int priority,
      long delayMillis,
      long timeToLiveMillis,
      long groupKey,
      Keys.@Nullable DedupKey dedupKey,
      long correlationKey,
      boolean transferred,
      byte[] data) {
    this(
        queueId,
        priority,
        delayMillis,
        timeToLiveMillis,
        groupKey,
        dedupKey,
        correlationKey,
        transferred,
        data,
        null,
        1);
  }

  /** A bundle of messages like this one. */
  NewRow asBundle(int count, byte[] packed) {
    return new NewRow(
        queueId, priority, 0, timeToLiveMillis, 0, null, 0, transferred, packed, null, count);
  }

  /** The encoded size of its messages. */
  int size() {
    return data.length - Bundles.headerBytes(messages);
  }

  State state() {
    return delayMillis > 0 ? State.DELAYED : State.READY;
  }

  long place(long now) {
    return delayMillis > 0 ? dueAt(now) : Places.fresh(priority);
  }

  /** 0 for a message that is ready at once. */
  public long dueAt(long now) {
    return delayMillis > 0 ? DatabaseClock.after(now, delayMillis) : 0;
  }

  /** 0 for a message that never expires. */
  public long expiresAt(long now) {
    return timeToLiveMillis > 0 ? DatabaseClock.after(now, timeToLiveMillis) : 0;
  }

  /** Whether nothing about the message itself stops it from being inserted already claimed. */
  public boolean isPlain() {
    return delayMillis <= 0 && groupKey == 0 && dedupKey == null;
  }

  /** This plain message as it stands after its insertion. */
  public Row stored(RowKey key, long now) {
    return new Row(
        key.id(),
        key.locator(),
        place(now),
        priority,
        size(),
        now,
        expiresAt(now),
        0,
        0,
        0,
        0,
        false,
        null,
        transferred,
        0,
        null,
        null,
        data,
        messages,
        null);
  }
}
