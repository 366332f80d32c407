package io.reliablemessaging.internal.topics;

import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueDefinition;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The subscription that a new consumer asks for.
 *
 * @param name null for a plain subscription
 * @param ignoredOrigin for noLocal, names the connection whose messages it does not take
 */
public record SubscriptionRequest(
    SubscriptionType type,
    RmDestination topic,
    @Nullable String clientId,
    @Nullable String name,
    @Nullable Selector selector,
    @Nullable String ignoredOrigin) {

  private static final Pattern UNFIT_FOR_A_PATH = Pattern.compile("[^\\w.-]");
  private static final int LABEL_LENGTH = 50;

  /** Durable subscriptions, shared or not, have one name space; shared non-durable ones another. */
  static long nameKey(boolean durable, @Nullable String clientId, String name) {
    String client = clientId == null ? "" : clientId;
    return Keys.of(durable + ":" + client.length() + ":" + client + name);
  }

  /** A user's text as it appears in queue names and errors. */
  static String label(String text) {
    String start = text.substring(0, Math.min(text.length(), LABEL_LENGTH));
    return UNFIT_FOR_A_PATH.matcher(start).replaceAll("_");
  }

  public void check() throws JMSException {
    topic.checkName();
    if (type != SubscriptionType.PLAIN && (name == null || name.isEmpty())) {
      throw new InvalidDestinationException("A shared or durable subscription needs a name");
    }
    if (type.isDurable() && topic.isTemporary()) {
      throw new InvalidDestinationException("A temporary topic cannot have a durable subscription");
    }
    if (type == SubscriptionType.DURABLE && clientId == null) {
      throw new IllegalStateException(
          "An unshared durable subscription needs a client id. Set one on the connection, or use a"
              + " shared durable subscription.");
    }
  }

  /** A plain subscription gets a key that nobody else can ask for. */
  long newNameKey() {
    return nameKey(type.isDurable(), clientId, name == null ? UUID.randomUUID().toString() : name);
  }

  QueueDefinition.Subscription definition() {
    return new QueueDefinition.Subscription(
        topic.name(), selector == null ? null : selector.text(), ignoredOrigin, type.isDurable());
  }

  /** Whether a subscription's queue carries this subscription name. For display only. */
  public static boolean isQueueOf(String queueName, String subscriptionName) {
    return queueName
        .substring(0, queueName.lastIndexOf(':') + 1)
        .endsWith(":" + label(subscriptionName) + ":");
  }

  /** Readable for operators; the random end makes it unique. */
  String newQueueName() {
    String random = UUID.randomUUID().toString().substring(24);
    return Stream.of("subscription", topic.name(), clientId, name, random)
        .filter(Objects::nonNull)
        .map(SubscriptionRequest::label)
        .collect(Collectors.joining(":"));
  }
}
