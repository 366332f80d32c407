package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.message.JmsAction;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import java.util.concurrent.locks.ReentrantLock;

/** Whether an object that any thread may close is still open. */
final class Lifetime {

  private final String owner;
  private final ReentrantLock closing = new ReentrantLock();
  private volatile boolean closed;

  Lifetime(String owner) {
    this.owner = owner;
  }

  boolean isOver() {
    return closed;
  }

  void checkOpen() throws IllegalStateException {
    if (closed) {
      throw new IllegalStateException("The " + owner + " is closed");
    }
  }

  /** The first caller runs {@code release}, and any other waits until that has finished. */
  void end(JmsAction release) throws JMSException {
    closing.lock();
    try {
      if (!closed) {
        closed = true;
        release.run();
      }
    } finally {
      closing.unlock();
    }
  }
}
