package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Kind;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.annotation.Transactional;

/** On the embedded store there is no transaction manager, and all are at-least-once listeners. */
class Listeners {

  private final Attempts attempts;
  private final JmsTemplate jms;
  private final Rows rows;

  Listeners(Attempts attempts, JmsTemplate jms, ObjectProvider<Rows> rows) {
    this.attempts = attempts;
    this.jms = jms;
    this.rows = rows.getIfAvailable();
  }

  @JmsListener(destination = "plain")
  void plain(Message message) throws JMSException {
    attempts.finish(attempts.begin(message));
  }

  @JmsListener(destination = "effect")
  @JmsListener(destination = "follow-up")
  @JmsListener(destination = "serial")
  @JmsListener(destination = "grouped")
  @JmsListener(destination = "deduplicated")
  @JmsListener(destination = "cancelled")
  @JmsListener(destination = "replaced")
  @JmsListener(destination = "tick")
  @JmsListener(destination = "fan-out")
  @JmsListener(destination = "part")
  @JmsListener(destination = "tenants")
  @Transactional
  void transactional(Message message) throws JMSException {
    Event attempt = takeEffect(message);
    if (attempt.lane() == Lane.EFFECT) {
      jms.send(
          Lane.FOLLOW_UP.queue(),
          session -> Senders.message(session, Lane.FOLLOW_UP, attempt.id()));
    }
    attempts.finish(attempt);
  }

  @JmsListener(destination = "batched")
  @Transactional
  void batched(List<Message> messages) throws JMSException {
    for (Message message : messages) {
      attempts.finish(takeEffect(message));
    }
  }

  private Event takeEffect(Message message) throws JMSException {
    Event attempt = attempts.begin(message);
    if (rows != null) {
      rows.addEffect(attempt);
    }
    return attempt;
  }

  @JmsListener(destination = "DLQ")
  void dead(Message message) throws JMSException {
    attempts.record(Kind.DEAD_LETTER, message);
  }
}
