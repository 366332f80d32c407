package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.RmTemporaryQueue;
import io.reliablemessaging.internal.message.RmTemporaryTopic;
import io.reliablemessaging.internal.message.RmTopic;
import io.reliablemessaging.internal.policy.QueueNames;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.Queue;
import jakarta.jms.Topic;
import org.jspecify.annotations.Nullable;

/** Turns names into destinations. */
final class Destinations {

  private Destinations() {}

  static Queue queue(@Nullable String name) throws InvalidDestinationException {
    String checked = check(name);
    return isTemporary(checked) ? new RmTemporaryQueue(checked, null) : new RmQueue(checked);
  }

  static Topic topic(@Nullable String name) throws InvalidDestinationException {
    String checked = check(name);
    return isTemporary(checked) ? new RmTemporaryTopic(checked, null) : new RmTopic(checked);
  }

  private static String check(@Nullable String name) throws InvalidDestinationException {
    if (name == null) {
      throw new InvalidDestinationException("The destination name is null");
    }
    QueueNames.check(
        isTemporary(name) ? name.substring(RmDestination.TEMPORARY_PREFIX.length()) : name);
    return name;
  }

  /** Frameworks pass a reply destination around by name, so such a name must resolve. */
  private static boolean isTemporary(String name) {
    return name.startsWith(RmDestination.TEMPORARY_PREFIX);
  }
}
