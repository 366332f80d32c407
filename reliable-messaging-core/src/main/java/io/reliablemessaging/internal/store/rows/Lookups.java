package io.reliablemessaging.internal.store.rows;

import java.util.List;

/** Finds rows of any queue and state for an operator, without locks and in any order. */
public interface Lookups {

  /**
   * Rows whose key has one of these first halves, or that have this correlation key. A delivered
   * row counts only if it is retained. A row may come twice, and there are at least {@code limit}
   * if any is left out.
   */
  List<RowKey> labelled(List<Long> keys, long correlationKey, int limit);

  /** The rows that were sent in a span of time. It relies on ids that rise with time. */
  List<Sent> sentBetween(Window window, int limit);

  /**
   * When a message was sent. The places are a hint: delayed and delivered rows outside them may be
   * left out.
   */
  record Window(long from, long to, long firstPlace, long lastPlace) {}

  /** A row and when it was sent. */
  record Sent(RowKey key, long at) {}
}
