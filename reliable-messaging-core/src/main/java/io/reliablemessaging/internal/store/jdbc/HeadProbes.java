package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.MessageStore.Head;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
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
    Queue<Probe> due = new ArrayDeque<>();
    for (int code = first.code(); code <= last.code(); code++) {
      due.add(new Probe(State.of(code), Long.MIN_VALUE));
    }
    Set<Head> found = new TreeSet<>(Comparator.comparing(Head::state).thenComparing(Head::queueId));
    for (List<Head> heads = lastFound.getOrDefault(span, List.of()); ; found.addAll(heads)) {
      heads.stream()
          .map(head -> new Probe(head.state(), head.queueId() + 1))
          .filter(asked::add)
          .forEach(due::add);
      if (due.isEmpty()) {
        lastFound.put(span, List.copyOf(found));
        return List.copyOf(found);
      }
      var union = new StringJoiner(") UNION ALL (", "(", ")");
      List<@Nullable Object> values = new ArrayList<>();
      for (int i = Math.min(due.size(), PER_STATEMENT); i > 0; i--) {
        Probe probe = due.remove();
        Sql.Bound one = sql.bound("next-head", probe.state.code(), probe.fromQueueId);
        union.add(one.text());
        values.addAll(one.values());
      }
      heads = sql.list(new Sql.Bound(union.toString(), values), Columns::head);
    }
  }
}
