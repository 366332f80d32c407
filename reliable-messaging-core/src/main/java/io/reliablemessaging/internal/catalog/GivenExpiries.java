package io.reliablemessaging.internal.catalog;

import io.reliablemessaging.internal.message.DeliveryFacts;
import io.reliablemessaging.internal.message.MessageCodec;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.List;
import java.util.stream.Stream;

/** The expiries that a queue's time-to-live gave to messages whose sender set none. */
final class GivenExpiries {

  private static final TrustedClasses NO_CLASSES = new TrustedClasses(List.of());

  /** A decoded message shows the store's expiry only if it has none of its own. */
  private static final DeliveryFacts MARKED = new DeliveryFacts(1, 1, null, null, null);

  private GivenExpiries() {}

  /** Takes them off the waiting messages. */
  static void remove(Inspection store, QueueEntry queue) {
    var states = Stream.of(State.DELAYED, State.RETRYING, State.PARKED, State.READY);
    var scan = new Scan(states.map(state -> new Scan.Range(queue, store, state)).toList(), true);
    for (Scan.Page page : scan.pages(Scan.PAGE)) {
      var given = page.messages().stream().filter(one -> hasGivenExpiry(store, one)).toList();
      store.apply(Inspection.Action.REMOVE_EXPIRY, queue, given);
    }
  }

  private static boolean hasGivenExpiry(Inspection store, StoredMessage message) {
    byte[] data = message.expiresAt() == 0 ? null : store.data(message);
    try {
      return data != null
          && MessageCodec.decode(data, MARKED, NO_CLASSES).getJMSExpiration() == MARKED.expiresAt();
    } catch (UnreadableMessageException e) {
      return false;
    }
  }
}
