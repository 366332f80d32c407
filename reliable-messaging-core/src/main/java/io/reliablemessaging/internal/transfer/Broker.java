package io.reliablemessaging.internal.transfer;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * One relay queue's connection to its broker. One thread uses it. After any exception but {@link
 * Refused} the caller disconnects, waits, and publishes again what has no answer.
 */
public interface Broker {

  /** How long to wait for confirmations before starting again on a new connection. */
  Duration TIMEOUT = Duration.ofSeconds(30);

  /** Does nothing while connected. */
  void connect() throws Exception;

  /**
   * Returns once each message is confirmed or refused. However this ends, the broker must not have
   * stored a message without the earlier ones of its group that it would not refuse.
   */
  void publish(List<Publication> batch) throws Exception;

  /** Never throws, and does nothing while disconnected. */
  void disconnect();

  /** The broker will never take one of the unanswered messages, and does not say which. */
  final class Refused extends IOException {

    private static final long serialVersionUID = 1L;

    public Refused(String reason, Throwable cause) {
      super(reason, cause);
    }
  }
}
