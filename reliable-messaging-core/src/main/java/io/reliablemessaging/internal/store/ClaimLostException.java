package io.reliablemessaging.internal.store;

/** A message cannot be acknowledged, because this node no longer holds it. */
public final class ClaimLostException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  public ClaimLostException(QueueEntry queue) {
    super(
        "A message of queue "
            + queue
            + " is no longer held by this consumer: the node's lease (rm.store.lease) or the"
            + " queue's processing-timeout ran out, or an operator took it. It is delivered again"
            + " unless it was purged.");
  }
}
