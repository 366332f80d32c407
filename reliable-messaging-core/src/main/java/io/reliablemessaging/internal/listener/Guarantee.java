package io.reliablemessaging.internal.listener;

import org.jspecify.annotations.Nullable;

/**
 * What a listener is promised.
 *
 * @param reason why it is not promised exactly once
 * @param surprising whether the listener's author probably expects more
 */
record Guarantee(String name, @Nullable String reason, boolean surprising) {

  static final Guarantee EXACTLY_ONCE = new Guarantee("exactly-once", null, false);

  static final Guarantee NOT_TRANSACTIONAL =
      new Guarantee("at-least-once", "it is not @Transactional", false);

  static Guarantee atLeastOnce(String reason) {
    return new Guarantee("at-least-once", reason, true);
  }

  static Guarantee atMostOnce(String reason) {
    return new Guarantee("at-most-once", reason, true);
  }

  boolean isExactlyOnce() {
    return reason == null;
  }

  @Override
  public String toString() {
    return name.replace('-', ' ') + (reason == null ? "" : ", because " + reason);
  }
}
