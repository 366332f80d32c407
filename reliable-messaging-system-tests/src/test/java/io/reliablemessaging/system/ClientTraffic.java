package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Kind;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Counts how often each feature of the client has been put to the test so far. */
final class ClientTraffic {

  enum Feature {
    CANCELS,
    CANCELS_ROLLED_BACK,
    REPLACEMENTS,
    TICKS,
    FAN_OUTS,
    PARTS_CANCELLED,
    PARTS_REJECTED,
    TENANTS_AT_THEIR_LIMIT
  }

  private final Map<Feature, Integer> counts = new EnumMap<>(Feature.class);
  private final Set<Long> doomed = new HashSet<>();

  /** The batches whose cancel has found its message waiting. */
  private final Set<Long> cancelling = new HashSet<>();

  private final Map<String, Set<Long>> runningByTenant = new HashMap<>();
  private long lastTick;

  void add(Event event) {
    switch (event.lane()) {
      case CANCELLED -> cancel(event, Feature.CANCELS);
      case REPLACED -> countIf(event.kind() == Kind.WAS_WAITING, Feature.REPLACEMENTS);
      case TICK -> {
        countIf(event.kind() == Kind.FINISHED, Feature.TICKS);
        lastTick = event.kind() == Kind.FINISHED ? Math.max(lastTick, event.id()) : lastTick;
      }
      case FAN_OUT -> countIf(event.kind() == Kind.FINISHED, Feature.FAN_OUTS);
      case PART -> {
        cancel(event, Feature.PARTS_CANCELLED);
        countIf(event.kind() == Kind.DEAD_LETTER, Feature.PARTS_REJECTED);
      }
      case TENANTS -> tenant(event);
      default -> {}
    }
  }

  private void cancel(Event event, Feature committed) {
    if (event.kind() == Kind.SENDING_DOOMED) {
      doomed.add(event.id());
    } else if (event.kind() == Kind.WAS_WAITING) {
      countIf(doomed.contains(event.detail()), Feature.CANCELS_ROLLED_BACK);
      cancelling.add(event.detail());
    } else if (event.kind() == Kind.CONFIRMED) {
      countIf(cancelling.remove(event.id()), committed);
    }
  }

  private void tenant(Event event) {
    Set<Long> running =
        runningByTenant.computeIfAbsent(Lane.tenant(event.id()), any -> new HashSet<>());
    if (event.isDelivery()) {
      running.add(event.id());
      countIf(running.size() == Lane.TENANT_LIMIT, Feature.TENANTS_AT_THEIR_LIMIT);
    } else if (event.kind() == Kind.FINISHED) {
      running.remove(event.id());
    }
  }

  private void countIf(boolean happened, Feature feature) {
    if (happened) {
      counts.merge(feature, 1, Integer::sum);
    }
  }

  List<Feature> missing() {
    return Stream.of(Feature.values()).filter(feature -> !counts.containsKey(feature)).toList();
  }

  /** In epoch seconds. */
  long lastTick() {
    return lastTick;
  }

  @Override
  public String toString() {
    return counts.toString();
  }
}
