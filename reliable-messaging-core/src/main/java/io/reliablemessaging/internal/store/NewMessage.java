package io.reliablemessaging.internal.store;

import org.jspecify.annotations.Nullable;

/**
 * A message to append. Numbers that may be absent are 0 then, and the keys are {@link Keys}.
 *
 * @param system the other system whose queue it goes to, or null for this one
 * @param transferred whether it came by transfer
 * @param deletedAtOnce whether its queue has immediate deletion
 * @param awaits the id of the fan-out whose parts it waits for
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
    Keys.@Nullable WideKey dedupKey,
    long correlationKey,
    Labels labels,
    long awaits,
    boolean transferred,
    boolean deletedAtOnce,
    long sentAt,
    byte[] data) {

  /** This message as sent at a time, for a write that comes later. */
  public NewMessage at(long time) {
    return with(time, delayMillis, timeToLiveMillis, correlationKey, labels);
  }

  /** This message, not yet stored, as a change that reschedules it leaves it. */
  public NewMessage rescheduled(KeyChange change, long now) {
    long expiresAt = change.expiryAfter(expiresAt(now), Math.max(now, dueAt(now)));
    long timeToLive = expiresAt == 0 ? 0 : Math.max(1, expiresAt - now);
    return with(now, change.dueAt() - now, timeToLive, correlationKey, labels);
  }

  /** The columns of a row that this message shares with others, whose labels differ. */
  public NewMessage mixed() {
    Labels shared = Labels.of(null, Labels.Role.PLAIN, Labels.MIXED, labels.fanOut());
    return with(sentAt, delayMillis, timeToLiveMillis, 0, shared);
  }

  private NewMessage with(long time, long delay, long timeToLive, long correlation, Labels own) {
    return new NewMessage(
        system,
        queueId,
        priority,
        delay,
        timeToLive,
        groupKey,
        dedupKey,
        correlation,
        own,
        awaits,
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

  /** The state in which it is stored, unless it is handed over. */
  public State state() {
    if (labels.role() == Labels.Role.SCHEDULE) {
      return State.SCHEDULED;
    }
    return awaits != 0 ? State.AWAITING : delayMillis > 0 ? State.DELAYED : State.READY;
  }

  /** Whether it is ready at once and depends on no other message, as a hand-over requires. */
  public boolean isPlain() {
    return state() == State.READY
        && groupKey == 0
        && dedupKey == null
        && labels.role() == Labels.Role.PLAIN;
  }
}
