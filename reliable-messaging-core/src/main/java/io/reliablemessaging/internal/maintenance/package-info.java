/**
 * Background duties: the node's lease, recovery, expiry, tidying and the sweeper.
 *
 * <p>A node renews its row of {@code rm_node} on a connection that nothing else can take, and stops
 * handing out when its own monotonic clock says that the lease has lapsed. Another node removes a
 * silent one's row only after it has itself been in touch with the store for long enough that the
 * silent one could have renewed. Any node returns claimed rows whose holder has no row; they lose
 * no attempt. Every acknowledgement names its holder, so a stale one changes nothing.
 *
 * <p>A duty's cost while idle must not grow with the number of queues. Those that start at the head
 * of an index walk every row that an old snapshot keeps, so they rest longer while that is costly.
 */
@NullMarked
package io.reliablemessaging.internal.maintenance;

import org.jspecify.annotations.NullMarked;
