package io.reliablemessaging.internal.store;

import java.util.List;
import java.util.Set;

/**
 * A change to the waiting messages of one queue and key.
 *
 * @param dueAt when rescheduled messages are due
 */
public record KeyChange(QueueEntry queue, Keys.WideKey key, Kind kind, long dueAt) {

  /** What becomes of the messages. */
  public enum Kind {
    /** All are removed, schedules too. */
    CANCEL,
    /** They wait as if they had been sent with a delay. It passes over schedules and fan-outs. */
    RESCHEDULE,
    /** Only schedules are removed. */
    END_SCHEDULE
  }

  public static KeyChange of(QueueEntry queue, String key, Kind kind, long dueAt) {
    return new KeyChange(queue, Keys.wide(queue.id(), key), kind, dueAt);
  }

  /** Whether it applies to a message of its key in this state. */
  public boolean reaches(State state) {
    return switch (kind) {
      case CANCEL -> true;
      case RESCHEDULE -> state != State.SCHEDULED && state != State.AWAITING;
      case END_SCHEDULE -> state == State.SCHEDULED;
    };
  }

  /** A later due time moves an expiry by as much, so that a message does not expire unseen. */
  public long expiryAfter(long expiresAt, long dueBefore) {
    return expiresAt == 0 ? 0 : expiresAt + Math.max(0, dueAt - dueBefore);
  }

  /**
   * What a change did.
   *
   * @param changed the ids of its messages, without those that had been replaced already
   * @param finishedGroups groups whose next message may now go
   * @param fanOuts those that have lost a part
   */
  public record Result(Set<Long> changed, Set<Long> finishedGroups, Set<Long> fanOuts) {}

  /** Nothing was changed, because another transaction has locked one of the messages. */
  public static final class LockedException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  /** Messages that no claim takes until their change is made or given up. */
  public interface Hold {

    /** What {@link Result#changed()} will be. */
    Set<Long> changed();

    /** See {@link MessageStore#change}. It ends the hold, even if it fails. */
    Result commit(List<Long> unsentParts);

    void release();
  }
}
