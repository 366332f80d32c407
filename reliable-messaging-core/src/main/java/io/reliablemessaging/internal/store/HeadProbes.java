package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds {@link Heads} in one statement where SQL cannot jump along an index. It probes the start of
 * each state, and what follows each head that it found last time. Only a new head costs a further
 * statement.
 */
final class HeadProbes {

  /** Keeps a statement within the limits of the databases' parsers. */
  private static final int PER_STATEMENT = 50;

  private static final String PROBE =
      """
      (SELECT state, queue_id, place FROM rm_message WHERE state = ? AND queue_id >= ?
       ORDER BY state, queue_id, place LIMIT 1)
      """;

  private record Probe(State state, long fromQueueId) {}

  private final Map<List<State>, List<Heads.Head>> lastFound = new ConcurrentHashMap<>();

  List<Heads.Head> between(Sql sql, State first, State last) throws SQLException {
    List<State> span = List.of(first, last);
    Set<Probe> asked = new HashSet<>();
    List<Probe> next = unasked(lastFound.getOrDefault(span, List.of()), asked);
    for (int code = first.code(); code <= last.code(); code++) {
      next.add(new Probe(State.of(code), Long.MIN_VALUE));
    }
    Set<Heads.Head> found =
        new TreeSet<>(Comparator.comparing(Heads.Head::state).thenComparing(Heads.Head::queueId));
    while (!next.isEmpty()) {
      for (int from = 0; from < next.size(); from += PER_STATEMENT) {
        found.addAll(run(sql, next.subList(from, Math.min(from + PER_STATEMENT, next.size()))));
      }
      next = unasked(found, asked);
    }
    List<Heads.Head> heads = List.copyOf(found);
    lastFound.put(span, heads);
    return heads;
  }

  private static List<Probe> unasked(Iterable<Heads.Head> heads, Set<Probe> asked) {
    List<Probe> probes = new ArrayList<>();
    for (Heads.Head head : heads) {
      var probe = new Probe(head.state(), head.queueId() + 1);
      if (asked.add(probe)) {
        probes.add(probe);
      }
    }
    return probes;
  }

  private static List<Heads.Head> run(Sql sql, List<Probe> probes) throws SQLException {
    List<Object> parameters = new ArrayList<>();
    for (Probe probe : probes) {
      parameters.add(probe.state.code());
      parameters.add(probe.fromQueueId);
    }
    String union = String.join("UNION ALL ", Collections.nCopies(probes.size(), PROBE));
    return sql.list(union, Heads.Head::read, parameters.toArray());
  }
}
