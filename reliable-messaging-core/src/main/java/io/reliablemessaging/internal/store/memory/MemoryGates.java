package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.Keys.DedupKey;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.memory.SortedRows.Entry;
import io.reliablemessaging.internal.store.rows.Gates;
import io.reliablemessaging.internal.store.rows.Places;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Claims in memory take turns in any case, so each gate exists and is never busy. */
final class MemoryGates implements Gates {

  private final MemoryRows rows;
  private final Map<Long, Long> nextClaims = new HashMap<>();
  private final Map<Long, Window> windows = new HashMap<>();

  private record Window(DedupKey id, long queueId, long end) {}

  MemoryGates(MemoryRows rows) {
    this.rows = rows;
  }

  @Override
  public boolean create(long queueId) {
    return false;
  }

  @Override
  public long tryLock(long queueId) {
    return nextClaims.getOrDefault(queueId, 0L);
  }

  @Override
  public void setNextClaim(long queueId, long micros) {
    nextClaims.put(queueId, micros);
  }

  @Override
  public List<Group> groups(long queueId, List<Long> keys) {
    List<Group> groups = new ArrayList<>();
    for (long key : keys) {
      boolean held = rows.queue(queueId).heldGroups.contains(key);
      List<RowKey> parked = rows.range(State.PARKED, queueId, key, key, 1);
      groups.add(new Group(key, held, parked.isEmpty() ? 0 : parked.get(0).id()));
    }
    return groups;
  }

  @Override
  public void promote(long queueId, List<Group> groups) {
    for (Group group : groups) {
      var key = new RowKey(group.firstParkedId(), null, State.PARKED, queueId, group.key(), 0, 1);
      Entry old = rows.take(key);
      RowKey ready = old.row().key().in(State.READY, Places.returned(old.row().priority()));
      rows.add(new Entry(old.row().admitted(ready, true), old.changedAt()));
    }
  }

  @Override
  public Map<DedupKey, Long> windows(List<Long> keys) {
    return keys.stream()
        .map(windows::get)
        .filter(Objects::nonNull)
        .collect(Collectors.toMap(Window::id, Window::end));
  }

  @Override
  public void replaceWindows(long queueId, List<Long> oldKeys, Map<DedupKey, Long> opened) {
    opened.forEach(
        (id, end) -> {
          Window old = windows.put(id.key(), new Window(id, queueId, end));
          rows.undo.add(() -> windows.compute(id.key(), (key, any) -> old));
        });
  }

  @Override
  public long nextQueueWithWindows(long afterQueueId) {
    return windows.values().stream()
        .mapToLong(Window::queueId)
        .filter(id -> id > afterQueueId)
        .min()
        .orElse(Places.NONE);
  }

  /** Forgets all at once: no commit has to be kept short. */
  @Override
  public int forgetWindows(long queueId, long closedBefore, int limit) {
    long before =
        Stream.of(State.READY, State.DELAYED)
            .flatMap(state -> rows.queue(queueId).in(state).first(Integer.MAX_VALUE).stream())
            .filter(entry -> entry.row().dedupKey() != null)
            .mapToLong(entry -> entry.row().sentAt())
            .reduce(closedBefore, Math::min);
    int known = windows.size();
    windows.values().removeIf(window -> window.queueId == queueId && window.end < before);
    return known - windows.size();
  }
}
