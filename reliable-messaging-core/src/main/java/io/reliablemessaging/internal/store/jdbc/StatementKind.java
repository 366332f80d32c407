package io.reliablemessaging.internal.store.jdbc;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a statement of the application's can do to its transaction, by its first word. */
enum StatementKind {
  /** Reads or changes rows. Functions and triggers cannot reach the caller's savepoints. */
  PLAIN,

  /** Begins with a rollback, whole or to a savepoint. */
  ROLLBACK,

  /** May do anything. */
  OTHER;

  /** Comments that nest, or that a database runs, are not passed over. */
  private static final Pattern FIRST_WORD =
      Pattern.compile(
          "(?:\\s++|--[^\\n\\r]*+\\r?\\n|/\\*(?!!|M!)(?:[^*/]++|\\*(?!/)|/(?!\\*))*+\\*/)*+"
              + "([a-zA-Z]++)\\b");

  static StatementKind of(String sql) {
    Matcher start = FIRST_WORD.matcher(sql);
    return switch (start.lookingAt() ? start.group(1).toLowerCase(Locale.ROOT) : "") {
      case "select", "insert", "update", "delete", "merge", "replace", "with", "show" ->
          mayBeSeveral(sql) ? OTHER : PLAIN;
      case "rollback" -> ROLLBACK;
      default -> OTHER;
    };
  }

  static boolean mayBeSeveral(String sql) {
    int end = sql.indexOf(';');
    return end >= 0 && !sql.substring(end + 1).isBlank();
  }
}
