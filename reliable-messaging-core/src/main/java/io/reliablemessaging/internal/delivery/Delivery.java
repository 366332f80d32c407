package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.QueueEntry;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One handing out of a claimed message, until it is settled. */
public final class Delivery {

  final Feed feed;
  final Claim claim;

  /** When it was claimed or, if it had to follow another message, was free to go. */
  long bufferedNanos;

  /** When the background thread took up its acknowledgement. Only that thread uses it. */
  long acknowledgedNanos;

  /** When the queue's processing time-out ends. Null with none, and until it is handed out. */
  volatile @Nullable Long deadlineNanos;

  /** The store's time when it was handed out, for as long as {@link Outages} needs that. Else 0. */
  long handedOutAt;

  private final AtomicBoolean settling = new AtomicBoolean();

  Delivery(Feed feed, Claim claim, long now) {
    this.feed = feed;
    this.claim = claim;
    this.bufferedNanos = now;
  }

  /** Decodes the message. */
  public RmMessage message() {
    return feed.consumers.decoder.read(claim.message(), claim.data());
  }

  public QueueEntry queue() {
    return feed.queue;
  }

  long id() {
    return claim.message().id();
  }

  /** 0 if it has none. */
  long group() {
    return claim.message().groupKey();
  }

  History history() {
    return claim.message().history();
  }

  /**
   * Takes the sole right to settle the message. False means that the processing time-out, an
   * operator or a shutdown has taken it.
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
    feed.consumers.outages.succeeded(this);
    feed.consumers.holdings().finish(this, !claim.mayBeLost());
  }

  /** Returns a message that the application has not seen. */
  public void giveBack() {
    Settler.fail(List.of(this), Failure.unseen());
  }

  /** Whether other messages wait for this one to finish. */
  boolean holdsUpOthers() {
    return group() != 0 || history().isSuspect() || queue().limitsClaims();
  }
}
