package io.reliablemessaging.internal.admin;

import io.reliablemessaging.Tenants;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.Times;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Counts a queue's messages by tenant. Only a message has its tenant's name. */
final class TenantBacklogs {

  static final int MOST = 100;

  private final Engine engine;
  private final QueueEntry queue;
  private final MessageStore store;
  private final Map<Long, Tally> tallies = new HashMap<>();

  private static final class Tally {
    final List<Inspection.Position> starts = new ArrayList<>();
    long pending;
    long inFlight;
  }

  private TenantBacklogs(Engine engine, QueueEntry queue) {
    this.engine = engine;
    this.queue = queue;
    this.store = engine.lane(queue).store();
  }

  static Tenants of(Engine engine, QueueEntry queue) {
    return new TenantBacklogs(engine, queue).count();
  }

  private Tenants count() {
    for (Counts.Share share : store.count(all -> all.readyByTenant(queue.id()))) {
      tally(share.tenant()).pending += share.messages();
      tally(share.tenant()).starts.add(share.from());
    }
    store
        .count(all -> all.inFlightByTenant(queue.id()))
        .forEach((tenant, held) -> tally(tenant).inFlight = held);
    if (tallies.keySet().stream().allMatch(tenant -> tenant == 0)) {
      return new Tenants(List.of(), 0);
    }
    List<Long> largest =
        tallies.keySet().stream()
            .sorted(
                Comparator.comparingLong(
                        (Long tenant) -> -tally(tenant).pending - tally(tenant).inFlight)
                    .thenComparing(tenant -> tenant))
            .limit(MOST)
            .toList();
    Map<Long, String> names = new HashMap<>();
    Map<Long, Long> oldest = new HashMap<>();
    for (long tenant : largest) {
      for (Inspection.Position start : tally(tenant).starts) {
        for (StoredMessage first :
            store.inspection().page(queue.id(), State.READY, start, 1, Scan.INLINE_BYTES)) {
          noteName(names, State.READY, first);
          oldest.merge(first.labels().tenant(), first.sentAt(), Math::min);
        }
      }
    }
    Predicate<Long> named = tenant -> tenant == 0 || names.containsKey(tenant);
    var claimed = new Scan(List.of(range(State.CLAIMED)), true);
    for (Scan.Page page;
        !largest.stream().allMatch(named) && (page = claimed.next(Scan.PAGE)) != null; ) {
      page.messages().forEach(one -> noteName(names, State.CLAIMED, one));
    }
    // A tenant with no name has had its last message acknowledged since the count.
    return new Tenants(
        largest.stream()
            .filter(named)
            .map(
                tenant ->
                    new Tenants.Backlog(
                        names.get(tenant),
                        tally(tenant).pending,
                        tally(tenant).inFlight,
                        Census.secondsSince(oldest.getOrDefault(tenant, Times.NEVER), store.now())))
            .toList(),
        tallies.size());
  }

  private Tally tally(long tenant) {
    return tallies.computeIfAbsent(tenant, any -> new Tally());
  }

  private Scan.Range range(State state) {
    return new Scan.Range(queue, store.inspection(), state);
  }

  private void noteName(Map<Long, String> names, State state, StoredMessage stored) {
    if (stored.labels().tenant() != 0) {
      names.computeIfAbsent(
          stored.labels().tenant(),
          tenant -> {
            RmMessage message = engine.messages().read(range(state), stored);
            return message == null ? null : message.getStringProperty(PropertyRules.TENANT);
          });
    }
  }
}
