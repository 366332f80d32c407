package io.reliablemessaging.internal.message;

import io.reliablemessaging.internal.policy.QueueNames;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.Topic;
import java.io.Serializable;
import java.util.Objects;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** The name of a queue or topic. It holds no resources, and says nothing of whether that exists. */
public abstract sealed class RmDestination implements Destination, Serializable
    permits RmQueue, RmTopic {
  /** How the name of every temporary destination starts. */
  public static final String TEMPORARY_PREFIX = "temporary:";

  private static final long serialVersionUID = 1L;

  private final String name;
  private transient @Nullable IntSupplier listenerThreads;

  RmDestination(String name) {
    this.name = Objects.requireNonNull(name, "name");
  }

  /** Returns the destination itself, or ours of the same name for another provider's. */
  public static RmDestination from(@Nullable Destination destination) throws JMSException {
    if (destination instanceof RmDestination ours) {
      return ours;
    }
    if (destination instanceof Queue queue && queue.getQueueName() != null) {
      return of(queue.getQueueName(), false);
    }
    if (destination instanceof Topic topic && topic.getTopicName() != null) {
      return of(topic.getTopicName(), true);
    }
    throw new InvalidDestinationException(
        "A destination must be a named Queue or Topic, but this is "
            + (destination == null ? "null" : "a " + destination.getClass().getName()));
  }

  /** Frameworks pass a reply destination around by name, so a temporary one's name resolves too. */
  public static RmDestination named(@Nullable String name, boolean topic)
      throws InvalidDestinationException {
    if (name == null) {
      throw new InvalidDestinationException("The destination name is null");
    }
    RmDestination destination = of(name, topic);
    destination.checkName();
    return destination;
  }

  static RmDestination of(String name, boolean topic) {
    if (name.startsWith(TEMPORARY_PREFIX)) {
      return topic ? new RmTemporaryTopic(name, null) : new RmTemporaryQueue(name, null);
    }
    return topic ? new RmTopic(name) : new RmQueue(name);
  }

  public final void checkName() throws InvalidDestinationException {
    QueueNames.check(name.substring(isTemporary() ? TEMPORARY_PREFIX.length() : 0));
  }

  /**
   * A copy whose consumers serve every shard. It is for a container that runs its listener inside
   * each message's shard, since nothing else passes from there through any wrapper to the session.
   *
   * @param threads the most that the container runs
   */
  public final RmDestination inAllShards(IntSupplier threads) {
    RmDestination copy = of(name, isTopic());
    copy.listenerThreads = threads;
    return copy;
  }

  /** Null unless this came from {@link #inAllShards}. */
  public final @Nullable IntSupplier listenerThreads() {
    return listenerThreads;
  }

  public final String name() {
    return name;
  }

  public final boolean isTopic() {
    return this instanceof RmTopic;
  }

  public final boolean isTemporary() {
    return this instanceof RmTemporaryQueue || this instanceof RmTemporaryTopic;
  }

  final void deleteWith(@Nullable JmsAction deleter) throws JMSException {
    if (deleter == null) {
      throw new JMSException(
          "Cannot delete "
              + name
              + " through a copy; call delete() on the object that the session created");
    }
    deleter.run();
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof RmDestination that
        && isTopic() == that.isTopic()
        && listenerThreads == that.listenerThreads
        && name.equals(that.name);
  }

  @Override
  public final int hashCode() {
    return 31 * name.hashCode() + Boolean.hashCode(isTopic());
  }

  /** Spring's cache of consumers takes destinations of equal text for the same. */
  @Override
  public final String toString() {
    return listenerThreads == null ? name : name + " in all shards";
  }
}
