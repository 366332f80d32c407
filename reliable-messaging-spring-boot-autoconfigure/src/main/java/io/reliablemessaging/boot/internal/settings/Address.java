package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ReliableMessagingSettings;
import org.jspecify.annotations.Nullable;

/**
 * What a written key refers to.
 *
 * @param name the queue or topic; empty for the node
 * @param key null if the text names only a queue, a topic or a group of keys
 */
record Address(Section section, String name, @Nullable Key key) {

  enum Section {
    NODE,
    QUEUES,
    TOPICS
  }

  static Address ofNode(@Nullable Key key) {
    return new Address(Section.NODE, "", key);
  }

  /** Returns the bean that has the key, and declares its queue or topic. */
  Object beanIn(ReliableMessagingSettings settings) {
    return switch (section) {
      case NODE -> settings;
      case QUEUES -> settings.queue(name);
      case TOPICS -> settings.topic(name);
    };
  }

  @Override
  public String toString() {
    String entry = name.matches("[a-z0-9-]+") ? "." + name : "[" + name + "]";
    String owner =
        switch (section) {
          case NODE -> "rm";
          case QUEUES -> "rm.queues" + entry;
          case TOPICS -> "rm.topics" + entry;
        };
    return key == null ? owner : owner + "." + key.name();
  }
}
