package io.reliablemessaging.internal.store;

import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Fits shared statements to MariaDB and MySQL. A queue's statistics are always wrong, and a table
 * scan locks every row that it meets, so each statement on messages is forced to use the index of
 * its first condition.
 */
final class MySqlStatements {

  private static final String ONE_ROW = idIn(1);

  /**
   * The expansion of {@code {rows}}, until the number of rows is known. It reads a column outside
   * the key, since a forced index that covers a statement may still be scanned whole.
   */
  static final String ROWS = ONE_ROW + " AND size >= 0";

  /** MariaDB turns a list of a thousand values into a subquery, which the key does not serve. */
  private static final int MAX_LIST = 999;

  private static final Map<String, String> INDEXES =
      Map.of(
          "{rows}", "PRIMARY",
          "state", "by_place",
          "{expiry}", "by_expiry",
          "held_group", "by_group",
          "{dedupQueue}", "by_dedup",
          "{correlation}", "by_correlation");

  private static final Pattern SOURCE =
      Pattern.compile("(DELETE )?FROM rm_message(?=\\s+WHERE\\s+([{\\w}]+))");

  private MySqlStatements() {}

  static String forceIndexes(String template) {
    String forced = SOURCE.matcher(template).replaceAll(MySqlStatements::forceIndex);
    return template.contains("WHERE {rows}")
        ? forced.replace("UPDATE rm_message ", "UPDATE rm_message FORCE INDEX (PRIMARY) ")
        : forced;
  }

  private static String forceIndex(MatchResult source) {
    String index = INDEXES.get(source.group(2));
    if (index == null) {
      return source.group();
    }
    // Only the multi-table form of DELETE takes a hint.
    String from = source.group(1) == null ? "FROM rm_message" : "DELETE m FROM rm_message m";
    return from + " FORCE INDEX (" + index + ")";
  }

  /** Gives each row of a {@link Sql.RowSet} a parameter of its own. */
  static String listRows(String text, @Nullable Object[] parameters) {
    for (Object parameter : parameters) {
      if (parameter instanceof Sql.RowSet set && set.rows().size() != 1) {
        var lists = new StringBuilder("(FALSE");
        for (int left = set.rows().size(); left > 0; left -= MAX_LIST) {
          lists.append(" OR ").append(idIn(Math.min(left, MAX_LIST)));
        }
        return text.replace(ONE_ROW, lists.append(')'));
      }
    }
    return text;
  }

  static String idIn(int count) {
    return "id IN (?" + ",?".repeat(count - 1) + ")";
  }
}
