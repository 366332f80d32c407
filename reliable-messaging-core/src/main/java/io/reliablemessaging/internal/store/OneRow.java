package io.reliablemessaging.internal.store;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A plainer {@code {rows}} for a set of one, which takes far less to start running. */
final class OneRow {

  private final String many;
  private final String one;
  private final Map<String, String> statements = new ConcurrentHashMap<>();

  OneRow(String many, String one) {
    this.many = many;
    this.one = one;
  }

  /** See {@link Dialect#fit}. */
  String fit(String text, @Nullable Object[] parameters) {
    for (Object parameter : parameters) {
      if (parameter instanceof Sql.RowSet set && set.rows().size() == 1) {
        return statements.computeIfAbsent(text, any -> any.replace(many, one));
      }
    }
    return text;
  }
}
