/**
 * Forwards transfer and relay queues, and receives what other systems transfer.
 *
 * <p>A forwarder claims a batch with the place -1 for a holder, and lists the rows' ids in the same
 * commit, which gives each its position. Recovery leaves such rows alone, so whichever node
 * forwards next sends the same messages at the same positions. On the target, a negative {@code
 * rm_transfer_in.changed_at} says that the sender has every answer, and only such a row is ever
 * removed.
 */
@NullMarked
package io.reliablemessaging.internal.transfer;

import org.jspecify.annotations.NullMarked;
