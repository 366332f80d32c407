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
 * @param early whether to make the next tick even if it is not due
 */
record DueTicks(QueueEntry queue, long missedBefore, long now, boolean early)
    implements Upkeep.Ticker {

  private static final Log log = LogFactory.getLog(DueTicks.class);

  /** Bodies are copied, but never deserialized here. */
  private static final TrustedClasses NO_CLASSES = new TrustedClasses(List.of());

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
      long until = early && next != Cron.NEVER ? Math.max(now, next) : now;
      long most = Math.min(Tuning.TICKS_AT_ONCE, 1 + Tuning.PAGE_BYTES / stored.size());
      List<NewMessage> messages = new ArrayList<>(1);
      for (; next <= until && messages.size() < most; next = cron.next(next)) {
        messages.add(
            NewMessages.own(
                queue.stored(), schedule.tick(message, new RmQueue(queue.name()), next)));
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

  /** A schedule that is sent again keeps its next tick, even one that is overdue. */
  private long first(Cron cron, StoredMessage stored, @Nullable StoredMessage before) {
    if (before == null) {
      return cron.next(stored.sentAt());
    }
    // The one before may just have ticked, on a node whose clock is ahead.
    return ticksAs(cron, before) ? before.time() : cron.next(now + Tuning.CLOCK_MARGIN_MILLIS);
  }

  private static boolean ticksAs(Cron cron, StoredMessage other) {
    try {
      return cron.ticksAs(Schedule.takeFrom(read(other)).cron());
    } catch (UnreadableMessageException | IllegalArgumentException | DateTimeException e) {
      return false;
    }
  }

  private static RmMessage read(StoredMessage stored) {
    return MessageCodec.decode(
        Objects.requireNonNullElse(stored.data(), new byte[0]), DeliveryFacts.NONE, NO_CLASSES);
  }
}
