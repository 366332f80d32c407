package io.reliablemessaging.internal.catalog;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.policy.Ownership;
import io.reliablemessaging.internal.store.DurableStore;

/** Notices, at a system's first start, that the application has messages under another name. */
final class FormerSystem {

  private FormerSystem() {}

  static void requireNone(
      DurableStore store, Ownership ownership, ReliableMessagingSettings settings) {
    if (settings.getStore().isTemporary()
        || (ownership.isAnonymous() && !store.messages().isExclusive())) {
      return;
    }
    store
        .queues()
        .abandonedSystems()
        .forEach(
            (system, queues) -> {
              // Every application owns the kind of its dead-letter queue.
              if (queues.stream().anyMatch(queue -> ownership.hasClaimIn(queue.settings()))) {
                throw new ConfigurationException(
                    "rm.system-name is '%s', but this application has used the system '%s', which holds messages and has no running node."
                        .formatted(settings.getSystemName(), system),
                    "Keep the former name until they are consumed or purged. To leave them there, start"
                        + " once with another rm.application-name.");
              }
            });
  }
}
