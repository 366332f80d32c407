package io.reliablemessaging.internal.catalog;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.policy.Ownership;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.Nodes;
import io.reliablemessaging.internal.store.OtherSystem;
import io.reliablemessaging.internal.store.Queues;
import io.reliablemessaging.internal.store.Sql;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Systems;
import java.sql.SQLException;
import org.apache.commons.logging.LogFactory;

/** Notices, at a system's first start, that the application has messages under another name. */
record FormerSystem(Database database, Ownership ownership) {

  void requireNone(ReliableMessagingSettings settings) {
    if (settings.getStore().isTemporary() || (ownership.isAnonymous() && !database.isExclusive())) {
      return;
    }
    for (String system : database.readPatiently(Systems::names)) {
      if (!system.equals(settings.getSystemName()) && isLeftBehind(system)) {
        throw new ConfigurationException(
            "rm.system-name is '%s', but this application has used the system '%s', which holds messages and has no running node."
                .formatted(settings.getSystemName(), system),
            "Keep the former name until they are consumed or purged. To leave them there, start"
                + " once with another rm.application-name.");
      }
    }
  }

  private boolean isLeftBehind(String system) {
    try {
      return database.readPatiently(sql -> isLeftBehind(OtherSystem.tables(sql, system)));
    } catch (StoreException e) {
      LogFactory.getLog(FormerSystem.class).debug("The system " + system + " is not ours", e);
      return false;
    }
  }

  /** Every application has a claim on the kind of its dead-letter queue. */
  private boolean isLeftBehind(Sql other) throws SQLException {
    return Queues.changedSince(other, 0).stream()
            .anyMatch(queue -> ownership.hasClaimIn(queue.settings()))
        && (database.isExclusive()
            || Nodes.all(other).stream().noneMatch(node -> node.leaseUntil() > database.now()))
        && !Heads.between(other, State.READY, State.CLAIMED).isEmpty();
  }
}
