package io.reliablemessaging.internal.admin;

import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.Trail;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Shows stored messages as they stood at one time. */
record Entries(Engine engine, long now) {

  MessagePage.Entry of(Scan.Range range, StoredMessage stored) {
    RmMessage message = engine.messages().read(range, stored);
    MessageState state = Choice.stateOf(stored, now);
    History history = stored.history();
    DeadReason reason = history.deadReason();
    boolean delivered = state == MessageState.DELETE_PENDING;
    return new MessagePage.Entry(
        message == null ? null : message.getJMSMessageID(),
        Words.of(state),
        message != null ? Previews.type(message) : delivered ? "not-retained" : "unreadable",
        stored.size(),
        stored.priority(),
        history.deliveries() + (delivered || state == MessageState.IN_FLIGHT ? 1 : 0),
        Instant.ofEpochMilli(stored.sentAt()),
        hasDueTime(stored, state) ? Instant.ofEpochMilli(stored.time()) : null,
        stored.expiresAt() == 0 ? null : Instant.ofEpochMilli(stored.expiresAt()),
        name(history.originQueueId()),
        reason == null ? null : reason.word(),
        Previews.values(message, history.lastError()),
        range.queue().name(),
        message != null && message.getJMSReplyTo() instanceof RmDestination to ? to.name() : null,
        history.trail().attempts(),
        history.trail().failures().stream().map(this::failure).toList(),
        delivered ? Instant.ofEpochMilli(stored.time()) : null,
        history.trail().acknowledgedBy(),
        stored.state() == State.AWAITING ? fanOut(stored, message) : null);
  }

  private static boolean hasDueTime(StoredMessage stored, MessageState state) {
    return state == MessageState.SCHEDULED
        ? stored.time() != StoredMessage.NEW_SCHEDULE
        : state == MessageState.DELAYED && stored.state() != State.AWAITING;
  }

  private @Nullable String name(long queueId) {
    QueueEntry queue = engine.catalog().known(queueId);
    return queue == null ? null : queue.name();
  }

  private MessagePage.Failure failure(Trail.Attempt one) {
    return new MessagePage.Failure(
        one.number(), Instant.ofEpochMilli(one.at()), name(one.queueId()), one.host(), one.error());
  }

  private MessagePage.FanOut fanOut(StoredMessage stored, @Nullable RmMessage message) {
    Counts.Progress progress = engine.store().messages().count(all -> all.progress(stored.time()));
    Object parts = message == null ? null : message.getObjectProperty(PropertyRules.PARTS);
    return new MessagePage.FanOut(
        parts instanceof Number number ? number.longValue() : progress.left() + progress.failed(),
        progress.left(),
        progress.failed());
  }
}
