package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Claim;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Claimed messages that no consumer has yet, in the order of handing out. Not thread-safe. */
final class Buffer {

  private static final Comparator<Delivery> BY_PRIORITY =
      Comparator.comparingInt(delivery -> -delivery.claim.message().priority());

  private final ArrayDeque<Delivery> deliveries = new ArrayDeque<>();
  private long bytes;

  // Companions (see Claim) are cheapest in one batch, so they are kept for whoever took the first.
  private List<? extends Claim> kept = List.of();
  private @Nullable Receiver keptFor;
  private long keptUntilNanos;

  int size() {
    return deliveries.size();
  }

  long bytes() {
    return bytes;
  }

  @Nullable Delivery peek() {
    return deliveries.peek();
  }

  /** Whether the next message belongs to a batch that another receiver is filling. */
  @SuppressWarnings("ReferenceEquality")
  boolean isKeptFrom(Receiver receiver, long now) {
    Delivery head = deliveries.peek();
    return receiver.batchSize > 1
        && keptFor != receiver
        && now - keptUntilNanos < 0
        && head != null
        && !kept.isEmpty()
        && head.claim.companions() == kept;
  }

  /** The number of companions that start with the next message, if they fit a batch. Else 0. */
  int companionsAhead(Receiver receiver) {
    Claim head = deliveries.element().claim;
    List<? extends Claim> companions = head.companions();
    return !companions.isEmpty()
            && companions.get(0) == head
            && companions.size() <= receiver.batchSize
        ? companions.size()
        : 0;
  }

  Delivery remove(Receiver receiver, long now) {
    if (companionsAhead(receiver) > 0) {
      kept = deliveries.element().claim.companions();
      keptFor = receiver;
      keptUntilNanos = now + Tuning.COMPANIONS_KEPT_NANOS;
    }
    Delivery first = deliveries.remove();
    bytes -= first.claim.data().length;
    return first;
  }

  void addAll(List<Delivery> claimed) {
    boolean outranks = false;
    for (Delivery delivery : claimed) {
      Delivery last = deliveries.peekLast();
      outranks |= last != null && BY_PRIORITY.compare(delivery, last) < 0;
      deliveries.add(delivery);
      bytes += delivery.claim.data().length;
    }
    if (outranks) {
      List<Delivery> sorted = deliveries.stream().sorted(BY_PRIORITY).toList();
      deliveries.clear();
      deliveries.addAll(sorted);
    }
  }

  void addFirst(List<Delivery> returned) {
    for (int i = returned.size() - 1; i >= 0; i--) {
      deliveries.addFirst(returned.get(i));
      bytes += returned.get(i).claim.data().length;
    }
  }

  /** Removes all but the first {@code count}. */
  List<Delivery> trim(int count) {
    List<Delivery> removed = new ArrayList<>();
    while (deliveries.size() > count) {
      Delivery last = deliveries.removeLast();
      bytes -= last.claim.data().length;
      removed.add(last);
    }
    return removed;
  }
}
