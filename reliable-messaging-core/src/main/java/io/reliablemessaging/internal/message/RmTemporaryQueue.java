package io.reliablemessaging.internal.message;

import jakarta.jms.JMSException;
import jakarta.jms.TemporaryQueue;
import org.jspecify.annotations.Nullable;

/** A queue that ends with its connection. One read from a message has no deleter. */
public final class RmTemporaryQueue extends RmQueue implements TemporaryQueue {
  private static final long serialVersionUID = 1L;

  private final transient @Nullable JmsAction deleter;

  public RmTemporaryQueue(String name, @Nullable JmsAction deleter) {
    super(name);
    this.deleter = deleter;
  }

  @Override
  public void delete() throws JMSException {
    deleteWith(deleter);
  }
}
