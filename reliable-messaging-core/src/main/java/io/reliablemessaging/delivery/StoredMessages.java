package io.reliablemessaging.delivery;

import io.reliablemessaging.catalog.Catalog;
import io.reliablemessaging.catalog.QueueEntry;
import io.reliablemessaging.message.DeliveryFacts;
import io.reliablemessaging.message.MessageCodec;
import io.reliablemessaging.message.RmMessage;
import io.reliablemessaging.message.TrustedClasses;
import io.reliablemessaging.store.Row;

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
