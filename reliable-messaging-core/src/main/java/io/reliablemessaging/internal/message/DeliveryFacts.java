package io.reliablemessaging.internal.message;

import org.jspecify.annotations.Nullable;

/**
 * What the store knows about a message beside its bytes, which never change after the send.
 *
 * @param deliveryCount 1 for the first delivery
 * @param expiresAt epoch milliseconds, or 0 for never
 */
public record DeliveryFacts(
    int deliveryCount,
    long expiresAt,
    @Nullable String originalQueue,
    @Nullable String deadReason,
    @Nullable String lastError,
    int failedParts) {

  public static final DeliveryFacts NONE = new DeliveryFacts(1, 0, null, null, null, 0);
}
