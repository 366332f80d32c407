package io.reliablemessaging.internal.store.rows;

import java.util.List;

/** What a durable table knows of the parts of fan-outs. */
public interface Parts {

  /** The rows that await one of these fan-outs, and have no part left that waits or is claimed. */
  List<RowKey> finished(long queueId, List<Long> fanOuts);

  /** So many parts that have ended unacknowledged. The id is unique within their fan-out. */
  record Failed(long fanOut, long id, int messages) {}

  /** Only inserts, so that parts which fail side by side do not wait for each other. */
  void addFailed(List<Failed> parts);

  /** Returns how many parts have failed, and forgets them. */
  int takeFailed(long fanOut);

  List<Long> fanOutsWithFailures();
}
