package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.sending.Acknowledgement;
import io.reliablemessaging.internal.store.Bundles;
import io.reliablemessaging.internal.store.ClaimedRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.RowKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one claimed {@linkplain Bundles bundle}. If they are settled together that is one
 * row's work. Otherwise the bundle is split first, in a commit of the provider's own.
 */
final class ClaimedBundle implements Acknowledgement {

  /** How long acknowledgements that nobody waits for wait for the rest of their bundle. */
  private static final long PATIENCE_NANOS = 50_000_000;

  /** How long other batches leave a bundle to the batch that has its first message. */
  private static final long KEPT_NANOS = 5_000_000;

  private final RowKey key;
  private final List<Delivery> messages = new ArrayList<>();
  private final ReentrantLock splitting = new ReentrantLock();

  /** False from the first attempt to split, whose outcome may be unknown. */
  private volatile boolean whole = true;

  private volatile boolean split;

  // Guarded by the feed's lock.
  private @Nullable Receiver keptFor;
  private long keptUntilNanos;

  /** Only the thread that acknowledges behind uses it. */
  private @Nullable Long patientUntilNanos;

  private ClaimedBundle(RowKey key) {
    this.key = key;
  }

  /** The one message of a claimed row, or those of a bundle. */
  static List<Delivery> open(Feed feed, Row row, RowKey key, byte[] data, long owner, long nanos) {
    if (row.messages() == 1) {
      return List.of(new Delivery(feed, row, key, null, data, owner, nanos));
    }
    var bundle = new ClaimedBundle(new RowKey.Bare(key.id(), key.locator()));
    for (Row one : Bundles.unpack(row, bundle.key, data)) {
      bundle.messages.add(
          new Delivery(feed, one, one, bundle, Objects.requireNonNull(one.data()), owner, nanos));
    }
    return bundle.messages;
  }

  /** The rows that hold these messages and no others. Must not run in a provider's transaction. */
  static List<? extends Acknowledgement> rows(List<Delivery> deliveries) {
    Map<ClaimedBundle, int[]> counts = count(deliveries);
    if (counts.isEmpty()) {
      return deliveries;
    }
    List<Acknowledgement> rows = new ArrayList<>();
    counts.forEach(
        (bundle, count) -> {
          if (bundle.whole && count[0] == bundle.messages()) {
            rows.add(bundle);
          } else {
            bundle.split();
            count[0] = 0;
          }
        });
    for (Delivery delivery : deliveries) {
      int[] count = counts.get(delivery.bundle);
      if (count == null || count[0] == 0) {
        rows.add(delivery);
      }
    }
    return rows;
  }

  /** Gives each of the messages a row of its own. */
  static void separate(List<Delivery> deliveries) {
    count(deliveries).keySet().forEach(ClaimedBundle::split);
  }

  /** Removes and returns the messages whose bundle may soon be settled as a whole. */
  static List<Delivery> removeEarly(List<Delivery> deliveries, long now) {
    Map<ClaimedBundle, int[]> counts = count(deliveries);
    counts.entrySet().removeIf(count -> !count.getKey().awaitsMore(count.getValue()[0], now));
    List<Delivery> early = new ArrayList<>();
    if (!counts.isEmpty()) {
      deliveries.removeIf(delivery -> counts.containsKey(delivery.bundle) && early.add(delivery));
    }
    return early;
  }

  private boolean awaitsMore(int settled, long now) {
    if (patientUntilNanos == null) {
      patientUntilNanos = now + PATIENCE_NANOS;
    }
    return whole && settled < messages() && now - patientUntilNanos < 0;
  }

  private static Map<ClaimedBundle, int[]> count(List<Delivery> deliveries) {
    Map<ClaimedBundle, int[]> counts = new HashMap<>();
    for (Delivery delivery : deliveries) {
      if (delivery.bundle != null && !delivery.bundle.split) {
        counts.computeIfAbsent(delivery.bundle, bundle -> new int[1])[0]++;
      }
    }
    return counts;
  }

  private void split() {
    splitting.lock();
    try {
      if (!split) {
        whole = false;
        var row = new ClaimedRows(queue().id(), owner(), List.of(this));
        Map<Long, RowKey> keys = new HashMap<>();
        for (RowKey own :
            first().feed.node().database().transaction(sql -> row.split(sql, messages))) {
          keys.put(own.id(), own);
        }
        messages.forEach(one -> one.gotRow(Objects.requireNonNull(keys.get(one.id()))));
        split = true;
      }
    } finally {
      splitting.unlock();
    }
  }

  /** Notes that a receiver has taken one of the messages. */
  void handedOut(Delivery delivery, Receiver receiver, long now) {
    if (delivery == first() && messages() <= receiver.batchSize) {
      keptFor = receiver;
      keptUntilNanos = now + KEPT_NANOS;
    }
  }

  /** Whether a receiver of batches should leave the next message to another. */
  boolean isKeptFrom(Receiver receiver, long now) {
    return keptFor != null
        && keptFor != receiver
        && receiver.batchSize > 1
        && now - keptUntilNanos < 0;
  }

  /** Whether the bundle starts here, and fits in the receiver's next batch but not in this one. */
  boolean needsNextBatch(Delivery next, Receiver receiver, int room) {
    return next == first() && messages() > room && messages() <= receiver.batchSize;
  }

  private Delivery first() {
    return messages.get(0);
  }

  @Override
  public long id() {
    return key.id();
  }

  @Override
  public @Nullable String locator() {
    return key.locator();
  }

  @Override
  public int messages() {
    return messages.size();
  }

  @Override
  public QueueEntry queue() {
    return first().queue();
  }

  @Override
  public long owner() {
    return first().owner();
  }

  @Override
  public ClaimedRows.Remains remains() {
    return first().remains();
  }
}
