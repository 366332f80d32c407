package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.message.PlainForm;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.TransferStore;
import io.reliablemessaging.internal.store.TransferStore.Outbox;
import io.reliablemessaging.internal.transfer.Reply.Outcome;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Forwards a transfer queue, exactly once.
 *
 * <p>The queue has a <em>stream</em>, with a random id. Before a batch is sent, each message gets a
 * committed position: 1, 2, 3 and so on without gaps, whatever the messages' ids. The batch gets a
 * random id too. The target commits the messages together with the last position, the batch's id
 * and its refusals, in one row of {@code rm_transfer_in} for each stream. It skips positions that
 * it has, and repeats their refusals. A sender that falls idle says with an empty request that it
 * has every answer. {@link Request} and {@link Reply} have the wire format, and {@link
 * TransferEndpoint} the other statuses.
 */
final class TransferForwarder extends Forwarder {

  private static final long MAX_FULL_RETRY_NANOS = 250 * MILLI;

  /** For this long after an answer, the target gets messages without being asked first. */
  private static final long IN_TOUCH_NANOS = 1000 * MILLI;

  private final TargetClient client;
  private long inTouchUntil;

  /** Whether the target has yet to learn that its last answer arrived. */
  private boolean owesReceipt;

  /** How many messages a request may hold. It shrinks when the far side takes fewer. */
  private int window = Request.MAX_ENTRIES;

  /** The size of the largest message that the target takes. */
  private long largest;

  /** The id of a message that something on the way has refused by its size. */
  private long tooLarge;

  TransferForwarder(
      QueueEntry queue, TransferStore store, Consumers consumers, TargetClient client) {
    super(queue, QueueKind.TRANSFER, store, consumers, Duration.ofMillis(10));
    this.client = client;
    this.woken = true;
  }

  @Override
  void loseTouch() {
    inTouchUntil = clock.nanos();
  }

  @Override
  void forward(Outbox box) throws IOException, InterruptedException {
    QueuePolicy.Target target = queue.policy().target();
    if (target == null) {
      idle();
    } else if (!box.sent().unconfirmed().isEmpty()) {
      send(box, target.queue());
    } else if (!woken && !box.hasBacklog()) {
      if (owesReceipt && !isInTouch()) {
        // Lets the target forget the stream in time, should nothing more ever come.
        owesReceipt = false;
        exchange(box, target.queue(), List.of());
      } else {
        idle();
      }
    } else if (isInTouch()) {
      advance(box, 0, Map.of(), true);
    } else {
      // Messages stay pending, free to expire or be purged, while the target is away.
      woken = false;
      accept(box, exchange(box, target.queue(), List.of()));
    }
  }

  private boolean isInTouch() {
    return inTouchUntil - clock.nanos() > 0;
  }

  /** After a failure an empty request goes first: the last one may have arrived after all. */
  private void send(Outbox box, String targetQueue) throws IOException, InterruptedException {
    var messages = box.sent().unconfirmed().stream().limit(isInTouch() ? window : 0).toList();
    long now = consumers.store().now();
    List<Request.Entry> entries = new ArrayList<>(messages.size());
    for (StoredMessage message : messages) {
      byte[] stored = message.data();
      // The protocol has one encoding, which a target of any release reads.
      byte[] data = stored == null ? null : PlainForm.toBinary(stored);
      entries.add(
          data != null && data.length <= largest && message.id() != tooLarge
              ? new Request.Entry(Math.max(0, now - message.sentAt()), lifeLeft(message, now), data)
              : Request.Entry.WITHDRAWN);
    }
    try {
      accept(box, exchange(box, targetQueue, entries));
    } catch (IOException e) {
      boolean bySize = e instanceof TargetClient.Rejected rejected && rejected.status == 413;
      if (bySize && messages.size() > 1) {
        window = messages.size() / 2;
        return;
      }
      if (bySize && messages.size() == 1) {
        tooLarge = messages.get(0).id();
      }
      // A proxy may enforce a size limit by closing the connection, so try with less.
      if (failures > 1 && !messages.isEmpty()) {
        window = Math.max(1, messages.size() / 2);
      }
      throw e;
    }
  }

  private Reply exchange(Outbox box, String targetQueue, List<Request.Entry> entries)
      throws IOException, InterruptedException {
    TransferStore.Sent sent = box.sent();
    return client.exchange(
        new Request(targetQueue, sent.stream(), sent.batch(), sent.confirmed() + 1, entries));
  }

  private void accept(Outbox box, Reply reply) throws IOException {
    long count = reply.reached() - box.sent().confirmed();
    boolean astray = reply.outcome() == Outcome.BEHIND || reply.outcome() == Outcome.AHEAD;
    if (astray || count < 0 || count > box.sent().unconfirmed().size()) {
      startNewStream(box, reply.reached(), count);
      throw new IOException("The target is at another position");
    }
    largest = reply.largest();
    inTouchUntil = clock.nanos() + (reply.outcome() == Outcome.PAUSED ? 0 : IN_TOUCH_NANOS);
    if (count > 0) {
      owesReceipt = true;
      tooLarge = 0;
      window = Math.min(Request.MAX_ENTRIES, window + window / 2 + 1);
    }
    if (reply.outcome() == Outcome.FULL) {
      window = (int) Math.max(1, Math.min(window, 2 * count));
    }
    Map<Long, String> errors = new HashMap<>();
    reply.refusals().forEach((position, refusal) -> errors.put(position, refusal.explanation));
    boolean all = count == box.sent().unconfirmed().size();
    advance(box, (int) count, errors, all && reply.outcome() == Outcome.OPEN);
    if (reply.outcome() != Outcome.OPEN) {
      String why = reply.outcome() == Outcome.FULL ? "is full" : "has transfer-in paused";
      backOff(new IOException("The target queue " + why), MAX_FULL_RETRY_NANOS);
    }
  }

  /** Logs after the commit, which fails if another node has taken the queue over meanwhile. */
  private void startNewStream(Outbox box, long reached, long difference) {
    box.startNewStream();
    log.error(
        difference < 0
            ? "The target of queue %s lacks %d message(s) that it once confirmed. Was its database restored, or target.url changed? Forwarding goes on with the next message; replay those that are retained.%s"
                .formatted(queue, -difference, Intake.unlessForgotten(reached))
            : "The target of queue %s has had messages that this store does not know of. Was this database restored or copied? Forwarding goes on, and the target may get some messages again."
                .formatted(queue));
    woken = true;
  }
}
