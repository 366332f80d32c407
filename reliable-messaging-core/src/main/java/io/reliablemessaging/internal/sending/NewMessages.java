package io.reliablemessaging.internal.sending;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.message.Marks;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import jakarta.jms.InvalidDestinationException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Works out what is stored of a message in a queue, and refuses what the queue cannot do. */
public final class NewMessages {

  private NewMessages() {}

  /** For a message that the provider itself makes for one of this system's queues. */
  public static NewMessage own(QueueEntry queue, Outgoing message) {
    return of(queue, null, message, false);
  }

  /** For a message that came by transfer. */
  public static NewMessage transferred(QueueEntry queue, Outgoing message) {
    return of(queue, null, message, true);
  }

  static void check(QueueEntry queue, Marks marks) throws InvalidDestinationException {
    QueuePolicy policy = queue.policy();
    boolean lasting = policy.keepsItsMessages() && policy.persistent();
    if (marks.replaces()) {
      requireOwnMessages(queue, "replace");
    }
    if ((marks.schedule() || marks.awaits() != 0) && !lasting) {
      throw new InvalidDestinationException(
          "Queue %s cannot keep a %s. Use a persistent queue of the kind local, shared-receive or relay."
              .formatted(queue, marks.schedule() ? "schedule" : "message that waits for parts"));
    }
    if (marks.partOf() != 0 && !lasting && policy.kind() != QueueKind.TRANSFER) {
      throw new InvalidDestinationException(
          "Queue %s cannot take a part, because this system's store would not see it end. Use a persistent queue of the kind local, shared-receive, transfer or relay."
              .formatted(queue));
    }
  }

  /** Refuses an action on waiting messages where they wait in another system. */
  public static void requireOwnMessages(QueueEntry queue, String action)
      throws InvalidDestinationException {
    if (queue.policy().leadsElsewhere() && !queue.policy().keepsItsMessages()) {
      throw new InvalidDestinationException(
          "The messages of queue %s wait in another system, and only that can %s them. Send it a message that asks for it."
              .formatted(queue, action));
    }
  }

  static NewMessage of(
      QueueEntry queue,
      SharedTargets.@Nullable Target target,
      Outgoing message,
      boolean transferred) {
    QueueEntry holder = target == null ? queue : target.queue();
    Marks marks = message.marks();
    return new NewMessage(
        target == null ? null : target.system(),
        holder.id(),
        message.priority(),
        message.delayMillis(),
        marks.schedule() || marks.awaits() != 0 ? 0 : timeToLive(queue, holder, message),
        message.groupId() == null ? 0 : Keys.of(message.groupId()),
        message.deduplicationId() == null
            ? null
            : Keys.wide(holder.id(), message.deduplicationId()),
        message.correlationId() == null ? 0 : Keys.of(message.correlationId()),
        labels(holder, marks),
        marks.awaits(),
        transferred,
        holder.policy().deletion() == Deletion.IMMEDIATE,
        0,
        message.data());
  }

  private static long timeToLive(QueueEntry queue, QueueEntry holder, Outgoing message) {
    Duration ownLife = queue.policy().timeToLive();
    Duration queueLife = ownLife != null ? ownLife : holder.policy().timeToLive();
    long life = message.timeToLiveMillis();
    return life == 0 && queueLife != null
        ? queueLife.toMillis() + Math.min(message.delayMillis(), Long.MAX_VALUE / 2)
        : life;
  }

  private static Labels labels(QueueEntry holder, Marks marks) {
    String key = marks.key();
    String tenant = marks.tenant();
    Labels.Role role = marks.replaces() ? Labels.Role.REPLACEMENT : Labels.Role.PLAIN;
    return Labels.of(
        key == null ? null : Keys.wide(holder.id(), key),
        marks.schedule() ? Labels.Role.SCHEDULE : role,
        tenant == null || !holder.hasTenants() ? 0 : Keys.tenant(tenant),
        marks.partOf());
  }
}
