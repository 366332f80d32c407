package io.reliablemessaging.internal.topics;

/** The four kinds of subscription (specification, section 8.3). */
public enum SubscriptionType {
  PLAIN,
  SHARED,
  DURABLE,
  SHARED_DURABLE;

  boolean isShared() {
    return this == SHARED || this == SHARED_DURABLE;
  }

  boolean isDurable() {
    return this == DURABLE || this == SHARED_DURABLE;
  }
}
