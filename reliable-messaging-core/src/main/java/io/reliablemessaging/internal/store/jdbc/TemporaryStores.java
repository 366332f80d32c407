package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.NodeStore.Node;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Names the tables of temporary stores, and drops them. A name holds the second in which it was
 * made and the id of its process, so that a later run can tell which stores a killed JVM has left.
 */
final class TemporaryStores {

  private static final Log log = LogFactory.getLog(TemporaryStores.class);

  private static final String PREFIX = "rmtest";

  /** The names that 0.1.0 made are shorter, and only random. */
  private static final Pattern TABLE =
      Pattern.compile("(" + PREFIX + "[0-9a-f]{16}(?:[0-9a-f]{8})?)_\\w+");

  private static final Pattern NAME =
      Pattern.compile(PREFIX + "([0-9a-f]{8})([0-9a-f]{8})[0-9a-f]{8}");

  /** A store with no node may still be starting. */
  private static final Duration LONGEST_START = Duration.ofHours(1);

  /** A process's start is only known roughly. */
  private static final long START_SLACK_SECONDS = 2;

  private TemporaryStores() {}

  static String newName() {
    return "%s%08x%08x%08x"
        .formatted(
            PREFIX,
            Instant.now().getEpochSecond(),
            (int) ProcessHandle.current().pid(),
            new SecureRandom().nextInt());
  }

  /** Never fails the caller: the function that stands in so far may be another user's. */
  static void standIn(Database database, String systemName) {
    String prefix = database.statements.of(systemName).prefix();
    try {
      database.run(
          Mode.SLOW_TRANSACTION,
          sql -> {
            sql.dialect().standIn(sql, prefix);
            return prefix;
          });
    } catch (StoreException e) {
      log.warn(prefix + "send does not lead to this temporary store: " + e.getMessage());
    }
  }

  static void drop(Database database, Statements system) {
    database.run(
        Mode.SLOW_TRANSACTION,
        sql -> {
          sql.dialect().dropFunctions(new Sql(sql.link(), system));
          return Schema.tables(system).stream()
              .map(table -> sql.command("DROP TABLE IF EXISTS " + table))
              .toList();
        });
  }

  /** Never fails the caller: the tables may be another user's, or another run may be at it too. */
  static void dropAbandoned(Database database) {
    List<String> tables = database.run(Mode.SLOW_READ, sql -> Schema.find(sql, PREFIX + "%"));
    List<String> systems =
        tables.stream()
            .map(TABLE::matcher)
            .filter(Matcher::matches)
            .map(table -> table.group(1))
            .distinct()
            .toList();
    for (String system : systems) {
      try {
        if (isAbandoned(database, system, tables.contains(system + "_node"))) {
          drop(database, database.statements.of(system));
          log.info("Dropped the tables " + system + "_*, which a killed test run had left");
        }
      } catch (StoreException e) {
        log.debug("The tables " + system + "_* stay", e);
      }
    }
  }

  private static boolean isAbandoned(Database database, String system, boolean hasNodeTable) {
    Matcher name = NAME.matcher(system);
    Instant made = name.matches() ? Instant.ofEpochSecond(Long.parseLong(name.group(1), 16)) : null;
    if (made != null && isRunning(Long.parseLong(name.group(2), 16), made)) {
      return false;
    }
    List<Node> nodes =
        hasNodeTable
            ? database.read(sql -> sql.inSystem(system).list("nodes", JdbcNodes::read))
            : List.of();
    OptionalLong lease = nodes.stream().mapToLong(Node::leaseUntil).max();
    return lease.isPresent()
        ? lease.getAsLong() < database.now()
        : made != null && made.plus(LONGEST_START).toEpochMilli() < database.now();
  }

  /**
   * A JVM that stands at a breakpoint has no lease. A younger process has only inherited its id.
   */
  private static boolean isRunning(long pid, Instant made) {
    return ProcessHandle.of(pid)
        .flatMap(process -> process.info().startInstant())
        .filter(start -> start.isBefore(made.plusSeconds(START_SLACK_SECONDS)))
        .isPresent();
  }
}
