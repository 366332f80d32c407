package io.reliablemessaging.internal.message;

import jakarta.jms.JMSException;
import jakarta.jms.TemporaryTopic;
import org.jspecify.annotations.Nullable;

/** A topic that ends with its connection. One read from a message has no deleter. */
public final class RmTemporaryTopic extends RmTopic implements TemporaryTopic {
  private static final long serialVersionUID = 1L;

  private final transient @Nullable JmsAction deleter;

  public RmTemporaryTopic(String name, @Nullable JmsAction deleter) {
    super(name);
    this.deleter = deleter;
  }

  @Override
  public void delete() throws JMSException {
    deleteWith(deleter);
  }
}
