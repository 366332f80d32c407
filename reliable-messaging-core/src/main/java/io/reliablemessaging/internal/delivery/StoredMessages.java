package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.message.DeliveryFacts;
import io.reliablemessaging.internal.message.MessageCodec;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.StoredMessage;
import org.jspecify.annotations.Nullable;

/** Decodes stored messages, with the properties that the provider sets. */
public record StoredMessages(Catalog catalog, TrustedClasses trusted, @Nullable String shard) {

  public RmMessage read(StoredMessage message, byte[] data) {
    if (data.length > 0 && data[0] == StoredMessage.DAMAGED) {
      throw new UnreadableMessageException("its stored bytes do not match their checksum");
    }
    History history = message.history();
    QueueEntry origin =
        history.originQueueId() == 0 ? null : catalog.known(history.originQueueId());
    DeadReason reason = history.deadReason();
    var facts =
        new DeliveryFacts(
            history.deliveries() + 1,
            message.expiresAt(),
            origin == null ? null : origin.name(),
            reason == null ? null : reason.word(),
            reason == null ? null : history.lastError(),
            history.failedParts());
    return decode(data, facts);
  }

  public RmMessage decode(byte[] data, DeliveryFacts facts) {
    RmMessage decoded = MessageCodec.decode(data, facts, trusted);
    if (shard != null) {
      decoded.markShard(shard);
    }
    return decoded;
  }

  /** A message of a scan. Null when it has moved on, was not retained, or cannot be decoded. */
  public @Nullable RmMessage read(Scan.Range range, StoredMessage message) {
    byte[] data = message.size() > Scan.INLINE_BYTES ? range.store().data(message) : message.data();
    try {
      return data == null ? null : read(message, data);
    } catch (UnreadableMessageException e) {
      return null;
    }
  }

  Claimer.Matcher matcher(Selector selector) {
    return new Claimer.Matcher() {
      @Override
      public long correlationKey() {
        String id = selector.correlationId();
        return id == null ? 0 : Keys.of(id);
      }

      @Override
      public boolean matches(StoredMessage message, byte[] data) {
        try {
          return selector.matches(read(message, data));
        } catch (UnreadableMessageException e) {
          // Claiming it is what gets it dead-lettered.
          return true;
        }
      }
    };
  }
}
