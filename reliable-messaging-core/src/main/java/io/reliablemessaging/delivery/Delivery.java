package io.reliablemessaging.delivery;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.catalog.QueueEntry;
import io.reliablemessaging.message.RmMessage;
import io.reliablemessaging.policy.QueuePolicy;
import io.reliablemessaging.sending.Acknowledgement;
import io.reliablemessaging.store.ClaimedRows.Remains;
import io.reliablemessaging.store.Row;
import io.reliablemessaging.store.RowKey;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One claimed message on its way to a consumer, until it is acknowledged or goes back. */
public final class Delivery implements Acknowledgement {

  final Feed feed;
  final Row row;
  final byte[] data;
  final int deliveries;
  final int attempts;
  final long claimedNanos;
  private final @Nullable String locator;
  private final long owner;
  private final AtomicBoolean settling = new AtomicBoolean();

  Delivery(Feed feed, Row row, RowKey key, byte[] data, long owner, long claimedNanos) {
    this(feed, row, key.locator(), data, owner, claimedNanos, row.deliveries(), row.attempts());
  }

  private Delivery(
      Feed feed,
      Row row,
      @Nullable String locator,
      byte[] data,
      long owner,
      long claimedNanos,
      int deliveries,
      int attempts) {
    this.feed = feed;
    this.row = row;
    this.locator = locator;
    this.data = data;
    this.owner = owner;
    this.claimedNanos = claimedNanos;
    this.deliveries = deliveries;
    this.attempts = attempts;
  }

  /** The same claim, to be handed out again after a failure. */
  Delivery after(Failure failure) {
    return new Delivery(
        feed,
        row,
        locator,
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

  public boolean isRedelivered() {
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
    feed.node().holdings().finish(this);
  }

  /** Queues the acknowledgement, after {@link #beginSettling()}. */
  public void acknowledgeBehind() {
    feed.node().behind().add(this);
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
    return row.id();
  }

  @Override
  public @Nullable String locator() {
    return locator;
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
