package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.MessageStore.Head;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds heads in one statement where SQL cannot jump along an index. It probes the start of each
 * state, and what follows each head that it found last time. Only a new head costs a further
 * statement.
 */
final class HeadProbes {

  /** Keeps a statement within the limits of the databases' parsers. */
  private static final int PER_STATEMENT = 50;

  private record Probe(State state, long fromQueueId) {}

  private final Map<List<State>, List<Head>> lastFound = new ConcurrentHashMap<>();

  List<Head> between(Sql sql, State first, State last) {
    List<State> span = List.of(first, last);
    Set<Probe> asked = new HashSet<>();
    List<Probe> next = unasked(lastFound.getOrDefault(span, List.of()), asked);
    for (int code = first.code(); code <= last.code(); code++) {
      next.add(new Probe(State.of(code), Long.MIN_VALUE));
    }
    Set<Head> found = new TreeSet<>(Comparator.comparing(Head::state).thenComparing(Head::queueId));
    while (!next.isEmpty()) {
      for (int from = 0; from < next.size(); from += PER_STATEMENT) {
        found.addAll(run(sql, next.subList(from, Math.min(from + PER_STATEMENT, next.size()))));
      }
      next = unasked(found, asked);
    }
    List<Head> heads = List.copyOf(found);
    lastFound.put(span, heads);
    return heads;
  }

  private static List<Probe> unasked(Collection<Head> heads, Set<Probe> asked) {
    return heads.stream()
        .map(head -> new Probe(head.state(), head.queueId() + 1))
        .filter(asked::add)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  private static List<Head> run(Sql sql, List<Probe> probes) {
    var union = new StringJoiner(") UNION ALL (", "(", ")");
    List<@Nullable Object> values = new ArrayList<>();
    for (Probe probe : probes) {
      Sql.Bound one = sql.bound("next-head", probe.state.code(), probe.fromQueueId);
      union.add(one.text());
      values.addAll(one.values());
    }
    return sql.list(new Sql.Bound(union.toString(), values), Columns::head);
  }
}
