package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.maintenance.CatalogWatch;
import io.reliablemessaging.internal.maintenance.QueueTidying;
import io.reliablemessaging.internal.maintenance.Restoration;
import io.reliablemessaging.internal.store.DurableStore;
import java.time.Duration;

/** The upkeep that only the durable store needs. What every store needs is in {@link Lane}. */
final class StoreDuties {

  private StoreDuties() {}

  static void start(
      Workers duties, DurableStore store, Catalog catalog, Restoration restoration, Duration beat) {
    duties.repeat("Tidying queues", beat, new QueueTidying(store, catalog)::run);
    duties.repeat(
        "Forgetting streams", Tuning.LEFTOVERS_INTERVAL, store.transfers()::forgetConfirmed);
    duties.repeat(
        "Forgetting failed parts",
        Tuning.LEFTOVERS_INTERVAL,
        store.messages().upkeep()::forgetFailedParts);
    duties.repeat("Ending pauses", Tuning.CATALOG_INTERVAL, catalog::endPauses);
    if (store.messages().isExclusive()) {
      duties.repeat("Checking the store", Tuning.FILE_CHECK_INTERVAL, store::check);
      // No heartbeat reads the time here, and the monotonic clock stands still while a host sleeps.
      duties.repeat("Reading the time", Tuning.TIDY_INTERVAL, store.nodes()::readTime);
    } else {
      var watch = new CatalogWatch(store, catalog, restoration);
      duties.repeat("Checking the store", Tuning.CATALOG_INTERVAL, watch::run);
    }
  }
}
