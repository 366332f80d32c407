package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.internal.message.RmMessage;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A message on its way to a broker, and the broker's answer, which any thread may give. */
public final class Publication {

  private final RmMessage message;
  private final long lifeMillis;
  private volatile boolean confirmed;
  private volatile @Nullable String refusal;

  public Publication(RmMessage message, long lifeMillis) {
    this.message = message;
    this.lifeMillis = lifeMillis;
  }

  public RmMessage message() {
    return message;
  }

  /** The same for every copy of the message. */
  public String id() {
    return Objects.requireNonNull(message.getJMSMessageID());
  }

  /** What is left of its time to live, or 0 if it never expires. */
  public long lifeMillis() {
    return lifeMillis;
  }

  public @Nullable String group() {
    return text(PropertyRules.GROUP_ID);
  }

  /** The group, or else the key. */
  public @Nullable String routingKey() {
    String group = group();
    return group != null ? group : text(PropertyRules.KEY);
  }

  public @Nullable String text(String property) {
    return Objects.toString(message.getObjectProperty(property), null);
  }

  /** The sender's properties that have a value. */
  public Map<String, Object> properties() {
    Map<String, Object> properties = new LinkedHashMap<>();
    for (String name : Collections.list(message.getPropertyNames())) {
      Object value = message.getObjectProperty(name);
      if (value != null && !name.equals(PropertyRules.DELIVERY_COUNT)) {
        properties.put(name, value);
      }
    }
    return properties;
  }

  /** The broker has stored it durably, unless it has refused it before. */
  public void confirm() {
    confirmed = true;
  }

  /** It can never be published, and becomes a dead letter. */
  public void refuse(String reason) {
    refusal = reason;
  }

  public boolean isAnswered() {
    return confirmed || refusal != null;
  }

  @Nullable String refusal() {
    return refusal;
  }
}
