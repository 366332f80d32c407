package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * When a queue's next claim is allowed, by tenant or by the negative start of an outage. They are
 * read a page at a time, so a claim pays for the tenants that it meets and not for all.
 */
final class Paces {

  /** See {@link Gates#paces}. */
  interface Pages {
    Map<Long, Long> read(long fromKey, int limit);
  }

  private final Pages pages;
  private final Map<Long, Long> known = new HashMap<>();

  /** The first and last key that each page speaks for. */
  private final NavigableMap<Long, Long> covered = new TreeMap<>();

  Paces(Pages pages) {
    this.pages = pages;
  }

  long of(long key, long otherwise) {
    if (covered.isEmpty()) {
      read(Long.MIN_VALUE);
    }
    Map.Entry<Long, Long> page = covered.floorEntry(key);
    if (page == null || page.getValue() < key) {
      read(key);
    }
    return known.getOrDefault(key, otherwise);
  }

  private void read(long fromKey) {
    Map<Long, Long> page = pages.read(fromKey, Tuning.PACES_PAGE);
    known.putAll(page);
    boolean last = page.size() < Tuning.PACES_PAGE;
    covered.put(fromKey, last ? Long.MAX_VALUE : Collections.max(page.keySet()));
  }

  /** Stores paces that were looked up, and forgets those read along that lie before a time. */
  void store(Gates gates, long queueId, Map<Long, Long> changed, long staleBefore) {
    List<Long> old =
        known.entrySet().stream()
            .filter(pace -> changed.containsKey(pace.getKey()) || pace.getValue() < staleBefore)
            .map(Map.Entry::getKey)
            .toList();
    gates.replacePaces(queueId, old, changed);
  }
}
