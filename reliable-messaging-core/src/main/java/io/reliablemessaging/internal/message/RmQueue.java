package io.reliablemessaging.internal.message;

import jakarta.jms.Queue;

/** The name of a queue. */
public sealed class RmQueue extends RmDestination implements Queue permits RmTemporaryQueue {
  private static final long serialVersionUID = 1L;

  public RmQueue(String name) {
    super(name);
  }

  @Override
  public final String getQueueName() {
    return name();
  }
}
