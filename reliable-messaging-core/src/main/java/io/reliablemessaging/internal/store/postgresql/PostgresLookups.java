package io.reliablemessaging.internal.store.postgresql;

import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.jdbc.Columns;
import io.reliablemessaging.internal.store.jdbc.JdbcLookups;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.Places;
import java.util.ArrayList;
import java.util.List;

/** Here ids are ordered only within a state, a queue and a place, so each is searched by itself. */
final class PostgresLookups extends JdbcLookups {

  private record Span(MessageStore.Head head, long fromPlace, long toPlace) {}

  PostgresLookups(Sql sql) {
    super(sql);
  }

  @Override
  public List<Sent> sentBetween(Window window, int limit) {
    Sql.Reader<long[]> both =
        row -> new long[] {row.getLong(1), row.getLong(2) == 0 ? Long.MAX_VALUE : row.getLong(2)};
    String table = sql.statements().table("message");
    long[] ids = sql.list("ids-around", both, table, window.from(), window.to()).get(0);
    List<Span> spans =
        sql.rows().heads(State.AWAITING, State.DELIVERED).stream()
            .flatMap(head -> spans(head, window).stream())
            .filter(span -> span.toPlace >= span.head.time())
            .toList();
    return sql.list(
        "sent-between",
        JdbcLookups::sent,
        Columns.of(spans, span -> span.head.state().code()),
        Columns.of(spans, span -> span.head.queueId()),
        Columns.of(spans, Span::fromPlace),
        Columns.of(spans, Span::toPlace),
        ids[0],
        ids[1],
        window.from(),
        window.to(),
        limit);
  }

  private static List<Span> spans(MessageStore.Head head, Window window) {
    return switch (head.state()) {
      case READY -> readySpans(head);
      case DELIVERED ->
          List.of(new Span(head, Math.max(window.from(), window.firstPlace()), window.lastPlace()));
      case DELAYED -> List.of(new Span(head, window.firstPlace(), window.lastPlace()));
      default -> List.of(new Span(head, Long.MIN_VALUE, Long.MAX_VALUE));
    };
  }

  /** A backlog lies at its priority's place for fresh messages, which gets a span of its own. */
  private static List<Span> readySpans(MessageStore.Head head) {
    List<Span> spans = new ArrayList<>();
    long from = Places.RESUMED;
    for (int priority = 9; priority >= 0; priority--) {
      long fresh = Places.fresh(priority);
      spans.add(new Span(head, from, fresh - 1));
      spans.add(new Span(head, fresh, fresh));
      from = fresh + 1;
    }
    return spans;
  }
}
