package io.reliablemessaging.internal.store;

import org.jspecify.annotations.Nullable;

/**
 * A message to append. Numbers that may be absent are 0 then, and the keys are {@link Keys}.
 *
 * @param system the other system whose queue it goes to, or null for this one
 * @param transferred whether it came by transfer
 * @param deletedAtOnce whether its queue has immediate deletion
 * @param sentAt when it was sent, or 0 for when it is written
 */
@SuppressWarnings("ArrayRecordComponent")
public record NewMessage(
    @Nullable String system,
    long queueId,
    int priority,
    long delayMillis,
    long timeToLiveMillis,
    long groupKey,
    Keys.@Nullable DedupKey dedupKey,
    long correlationKey,
    boolean transferred,
    boolean deletedAtOnce,
    long sentAt,
    byte[] data) {

  /** This message as sent at a time, for a write that comes later. */
  public NewMessage at(long time) {
    return new NewMessage(
        system,
        queueId,
        priority,
        delayMillis,
        timeToLiveMillis,
        groupKey,
        dedupKey,
        correlationKey,
        transferred,
        deletedAtOnce,
        time,
        data);
  }

  public long sentAt(long now) {
    return sentAt == 0 ? now : sentAt;
  }

  /** 0 for a message that is ready at once. */
  public long dueAt(long now) {
    return delayMillis > 0 ? Times.after(sentAt(now), delayMillis) : 0;
  }

  /** 0 for a message that never expires. */
  public long expiresAt(long now) {
    return timeToLiveMillis > 0 ? Times.after(sentAt(now), timeToLiveMillis) : 0;
  }

  /** Whether it has no delay, group or deduplication id, any of which rules out a hand-over. */
  public boolean isPlain() {
    return delayMillis <= 0 && groupKey == 0 && dedupKey == null;
  }
}
