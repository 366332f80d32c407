package io.reliablemessaging.internal.store.sqlite;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.Inspection.Position;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.jdbc.JdbcStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Opens the embedded store, or says why it cannot be opened and what to do. */
public final class EmbeddedStore {

  private EmbeddedStore() {}

  public static DurableStore open(ReliableMessagingSettings settings, Clock clock) {
    ReliableMessagingSettings.Store store = settings.getStore();
    var directory = new EmbeddedDirectory(store.getDirectory(), store.isTemporary());
    Path file = directory.files.database();
    try {
      NativeLibrary.load(directory.files.unpackedLibrary());
    } catch (ConfigurationException e) {
      directory.unlock();
      throw e;
    }
    var guard = new EmbeddedGuard(directory.files, store.isTemporary());
    try {
      String system = settings.getSystemName();
      var database =
          new EmbeddedDatabase(directory, guard, system, store.getStatementTimeout(), clock);
      return new JdbcStore(database, file.toString(), store, null);
    } catch (SQLException e) {
      directory.unlock();
      throw new ConfigurationException(
          "The embedded store " + file + " cannot be opened: " + e.getMessage(),
          "Check that rm.store.directory is writable, has room, and holds a store of this product.",
          e);
    }
  }

  /** Messages in an embedded store would be stranded if a database quietly took its place. */
  public static void requireEmpty(ReliableMessagingSettings settings, Clock clock) {
    var files = new EmbeddedFiles(settings.getStore().getDirectory());
    if (!Files.exists(files.database()) || files.isMarkedEmpty(settings.getSystemName())) {
      return;
    }
    boolean empty;
    try (DurableStore embedded = open(settings, clock)) {
      empty =
          embedded.messages().heads(State.AWAITING, State.CLAIMED).stream()
              .allMatch(
                  head ->
                      head.state() == State.SCHEDULED
                          && hasOnlyDeclaredSchedules(embedded, head.queueId()));
    } catch (ConfigurationException e) {
      throw new ConfigurationException(
          "The application has a DataSource, and also an embedded store that may still hold messages. "
              + e.getProblem(),
          e.getCure() + " Or set rm.store.type=datasource to leave that store unread.",
          e);
    }
    if (!empty) {
      throw new ConfigurationException(
          "The application has a DataSource, but the embedded store %s still holds messages or schedules that would never be delivered."
              .formatted(files.database().toAbsolutePath()),
          "Set rm.store.type=embedded until they are consumed or purged, or rm.store.type=datasource to leave them behind.");
    }
  }

  /** Whether a queue's schedules all come from settings, and so are made anew in any store. */
  private static boolean hasOnlyDeclaredSchedules(DurableStore store, long id) {
    QueueDefinition queue = store.queues().find(id);
    Set<Keys.WideKey> declared =
        QueuePolicies.declaredSchedules(queue == null ? Map.of() : queue.settings()).stream()
            .map(name -> Keys.wide(id, name))
            .collect(Collectors.toSet());
    int enough = declared.size() + Tuning.CHUNK;
    return store
        .messages()
        .inspection()
        .page(id, State.SCHEDULED, Position.FIRST, enough, 0)
        .stream()
        .allMatch(one -> declared.contains(one.labels().key()));
  }
}
