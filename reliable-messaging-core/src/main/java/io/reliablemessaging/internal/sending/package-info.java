/**
 * The one way in for a send: it is admitted, and then shares a commit of the provider's own.
 *
 * <p>When a local consumer has room and nothing older is ready, a row is inserted already claimed
 * and handed over from memory. That is only done for a message with no group, deduplication id or
 * delay, on a parallel queue without claim limits.
 *
 * <p>A group of writes that is refused is written again one by one. A commit whose outcome is
 * unknown is never repeated, since that could store its messages twice.
 */
@NullMarked
package io.reliablemessaging.internal.sending;

import org.jspecify.annotations.NullMarked;
