package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.MissedTicks;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.message.DeliveryFacts;
import io.reliablemessaging.internal.message.MessageCodec;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.Schedule;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.policy.Cron;
import io.reliablemessaging.internal.sending.NewMessages;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.Upkeep;
import jakarta.jms.JMSException;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Works out which messages a schedule owes. It does no I/O.
 *
 * @param missedBefore ticks before this time fell while no node could make them
 * @param until the time of the last tick to make
 * @param most how many of them one schedule may make
 */
record DueTicks(QueueEntry queue, long missedBefore, long until, int most)
    implements Upkeep.Ticker {

  private static final Log log = LogFactory.getLog(DueTicks.class);

  @Override
  public Upkeep.@Nullable Ticks ticks(StoredMessage stored, @Nullable StoredMessage before) {
    try {
      RmMessage message = read(stored);
      Schedule schedule = Schedule.takeFrom(message);
      Cron cron = schedule.cron();
      long next =
          stored.time() == StoredMessage.NEW_SCHEDULE ? first(cron, stored, before) : stored.time();
      if (next < missedBefore && schedule.missed() != MissedTicks.ALL) {
        next =
            schedule.missed() == MissedTicks.ONE
                ? cron.lastBefore(missedBefore, next)
                : cron.next(missedBefore - 1);
      }
      long room = Math.min(most, 1 + Tuning.PAGE_BYTES / stored.size());
      List<NewMessage> messages = new ArrayList<>(1);
      for (;
          next != Cron.NEVER && next <= until && messages.size() < room;
          next = cron.next(next)) {
        messages.add(
            NewMessages.own(queue, schedule.tick(message, new RmQueue(queue.name()), next)));
      }
      return new Upkeep.Ticks(messages, next);
    } catch (JMSException
        | UnreadableMessageException
        | IllegalArgumentException
        | DateTimeException e) {
      log.warn("A schedule of queue " + queue + " cannot be read: " + e);
      return null;
    }
  }

  /**
   * A changed schedule goes on from the last tick of the one before, which may have ticked since
   * the change was sent. If that one owes a tick which they share, this one owes it.
   */
  private static long first(Cron cron, StoredMessage stored, @Nullable StoredMessage before) {
    Cron old = before == null ? null : cronOf(before);
    if (before == null || old == null) {
      return cron.next(stored.sentAt());
    }
    long owed =
        before.time() == StoredMessage.NEW_SCHEDULE ? old.next(before.sentAt()) : before.time();
    if (owed <= stored.sentAt()) {
      return cron.next(owed - 1) == owed ? owed : cron.next(stored.sentAt());
    }
    return cron.next(owed == Cron.NEVER ? stored.sentAt() : old.lastBefore(owed, stored.sentAt()));
  }

  private static @Nullable Cron cronOf(StoredMessage stored) {
    try {
      return Schedule.takeFrom(read(stored)).cron();
    } catch (UnreadableMessageException | IllegalArgumentException | DateTimeException e) {
      return null;
    }
  }

  private static RmMessage read(StoredMessage stored) {
    return MessageCodec.decode(
        Objects.requireNonNullElse(stored.data(), new byte[0]),
        DeliveryFacts.NONE,
        TrustedClasses.ONLY_JDK);
  }
}
