package io.reliablemessaging.internal.store;

import java.util.HashMap;
import java.util.Map;

/**
 * The words with which statements reach the indexes that cover only some messages. A database that
 * has no partial indexes uses generated columns, which are NULL for all other messages.
 */
final class PartialIndexes {

  static final Map<String, String> PLAIN =
      Map.of(
          "expiry", "expires_at",
          "notClaimed", "state < " + State.CLAIMED.code(),
          "dedupQueue", "queue_id",
          "correlation", "correlation_key",
          "correlationPlace", "place",
          "isReady", "state = " + State.READY.code());

  private static final Map<String, String> GENERATED =
      Map.of(
          "expiry", "only_expiry",
          "notClaimed", "TRUE",
          "dedupQueue", "only_dedup_queue",
          "correlation", "only_correlation",
          "correlationPlace", "only_place",
          "isReady", "TRUE");

  private PartialIndexes() {}

  /** A dialect's words, with those for the generated columns added. */
  static Map<String, String> generated(Map<String, String> words) {
    Map<String, String> all = new HashMap<>(words);
    all.putAll(GENERATED);
    return all;
  }
}
