package io.reliablemessaging.internal.delivery;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Claimed messages that no consumer has yet, in the order of handing out. Not thread-safe. */
final class Buffer {

  static final long MAX_BYTES = 16L << 20;

  private static final Comparator<Delivery> BY_PRIORITY =
      Comparator.comparingInt(delivery -> -delivery.row.priority());

  private final ArrayDeque<Delivery> deliveries = new ArrayDeque<>();
  private long bytes;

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
  boolean isKeptFrom(Receiver receiver, long now) {
    Delivery head = deliveries.peek();
    return head != null && head.bundle != null && head.bundle.isKeptFrom(receiver, now);
  }

  Delivery remove() {
    Delivery first = deliveries.remove();
    bytes -= first.data.length;
    return first;
  }

  void addAll(List<Delivery> claimed) {
    boolean outranks = false;
    for (Delivery delivery : claimed) {
      Delivery last = deliveries.peekLast();
      outranks |= last != null && delivery.row.priority() > last.row.priority();
      deliveries.add(delivery);
      bytes += delivery.data.length;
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
      bytes += returned.get(i).data.length;
    }
  }

  /** Removes all but the first {@code kept}. */
  List<Delivery> trim(int kept) {
    List<Delivery> removed = new ArrayList<>();
    while (deliveries.size() > kept) {
      Delivery last = deliveries.removeLast();
      bytes -= last.data.length;
      removed.add(last);
    }
    return removed;
  }
}
