package io.reliablemessaging.internal.store.jdbc;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.jdbc.core.namedparam.EmptySqlParameterSource;
import org.springframework.jdbc.core.namedparam.NamedParameterUtils;
import org.springframework.jdbc.core.namedparam.ParsedSql;
import org.springframework.jdbc.core.namedparam.SqlParameterSource;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** The named statements of one database, with the table names of one system. Thread-safe. */
public final class Statements {

  private static final String HEADING = "-- name: ";
  private static final String SKIP_LOCKED = " SKIP LOCKED";

  /** By their text, which is the same for all stores, so that hundreds of shards share them. */
  private static final Map<String, ParsedSql> PARSED = new ConcurrentHashMap<>();

  /**
   * One statement.
   *
   * @param text with a question mark for each parameter
   * @param arguments their names, in the order of the heading
   * @param slots for each question mark, the index of its argument
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Named(ParsedSql parsed, String text, List<String> arguments, int[] slots) {}

  /** What the last search for this system's heads found. */
  final HeadProbes heads = new HeadProbes();

  /**
   * False until no node of format 1 is left. Such a node can still sweep, and would leave behind
   * what is in {@code rm_message_data}. It is never true for another system's tables.
   */
  volatile boolean keepsDataApart;

  private final Dialect dialect;

  private final String prefix;
  private final Map<String, Named> byName = new HashMap<>();
  private final Map<String, Statements> otherSystems = new ConcurrentHashMap<>();

  public Statements(Dialect dialect, String systemName) {
    this.dialect = dialect;

    this.prefix = systemName.toLowerCase(Locale.ROOT) + "_";
    for (Class<?> owner : List.of(Statements.class, dialect.getClass())) {
      Stream.of(
              StringUtils.delimitedListToStringArray(
                  read(new ClassPathResource("statements.sql", owner)), HEADING))
          .skip(1)
          .forEach(this::add);
    }
  }

  static String read(Resource resource) {
    try {
      return resource.getContentAsString(StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void add(String entry) {
    List<String> heading =
        List.of(StringUtils.tokenizeToStringArray(entry.substring(0, entry.indexOf('\n')), "(), "));
    String text =
        entry
            .lines()
            .skip(1)
            .filter(line -> !line.startsWith("--"))
            .collect(Collectors.joining("\n"));
    List<String> arguments = heading.subList(1, heading.size());
    add(heading.get(0), arguments, text);
    if (text.contains(SKIP_LOCKED)) {
      add(heading.get(0) + ".waiting", arguments, text.replace(SKIP_LOCKED, ""));
    }
  }

  private void add(String name, List<String> arguments, String text) {
    // Parsed before the tables are named, since a schema's name may look like a parameter.
    ParsedSql parsed =
        PARSED.computeIfAbsent(
            text.substring(0, text.lastIndexOf(';')), NamedParameterUtils::parseSqlStatement);
    int[] slots =
        NamedParameterUtils.buildSqlParameterList(parsed, EmptySqlParameterSource.INSTANCE).stream()
            .mapToInt(parameter -> arguments.indexOf(parameter.getName()))
            .toArray();
    Assert.state(Arrays.stream(slots).allMatch(slot -> slot >= 0), name + " lacks an argument");
    byName.put(name, new Named(parsed, text(parsed, null), arguments, slots));
  }

  /** A list among the values gets a question mark for each element. */
  String text(ParsedSql parsed, @Nullable SqlParameterSource values) {
    return NamedParameterUtils.substituteNamedParameters(parsed, values).replace("rm_", table(""));
  }

  Named get(String name) {
    return Objects.requireNonNull(byName.get(name), name);
  }

  boolean has(String name) {
    return byName.containsKey(name);
  }

  Statements of(String otherSystem) {
    return otherSystems.computeIfAbsent(otherSystem, name -> new Statements(dialect, name));
  }

  public Dialect dialect() {
    return dialect;
  }

  /** The start of every table's name. */
  public String prefix() {
    return prefix;
  }

  /** The name under which the system's nodes listen for wake-ups. */
  public String channel() {
    return prefix + "wake";
  }

  /** The qualified name of a table, given without its prefix. */
  public String table(String name) {
    return dialect.qualifier + prefix + name;
  }
}
