package io.reliablemessaging.internal.store.sqlite;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.jdbc.JdbcStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;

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
      empty = embedded.messages().heads(State.READY, State.CLAIMED).isEmpty();
    } catch (ConfigurationException e) {
      throw new ConfigurationException(
          "The application has a DataSource, and also an embedded store that may still hold messages. "
              + e.getProblem(),
          e.getCure() + " Or set rm.store.type=datasource to leave that store unread.",
          e);
    }
    if (!empty) {
      throw new ConfigurationException(
          "The application has a DataSource, but the embedded store %s still holds messages that would never be delivered."
              .formatted(files.database().toAbsolutePath()),
          "Set rm.store.type=embedded until they are consumed, or rm.store.type=datasource to leave them behind.");
    }
  }
}
