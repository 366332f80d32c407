package io.reliablemessaging.internal.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one commit of the provider's own writes.
 *
 * @param owner the node that holds the messages which are handed over
 */
public record Batch(List<Append> appends, List<Settlement> settlements, long owner) {

  /**
   * New messages for one queue, in their order.
   *
   * @param offered how many of the first a local consumer has room for. Unless an older message is
   *     ready, they are stored already claimed and handed over from memory.
   * @param claimer that consumer's, which knows where to look for older messages
   * @param settledTogether whether consumers are likely to settle neighbours in one go
   */
  public record Append(
      QueueEntry queue,
      List<NewMessage> messages,
      int offered,
      @Nullable Claimer claimer,
      boolean settledTogether) {}

  /**
   * What became of an append.
   *
   * @param dueAt when the first message that was not handed over is due: 0 if any is ready, and
   *     {@link Times#NEVER} if there is none
   */
  public record Appended(List<Claim> handedOver, long dueAt) {}
}
