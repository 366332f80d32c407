package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.message.DeliveryFacts;
import io.reliablemessaging.internal.message.MessageCodec;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.sending.FlowControl;
import io.reliablemessaging.internal.sending.NewMessages;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.TransferStore;
import io.reliablemessaging.internal.store.TransferStore.Received;
import io.reliablemessaging.internal.transfer.Reply.Outcome;
import io.reliablemessaging.internal.transfer.Reply.Refusal;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Stores what is new in a request, in one commit with the stream's position. Thread-safe. */
record Intake(Catalog catalog, TransferStore store, Sender.Route route, long maxMessageBytes) {

  private static final Log log = LogFactory.getLog(Intake.class);

  Reply take(Request request) throws InvalidDestinationException {
    QueueEntry queue = accepting(request.queue());
    long largest = Math.min(maxMessageBytes, route.flow().largest(queue));
    Received known = store.received(request.stream());
    long from = known == null ? 0 : known.reached();
    Map<Long, Refusal> refusals = new HashMap<>();
    if (request.first() > from + 1) {
      log.error(
          "Queue %s lacks %d transferred message(s) that this system once confirmed. Was its database restored? The sender can replay those that it has retained.%s"
              .formatted(queue, request.first() - from - 1, unlessForgotten(from)));
      return new Reply(Outcome.BEHIND, from, largest, refusals);
    }
    if (known != null && known.batch() == request.batch()) {
      refusals.putAll(Reply.decodeRefusals(ByteBuffer.wrap(known.refusals())));
    } else if (request.first() <= from) {
      return new Reply(Outcome.AHEAD, from, largest, refusals);
    }
    if (known != null && request.first() == from + 1 && request.entries().isEmpty()) {
      store.confirm(known);
    }
    if (queue.isPaused(QueueFlow.TRANSFER_IN)) {
      return new Reply(Outcome.PAUSED, from, largest, refusals);
    }
    List<Send> sends = new ArrayList<>();
    try {
      long reached = from;
      // The entries up to the stream's position were stored by an earlier request.
      for (Request.Entry entry :
          request.entries().stream().skip(from + 1 - request.first()).toList()) {
        int size = entry.data().length;
        boolean fits = size > 0 && size <= largest;
        NewMessage message = fits ? read(queue, entry) : null;
        if (message == null) {
          refusals.put(reached + 1, fits ? Refusal.UNREADABLE : Refusal.TOO_LARGE);
        } else {
          FlowControl.Reservation room = route.flow().tryReserve(queue, size);
          if (room == null) {
            break;
          }
          sends.add(new Send(queue, message, room));
        }
        reached++;
      }
      if (reached > from) {
        var next = new Received(request.stream(), reached, request.batch(), Reply.encode(refusals));
        route.commits().writeAlone(sends, batch -> store.receive(batch, next, from));
      }
      boolean all = reached >= request.first() + request.entries().size() - 1;
      return new Reply(all ? Outcome.OPEN : Outcome.FULL, reached, largest, refusals);
    } finally {
      sends.forEach(Send::release);
    }
  }

  /** To add to a report of missing messages: an idle stream that was forgotten looks the same. */
  static String unlessForgotten(long reached) {
    return reached == 0
        ? " If nothing was transferred for %d days, none is missing: the position was forgotten."
            .formatted(TransferStore.KEPT_DAYS)
        : "";
  }

  /** A request creates a queue only if this system's own settings open that name to transfers. */
  private QueueEntry accepting(String name) throws InvalidDestinationException {
    QueueEntry known = catalog.find(Keys.of(name));
    QueuePolicy policy =
        known == null ? catalog.policies().resolve(name, Map.of()) : known.policy();
    if (!policy.acceptTransfers()) {
      throw new InvalidDestinationException("The queue does not accept transfers");
    }
    return catalog.named(name);
  }

  /** Null if the entry is not a message. */
  private static @Nullable NewMessage read(QueueEntry queue, Request.Entry entry) {
    try {
      RmMessage message =
          MessageCodec.decode(entry.data(), DeliveryFacts.NONE, TrustedClasses.ONLY_JDK);
      long delay = message.getJMSDeliveryTime() - message.getJMSTimestamp() - entry.ageMillis();
      var outgoing =
          Outgoing.transferred(
              message, new RmQueue(queue.name()), entry.data(), delay, entry.lifeMillis());
      return NewMessages.transferred(queue, outgoing);
    } catch (UnreadableMessageException | JMSException e) {
      log.debug("A transferred message is refused", e);
      return null;
    }
  }
}
