package io.reliablemessaging.internal.store;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns this package's statements into those of one store: {@code rm_} becomes the system's prefix,
 * {@code {ready}} a state's code, and other words in braces what the dialect says.
 */
final class Templates {

  private static final Pattern WORD = Pattern.compile("\\{(\\w+)}");
  private static final Pattern TABLE = Pattern.compile("\\brm_");

  private final Map<String, String> words = new HashMap<>();
  private final Map<String, String> expanded = new ConcurrentHashMap<>();
  private final Map<String, Templates> otherSystems = new ConcurrentHashMap<>();
  private final StoreHealth health = new StoreHealth();
  private final String qualifier;
  private final String systemName;
  private final Dialect dialect;

  Templates(Dialect dialect, String qualifier, String systemName) {
    this.dialect = dialect;
    this.qualifier = qualifier;
    this.systemName = systemName;
    for (State state : State.values()) {
      words.put(state.name().toLowerCase(Locale.ROOT), Integer.toString(state.code()));
    }
    words.put("returned", Places.RETURNED);
    words.putAll(PartialIndexes.PLAIN);
    words.put("data", "data");
    words.put("messages", dialect.hasBundles() ? "messages" : "1");
    words.put("dropSmallData", ", data = CASE WHEN size > 2000 OR messages > 1 THEN data END");
    words.putAll(dialect.words());
  }

  Templates of(String otherSystem) {
    return otherSystems.computeIfAbsent(
        otherSystem, name -> new Templates(dialect, qualifier, name));
  }

  Dialect dialect() {
    return dialect;
  }

  StoreHealth health() {
    return health;
  }

  /** The start of every table's name. */
  String prefix() {
    return systemName.toLowerCase(Locale.ROOT) + "_";
  }

  /** Tables are qualified, since an application may switch its connection's schema. */
  String expand(String template) {
    return expanded.computeIfAbsent(
        template,
        text ->
            rename(WORD.matcher(dialect.adapt(text)).replaceAll(this::word), qualifier + prefix()));
  }

  private String word(MatchResult word) {
    return Matcher.quoteReplacement(words.getOrDefault(word.group(1), word.group()));
  }

  static String rename(String text, String prefix) {
    return TABLE.matcher(text).replaceAll(Matcher.quoteReplacement(prefix));
  }
}
