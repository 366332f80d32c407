package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.Keys;

/**
 * What a row's place is. A delayed or retrying row has the time when it is due, a parked one its
 * group's key, a claimed one its owner's id, and a delivered one the time of its acknowledgement. A
 * schedule has its next tick, and a row that awaits parts the id of its fan-out.
 *
 * <p>Ready rows are claimed from the lowest place up. Each priority has these ranks of places:
 *
 * <ol>
 *   <li>one place for messages that were given back or recovered, which keep the order of their
 *       ids;
 *   <li>a place for each {@linkplain Gates#nextTurn turn}, for messages that became ready in it;
 *   <li>three places for each tenant: for its messages that were given back, that became due, and
 *       that are fresh. {@link Rotation} takes the tenants by turns;
 *   <li>one place for fresh messages.
 * </ol>
 *
 * New rows always come at the end of the turns and of a fresh place, so a reader can pass what it
 * has read.
 */
public final class Places {

  /** The distance between two priorities. The statements and the migrations repeat it. */
  private static final long SPAN = 1L << 57;

  /** Where the tenants' places begin within a priority. Turns stay below it. */
  private static final long TENANTS = SPAN / 2;

  /** The distance between two tenants. */
  public static final long PER_TENANT = 4;

  static final long LAST_TENANT = (1L << Keys.TENANT_BITS) - 1;

  // A tenant's places, counted from its first.
  static final int GIVEN_BACK = 0;
  static final int DUE = 1;
  private static final int FRESH = 2;

  /** The current message of a serial queue returns here, ahead of every priority. */
  public static final long RESUMED = fresh(10);

  /** No such row. */
  public static final long NONE = Long.MAX_VALUE;

  static final int DEFAULT_PRIORITY = 4;

  static final int TOP_PRIORITY = 9;

  static final long LAST = fresh(0);

  private Places() {}

  /**
   * The default priority has the place that it had in format 1, whose backlogs need no rewriting.
   */
  public static long fresh(int priority) {
    return 12 + (DEFAULT_PRIORITY - priority) * SPAN;
  }

  /** For a tenant of 0, which is none, this is {@link #fresh(int)}. */
  static long fresh(int priority, long tenant) {
    return tenant == 0 ? fresh(priority) : ofTenant(priority, tenant) + FRESH;
  }

  /** A tenant's first place. That of tenant 0 holds nothing, and is below all others. */
  public static long ofTenant(int priority, long tenant) {
    return fresh(priority) - SPAN + TENANTS + PER_TENANT * tenant;
  }

  /** The tenant that a ready row's place belongs to, or 0. */
  static long tenant(long place) {
    return isTenants(place) ? (offset(place) - TENANTS) / PER_TENANT : 0;
  }

  /** So many ready messages, from a place on. */
  public static Counts.Share share(long place, long messages) {
    return new Counts.Share(tenant(place), messages, new Inspection.Position(place, 0));
  }

  /** Whether a ready row's place is a tenant's. */
  static boolean isTenants(long place) {
    return isTenantsOffset(offset(place));
  }

  /** The same, for the distance of a place from the fresh one of the next higher priority. */
  public static boolean isTenantsOffset(long offset) {
    return offset >= TENANTS;
  }

  static boolean isTenantsFresh(long place) {
    return isTenants(place) && offset(place) % PER_TENANT == FRESH;
  }

  /** Whether a row at this place has waited for a time or for its group, or has been redriven. */
  static boolean isDue(long place) {
    return hasTurn(place) || (isTenants(place) && offset(place) % PER_TENANT == DUE);
  }

  /** Turn 0 is for messages that are given back. */
  public static long returned(int priority, long turn) {
    return returnedBefore(fresh(priority), turn);
  }

  /** The place of a turn in the priority that has this place for its fresh messages. */
  static long returnedBefore(long fresh, long turn) {
    return fresh - SPAN + 1 + turn;
  }

  static boolean isFresh(long place) {
    return place != RESUMED && offset(place) == 0;
  }

  static boolean hasTurn(long place) {
    return offset(place) > 1 && !isTenants(place);
  }

  /** The first place of the rank that a ready row's place is in. */
  static long rank(long place) {
    return hasTurn(place) ? place - offset(place) + 2 : place;
  }

  private static long offset(long place) {
    return (place - RESUMED) & (SPAN - 1);
  }
}
