package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.message.DeliveryFacts;
import io.reliablemessaging.internal.message.MessageCodec;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.store.Row;

/** Turns stored rows into messages, with the properties that the provider sets. */
public record StoredMessages(Catalog catalog, TrustedClasses trusted) {

  public RmMessage read(Row row, byte[] data) {
    return read(row, data, row.deliveries());
  }

  RmMessage read(Row row, byte[] data, int deliveries) {
    QueueEntry origin = row.originQueueId() == 0 ? null : catalog.known(row.originQueueId());
    boolean dead = row.deadReason() != null;
    return MessageCodec.decode(
        data,
        new DeliveryFacts(
            deliveries + 1,
            row.expiresAt(),
            origin == null ? null : origin.name(),
            row.deadReason(),
            dead ? row.lastError() : null),
        trusted);
  }
}
