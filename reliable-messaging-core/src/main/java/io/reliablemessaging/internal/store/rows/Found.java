package io.reliablemessaging.internal.store.rows;

import java.util.List;

/**
 * Ready messages that were chosen without locks, in the order in which to hand them out.
 *
 * @param more whether there may be others
 * @param pauseNanos how long to rest after a search that was costly and found nothing
 */
record Found(List<Row> matches, boolean more, long pauseNanos) {}
