package io.reliablemessaging.internal.store;

import java.util.List;

/** A node's hold on one message. Only the store that made it knows what is behind it. */
public interface Claim {

  QueueEntry queue();

  /** The node's id when it claimed the message. */
  long owner();

  StoredMessage message();

  byte[] data();

  /**
   * The claims, this one among them, that are cheapest to settle in one go: the same list for each
   * of them, in their order. Empty if settling this one alone costs nothing extra.
   */
  List<? extends Claim> companions();
}
