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
   * Whether it was claimed behind another message of its group, and so must not be handed out until
   * that one is acknowledged. If that one ends in any other way, this one must be given back.
   */
  boolean follows();

  /** Whether it was claimed during an outage of its queue, to see if that is over. */
  boolean isProbe();

  /**
   * Whether a settlement may have found it no longer held. Its acknowledgement then frees no
   * follower, since the message may be with another consumer. Only a message with a group can tell.
   */
  boolean mayBeLost();

  /**
   * The claims of the messages that are stored as one with this message, itself included: the same
   * list for each, in their order. They are cheapest to settle in one go. Empty if it is stored
   * alone.
   */
  List<? extends Claim> companions();
}
