package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.Keys.WideKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The ready rows that one claim went for.
 *
 * @param chosen in the order in which to hand them out
 * @param locked those of them that it has locked
 * @param full whether there may be more
 */
record Picked(List<Row> chosen, List<Row> locked, boolean full) {

  /** Whether a row is missing that no cancel can have locked, and so nobody has for long. */
  boolean missesBriefly() {
    if (locked.size() == chosen.size()) {
      return false;
    }
    Set<Long> own = KeyChanges.ids(locked);
    return chosen.stream().anyMatch(row -> !row.hasKey() && !own.contains(row.id()));
  }

  /**
   * The rows that may be handed out. A row that the claim cannot have may stay where it is, as when
   * a cancel rolls back, so nothing may overtake it that has to follow it.
   *
   * @param free the locked rows that nothing else holds up
   * @param removed rows that are gone for certain
   */
  @SuppressWarnings("ReferenceEquality")
  List<Row> inOrder(List<Row> free, List<Row> removed, boolean serial) {
    if (free == chosen) {
      return free;
    }
    Map<Long, Row> byId = new HashMap<>();
    free.forEach(row -> byId.put(row.id(), row));
    Set<Long> gone = KeyChanges.ids(removed);
    Set<Long> groups = new HashSet<>();
    Set<WideKey> dedupKeys = new HashSet<>();
    Set<Long> tenants = new HashSet<>();
    List<Row> usable = new ArrayList<>(free.size());
    for (Row row : chosen) {
      Row own = byId.get(row.id());
      long tenant = Places.tenant(row.key().place());
      if (gone.contains(row.id())) {
        continue;
      }
      if (own != null
          && !groups.contains(row.groupKey())
          && !dedupKeys.contains(row.dedupKey())
          && !tenants.contains(tenant)) {
        usable.add(own);
        continue;
      }
      if (serial) {
        break;
      }
      if (row.groupKey() != 0) {
        groups.add(row.groupKey());
      }
      if (row.dedupKey() != null) {
        dedupKeys.add(row.dedupKey());
      }
      if (row.key().messages() > 1 || row.bundle() != null) {
        // The bundle may be being split, which leaves most of its messages ready.
        tenants.add(tenant);
      }
    }
    return usable;
  }
}
