/**
 * The operations on messages, written once for every store. They decide in Java, and read and write
 * through {@link io.reliablemessaging.internal.store.rows.Rows}, which each database implements.
 *
 * <p>A claim locks ready rows, decides about each, and commits. While retries and other messages
 * that became due fill the claims alone, every second claim takes fresh ones first, so that they
 * starve nobody. A message behind the first of its group is parked, out of the claims' way. Whoever
 * ends the first tells a claim, which makes the next ready.
 *
 * <p>A bundle is claimed, settled, expired and swept as one row, and is split only in a commit of
 * the provider's own. Whoever locks a ready bundle may leave most of it ready, so a claim that
 * would pass over one takes nothing and tries again, until the holder counts as frozen. Messages
 * with a delay, key, group, deduplication id or correlation id are not bundled, nor are those of
 * serial, limited and forwarding queues, or of a queue whose local consumers use selectors or
 * acknowledge one by one.
 */
@NullMarked
package io.reliablemessaging.internal.store.rows;

import org.jspecify.annotations.NullMarked;
