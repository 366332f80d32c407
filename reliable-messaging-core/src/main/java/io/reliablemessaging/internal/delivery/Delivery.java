package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.sending.Acknowledgement;
import io.reliablemessaging.internal.store.ClaimedRows.Remains;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.RowKey;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One claimed message on its way to a consumer, until it is acknowledged or goes back. */
public final class Delivery implements Acknowledgement {

  private static final RowKey NO_ROW = new RowKey.Bare(0, null);

  final Feed feed;
  final Row row;
  final byte[] data;
  final int deliveries;
  final int attempts;
  final long claimedNanos;

  /** What a message that was claimed without a row was sent as. */
  final Heap.@Nullable Entry entry;

  /** The bundle that it was claimed in. */
  final @Nullable ClaimedBundle bundle;

  private volatile RowKey key;
  private final long owner;
  private final AtomicBoolean settling = new AtomicBoolean();

  Delivery(
      Feed feed,
      Row row,
      RowKey key,
      @Nullable ClaimedBundle bundle,
      byte[] data,
      long owner,
      long claimedNanos) {
    this(feed, row, key, null, bundle, data, owner, claimedNanos, row.deliveries(), row.attempts());
  }

  Delivery(Feed feed, Heap.Entry entry, long owner, long claimedNanos) {
    this(
        feed,
        entry.row().stored(NO_ROW, entry.sentAt()),
        NO_ROW,
        entry,
        null,
        entry.row().data(),
        owner,
        claimedNanos,
        0,
        0);
  }

  private Delivery(
      Feed feed,
      Row row,
      RowKey key,
      Heap.@Nullable Entry entry,
      @Nullable ClaimedBundle bundle,
      byte[] data,
      long owner,
      long claimedNanos,
      int deliveries,
      int attempts) {
    this.feed = feed;
    this.row = row;
    this.key = key;
    this.entry = entry;
    this.bundle = bundle;
    this.data = data;
    this.owner = owner;
    this.claimedNanos = claimedNanos;
    this.deliveries = deliveries;
    this.attempts = attempts;
  }

  void gotRow(RowKey newKey) {
    key = newKey;
  }

  boolean hasRow() {
    return key != NO_ROW;
  }

  /** Takes the message off its heap, and returns false if it is not there. */
  boolean leaveHeap() {
    return entry != null && entry.heap().drop(this);
  }

  /** When it was claimed, on the clock that shows {@code now}. */
  long claimedAt(long now) {
    return now - (System.nanoTime() - claimedNanos) / 1_000_000;
  }

  /** The same claim, which has a row, to be handed out again after a failure. */
  Delivery after(Failure failure) {
    return new Delivery(
        feed,
        row,
        key,
        null,
        null,
        data,
        owner,
        System.nanoTime(),
        deliveries + (failure.kind() == Failure.Kind.UNSEEN ? 0 : 1),
        attempts + (failure.kind() == Failure.Kind.COUNTED ? 1 : 0));
  }

  /** Decodes the message. */
  public RmMessage message() {
    return feed.node().messages().read(row, data, deliveries);
  }

  boolean isRedelivered() {
    return deliveries > 0;
  }

  /**
   * Takes the sole right to acknowledge the message or send it back. False means that the
   * processing time-out or a shutdown has taken it.
   */
  public boolean beginSettling() {
    return settling.compareAndSet(false, true);
  }

  boolean isSettling() {
    return settling.get();
  }

  /** The acknowledgement did not commit, and the message is the consumer's again. */
  public void cancelSettling() {
    settling.set(false);
  }

  /** The acknowledgement has committed. */
  public void acknowledged() {
    queue().counters().acknowledged().increment();
    queue().counters().acknowledgedBytes().add(data.length);
    feed.node().holdings().finish(this);
  }

  /** Queues the acknowledgement, after {@link #beginSettling()}. */
  public void acknowledgeBehind() {
    if (leaveHeap()) {
      acknowledged();
    } else {
      feed.acknowledging(false);
      feed.node().behind().add(this);
    }
  }

  /**
   * The rows to write for an acknowledgement that somebody waits for. This may commit the split of
   * a bundle, which a snapshot taken before then does not show.
   */
  public static List<? extends Acknowledgement> rows(List<Delivery> deliveries) {
    if (!deliveries.isEmpty()) {
      deliveries.get(0).feed.acknowledging(deliveries.size() == 1);
    }
    return ClaimedBundle.rows(deliveries);
  }

  /** Returns a message that the application has not seen. */
  public void giveBack() {
    fail(List.of(this), Failure.unseen());
  }

  /** Sends back those of the messages that are not being settled already. Never throws. */
  public static void fail(List<Delivery> deliveries, Failure failure) {
    Map<Feed, List<Delivery>> feeds = new LinkedHashMap<>();
    for (Delivery delivery : deliveries) {
      if (delivery.beginSettling()) {
        feeds.computeIfAbsent(delivery.feed, feed -> new ArrayList<>()).add(delivery);
      }
    }
    feeds.forEach((feed, own) -> feed.node().returns().fail(own, failure, true));
  }

  /** Whether other messages wait for this one to finish. */
  boolean holdsUpOthers() {
    return row.groupKey() != 0 || Admission.isSuspect(row) || queue().limitsClaims();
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
  public QueueEntry queue() {
    return feed.queue();
  }

  @Override
  public long owner() {
    return owner;
  }

  @Override
  public Remains remains() {
    QueuePolicy policy = queue().policy();
    if (policy.deletion() == Deletion.IMMEDIATE && !row.transferred()) {
      return Remains.NOTHING;
    }
    return policy.retention().isZero() ? Remains.ROW : Remains.MESSAGE;
  }
}
