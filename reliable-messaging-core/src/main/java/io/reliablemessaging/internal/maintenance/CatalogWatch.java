package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.store.DurableStore;

/**
 * Follows what other nodes and tests' cleaners do to the catalog, with one statement a look while
 * nothing changes. One thread at a time runs it.
 */
public final class CatalogWatch {

  private final DurableStore store;
  private final Catalog catalog;
  private final Restoration restoration;
  private long seenRevision = -1;
  private long restoreUntil;

  public CatalogWatch(DurableStore store, Catalog catalog, Restoration restoration) {
    this.store = store;
    this.catalog = catalog;
    this.restoration = restoration;
  }

  public void run() {
    long revision = store.check();
    long now = store.messages().now();
    if (revision != seenRevision) {
      catalog.refresh();
      // A cleaner may empty further tables after the one that has the revision.
      restoreUntil = now + 2 * Tuning.EMPTIED_MILLIS;
    }
    if (now <= restoreUntil) {
      restoration.run();
    }
    seenRevision = revision;
  }
}
