package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Key;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** What the ledger says that cancels and replacements did to each message. */
final class Removals {

  enum Fate {
    KEPT,
    REMOVED,
    /** The call got no answer, or a replacement raced with a claim. */
    UNKNOWN
  }

  private final Map<Key, Batch> removers = new HashMap<>();
  private final Set<Key> waiting = new HashSet<>();

  /** A message gets another remover only after the last has rolled back. */
  void read(Event event, Map<Long, Batch> batches) {
    switch (event.kind()) {
      case REMOVING -> removers.put(event.key(), batches.get(event.detail()));
      case WAS_WAITING -> waiting.add(event.key());
      case NOT_COUNTED -> removers.remove(event.key());
      default -> {}
    }
  }

  Fate fate(Key message) {
    Batch remover = removers.get(message);
    if (remover == null || remover.isRolledBack()) {
      return Fate.KEPT;
    }
    return remover.isStored() && waiting.contains(message) ? Fate.REMOVED : Fate.UNKNOWN;
  }

  /** When the removal of a message that is not {@link Fate#KEPT} began. */
  int began(Key message) {
    return removers.get(message).began;
  }
}
