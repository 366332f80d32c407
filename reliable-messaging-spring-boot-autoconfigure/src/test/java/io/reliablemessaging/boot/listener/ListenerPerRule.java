package io.reliablemessaging.boot.listener;

import jakarta.jms.TextMessage;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jms.JmsException;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** A scripted listener for each kind of transaction, on a queue that is named after it. */
class ListenerPerRule {

  @Autowired Scripts scripts;

  @JmsListener(destination = "plain")
  void plain(TextMessage message) throws Exception {
    scripts.run(message);
  }

  @JmsListener(destination = "required")
  @JmsListener(destination = "impatient", concurrency = "2-2")
  @Transactional
  void required(TextMessage message) throws Exception {
    scripts.run(message);
  }

  @JmsListener(destination = "requires-new")
  @Transactional(propagation = Propagation.REQUIRES_NEW)
  void requiresNew(TextMessage message) throws Exception {
    scripts.run(message);
  }

  @JmsListener(destination = "repeatable")
  @Transactional(isolation = Isolation.REPEATABLE_READ)
  void repeatable(TextMessage message) throws Exception {
    scripts.run(message);
  }

  @JmsListener(destination = "serializable", concurrency = "2-2")
  @Transactional(isolation = Isolation.SERIALIZABLE)
  void serializable(TextMessage message) throws Exception {
    scripts.run(message);
  }

  @JmsListener(destination = "lenient")
  @Transactional(noRollbackFor = RuntimeException.class)
  void lenient(TextMessage message) throws Exception {
    scripts.run(message);
  }

  @JmsListener(destination = "retrying")
  @Retryable(delay = 1)
  @Transactional
  void retrying(TextMessage message) throws Exception {
    scripts.run(message);
  }

  @JmsListener(destination = "replying")
  @SendTo("replies")
  @Transactional(noRollbackFor = JmsException.class)
  String replying(TextMessage message) throws Exception {
    scripts.run(message);
    return "re " + message.getText();
  }
}
