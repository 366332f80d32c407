/** Internal. Background duties: the node's lease, recovery, expiry, tidying and the sweeper. */
@NullMarked
package io.reliablemessaging.internal.maintenance;

import org.jspecify.annotations.NullMarked;
