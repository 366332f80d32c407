package io.reliablemessaging.internal.message;

import jakarta.jms.BytesMessage;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of every message but one in the {@link PlainForm}. {@code docs/architecture.md}
 * gives the layout.
 */
public final class MessageCodec {
  private static final byte VERSION = 1;

  private static final byte NO_BODY = 0;
  private static final byte TEXT = 1;
  private static final byte BYTES = 2;
  private static final byte MAP = 3;
  private static final byte STREAM = 4;
  private static final byte OBJECT = 5;

  private static final byte NO_DESTINATION = 0;
  private static final byte QUEUE = 1;
  private static final byte TOPIC = 2;

  private MessageCodec() {}

  /** Encodes a message whose destinations are ours, as they are after {@link Outgoing#stamp}. */
  static byte[] encode(RmMessage message) throws MessageFormatException {
    return Encoder.encode(message, out -> write(message, out));
  }

  /**
   * Returns a read-only message. It shares {@code data}, which must not change afterwards.
   *
   * @throws UnreadableMessageException if any part of the data, the body included, is malformed
   */
  public static RmMessage decode(byte[] data, DeliveryFacts facts, TrustedClasses trusted) {
    Decoder in = new Decoder(PlainForm.toBinary(data));
    byte version = in.readByte();
    if (version != VERSION) {
      throw new UnreadableMessageException(
          "its encoding is version " + version + ", and this release reads version " + VERSION);
    }
    RmMessage message = create(in.readByte(), trusted);
    readHeaders(in, message);
    readProperties(in, message);
    message.adoptBody(in);
    if (in.hasMore()) {
      throw new UnreadableMessageException("bytes follow the body");
    }
    apply(facts, message);
    message.markReceived();
    return message;
  }

  /** The JMSMessageID, without decoding the rest. Null if the data cannot be read. */
  public static @Nullable String messageId(byte[] data) {
    try {
      return atMessageId(data).readString();
    } catch (UnreadableMessageException e) {
      return null;
    }
  }

  /** Whether the message was sent to a topic. False if the data cannot be read. */
  public static boolean isPublication(byte[] data) {
    try {
      Decoder in = atMessageId(data);
      // The message id, the correlation id and the type.
      for (int header = 0; header < 3; header++) {
        in.skipValue();
      }
      return in.readByte() == TOPIC;
    } catch (UnreadableMessageException e) {
      return false;
    }
  }

  /** Passes the four bytes and the three times that {@link #write} starts with. */
  private static Decoder atMessageId(byte[] data) {
    Decoder in = new Decoder(PlainForm.toBinary(data));
    for (int i = 0; i < 4 + 3 * Long.BYTES; i++) {
      in.readByte();
    }
    return in;
  }

  private static void write(RmMessage message, Encoder out) {
    out.writeByte(VERSION);
    out.writeByte(bodyType(message));
    out.writeByte(message.getJMSDeliveryMode());
    out.writeByte(message.getJMSPriority());
    out.writeLong(message.getJMSTimestamp());
    out.writeLong(message.getJMSDeliveryTime());
    out.writeLong(message.getJMSExpiration());
    out.writeValue(message.getJMSMessageID());
    out.writeValue(message.getJMSCorrelationID());
    out.writeValue(message.getJMSType());
    writeDestination((RmDestination) message.getJMSDestination(), out);
    writeDestination((RmDestination) message.getJMSReplyTo(), out);
    message
        .properties()
        .forEach(
            (name, value) -> {
              if (message.sendsProperty(name)) {
                out.writeValue(name);
                out.writeValue(value);
              }
            });
    out.writeValue(null);
    message.writeBody(out);
  }

  private static void readHeaders(Decoder in, RmMessage message) {
    message.setJMSDeliveryMode(in.readByte());
    message.setJMSPriority(in.readByte());
    message.setJMSTimestamp(in.readLong());
    message.setJMSDeliveryTime(in.readLong());
    message.setJMSExpiration(in.readLong());
    message.setJMSMessageID(in.readString());
    message.setJMSCorrelationID(in.readString());
    message.setJMSType(in.readString());
    message.setJMSDestination(readDestination(in));
    message.setJMSReplyTo(readDestination(in));
  }

  private static void readProperties(Decoder in, RmMessage message) {
    for (String name = in.readString(); name != null; name = in.readString()) {
      Object value = in.readValue();
      if (value != null && !PropertyRules.isValue(value)) {
        throw new UnreadableMessageException(
            "a property holds a " + value.getClass().getSimpleName());
      }
      // A transfer brings bytes from another system, which must not forge our own properties.
      if (PropertyRules.isStored(name)) {
        message.properties().put(name, value);
      }
    }
  }

  private static void apply(DeliveryFacts facts, RmMessage message) {
    // The store adds an expiry for a queue's time-to-live, and removes it from a dead letter.
    if (facts.expiresAt() == 0 || message.getJMSExpiration() == 0) {
      message.setJMSExpiration(facts.expiresAt());
    }
    message.setJMSRedelivered(facts.deliveryCount() > 1);
    message.properties().put(PropertyRules.DELIVERY_COUNT, facts.deliveryCount());
    putIfKnown(message, PropertyRules.ORIGINAL_QUEUE, facts.originalQueue());
    putIfKnown(message, PropertyRules.DEAD_REASON, facts.deadReason());
    putIfKnown(message, PropertyRules.LAST_ERROR, facts.lastError());
    if (facts.failedParts() > 0) {
      message.properties().put(PropertyRules.FAILED_PARTS, facts.failedParts());
    }
  }

  private static void putIfKnown(RmMessage message, String name, @Nullable String value) {
    if (value != null) {
      message.properties().put(name, value);
    }
  }

  private static void writeDestination(@Nullable RmDestination destination, Encoder out) {
    if (destination == null) {
      out.writeByte(NO_DESTINATION);
    } else {
      out.writeByte(destination.isTopic() ? TOPIC : QUEUE);
      out.writeValue(destination.name());
    }
  }

  private static @Nullable RmDestination readDestination(Decoder in) {
    byte kind = in.readByte();
    return switch (kind) {
      case NO_DESTINATION -> null;
      case QUEUE, TOPIC -> RmDestination.of(in.readName(), kind == TOPIC);
      default -> throw new UnreadableMessageException("unknown destination type " + kind);
    };
  }

  /** Goes by the standard interfaces, so that it serves for another provider's message too. */
  static byte bodyType(Message message) {
    if (message instanceof TextMessage) {
      return TEXT;
    } else if (message instanceof ObjectMessage) {
      return OBJECT;
    } else if (message instanceof BytesMessage) {
      return BYTES;
    } else if (message instanceof MapMessage) {
      return MAP;
    }
    return message instanceof StreamMessage ? STREAM : NO_BODY;
  }

  static RmMessage create(byte bodyType, TrustedClasses trusted) {
    return switch (bodyType) {
      case NO_BODY -> new RmMessage();
      case TEXT -> new RmTextMessage();
      case BYTES -> new RmBytesMessage();
      case MAP -> new RmMapMessage();
      case STREAM -> new RmStreamMessage();
      case OBJECT -> new RmObjectMessage(trusted);
      default -> throw new UnreadableMessageException("unknown body type " + bodyType);
    };
  }
}
