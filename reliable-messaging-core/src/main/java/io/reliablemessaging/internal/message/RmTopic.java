package io.reliablemessaging.internal.message;

import jakarta.jms.Topic;

/** The name of a topic. */
public sealed class RmTopic extends RmDestination implements Topic permits RmTemporaryTopic {
  private static final long serialVersionUID = 1L;

  public RmTopic(String name) {
    super(name);
  }

  @Override
  public final String getTopicName() {
    return name();
  }
}
