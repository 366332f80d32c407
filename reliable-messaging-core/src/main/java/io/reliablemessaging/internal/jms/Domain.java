package io.reliablemessaging.internal.jms;

import jakarta.jms.IllegalStateException;

/** What a session was made for. A QueueSession must refuse topic operations, and the reverse. */
enum Domain {
  BOTH,
  QUEUES,
  TOPICS;

  void checkQueues() throws IllegalStateException {
    if (this == TOPICS) {
      throw new IllegalStateException("A TopicSession cannot work with queues; use createSession");
    }
  }

  void checkTopics() throws IllegalStateException {
    if (this == QUEUES) {
      throw new IllegalStateException("A QueueSession cannot work with topics; use createSession");
    }
  }
}
