package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.Keys.WideKey;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Gates;
import io.reliablemessaging.internal.store.rows.Places;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Claims in memory take turns in any case, so each gate exists and is never busy. */
final class MemoryGates implements Gates {

  private final MemoryRows rows;
  private final Map<Long, Long> nextClaims = new HashMap<>();
  private final Map<Long, NavigableMap<Long, Long>> paces = new HashMap<>();
  private final Map<Long, Window> windows = new HashMap<>();

  private long turn;

  private record Window(WideKey id, long queueId, long end) {}

  MemoryGates(MemoryRows rows) {
    this.rows = rows;
  }

  @Override
  public long nextTurn(long queueId, long now) {
    return ++turn;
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
  public Map<Long, Long> paces(long queueId, long fromKey, int limit) {
    Map<Long, Long> page = new HashMap<>();
    // Not a stream: that of a part of a map would first count it.
    for (var pace : paces.getOrDefault(queueId, new TreeMap<>()).tailMap(fromKey).entrySet()) {
      if (page.size() == limit) {
        break;
      }
      page.put(pace.getKey(), pace.getValue());
    }
    return page;
  }

  @Override
  public void replacePaces(long queueId, Collection<Long> oldKeys, Map<Long, Long> changed) {
    Map<Long, Long> own = paces.computeIfAbsent(queueId, any -> new TreeMap<>());
    oldKeys.forEach(own::remove);
    own.putAll(changed);
  }

  @Override
  public List<Group> groups(long queueId, Map<Long, Long> fromTurns) {
    List<Group> groups = new ArrayList<>();
    for (long key : fromTurns.keySet()) {
      NavigableSet<Row> line = rows.queue(queueId).lines.get(key);
      if (line != null) {
        Row first = line.first();
        groups.add(
            new Group(
                key, first.id(), first.turn(), first.state() == State.PARKED, line.last().id()));
      }
    }
    return groups;
  }

  @Override
  public List<RowKey> line(long queueId, Group group, int limit) {
    return Stream.ofNullable(rows.queue(queueId).lines.get(group.key()))
        .flatMap(Set::stream)
        .limit(limit)
        .map(Row::key)
        .toList();
  }

  @Override
  public Map<WideKey, Long> windows(List<Long> keys) {
    return keys.stream()
        .map(windows::get)
        .filter(Objects::nonNull)
        .collect(Collectors.toMap(Window::id, Window::end));
  }

  @Override
  public List<Copy> copies(long queueId, List<Long> keys, long sentBy) {
    Set<Long> wanted = Set.copyOf(keys);
    return copies(queueId)
        .filter(copy -> copy.sentAt() <= sentBy && wanted.contains(copy.dedupKey().key()))
        .toList();
  }

  private Stream<Copy> copies(long queueId) {
    return Stream.of(State.READY, State.DELAYED)
        .flatMap(state -> rows.queue(queueId).in(state).first(Integer.MAX_VALUE).stream())
        .map(entry -> entry.row())
        .filter(row -> row.dedupKey() != null)
        .map(row -> new Copy(Objects.requireNonNull(row.dedupKey()), row.id(), row.sentAt()));
  }

  @Override
  public void replaceWindows(long queueId, List<Long> oldKeys, Map<WideKey, Long> opened) {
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
    long before = copies(queueId).mapToLong(Copy::sentAt).reduce(closedBefore, Math::min);
    int known = windows.size();
    windows.values().removeIf(window -> window.queueId == queueId && window.end < before);
    return known - windows.size();
  }
}
