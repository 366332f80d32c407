package io.reliablemessaging.internal.jms;

import jakarta.jms.JMSException;
import org.jspecify.annotations.Nullable;

/** Runs every step of a close even if some fail, and then throws the first failure. */
final class Closing {

  private @Nullable JMSException failure;

  void step(Unchecked.Action step) {
    try {
      step.run();
    } catch (JMSException e) {
      if (failure == null) {
        failure = e;
      } else {
        failure.addSuppressed(e);
      }
    }
  }

  void finish() throws JMSException {
    if (failure != null) {
      throw failure;
    }
  }
}
