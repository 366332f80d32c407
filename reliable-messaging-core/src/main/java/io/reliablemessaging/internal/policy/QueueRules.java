package io.reliablemessaging.internal.policy;

import io.reliablemessaging.BrokerType;
import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.Deletion;
import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.OnOutage;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Refuses queue settings that contradict the queue's kind or each other. */
final class QueueRules {

  private static final Pattern LOOPBACK =
      Pattern.compile("(?i)localhost|127(\\.\\d{1,3}){3}|\\[::1]");

  private static final Pattern KAFKA_TOPIC = Pattern.compile("[\\w.-]{1,249}");

  private final ReliableMessagingSettings settings;
  private final QueuePolicies policies;

  QueueRules(ReliableMessagingSettings settings) {
    this.settings = settings;
    this.policies = new QueuePolicies(settings);
  }

  void check() {
    Checks defaults = new Checks("rm.defaults");
    checkRetry(defaults, settings.getDefaults());
    if (settings.getDefaults().getKind() != null) {
      // No queue has the empty name, so it stands for every queue that is not declared.
      checkTarget(defaults, policies.queueLayers("", Map.of()));
    }
    for (String name : settings.getQueues().keySet()) {
      Checks checks = new Checks(Setting.keyOf("rm.queues", name));
      Layers queue = policies.queueLayers(name, Map.of());
      if (policies.isNamedForDeadLetters(name)) {
        checks.require(
            "kind",
            queue.own().getKind(),
            kind -> kind == QueueKind.DEAD_LETTER,
            "dead-letter, since '" + name + "' is in use as a dead-letter-queue");
      }
      checkOwnSettings(checks, queue);
    }
    for (String name : settings.getTopics().keySet()) {
      Checks checks = new Checks(Setting.keyOf("rm.topics", name));
      Layers topic = policies.topicLayers(name, true, Map.of());
      if (topic.own().getKind() != null) {
        throw doesNotApply(checks, "kind", topic);
      }
      checkOwnSettings(checks, topic);
    }
  }

  private void checkOwnSettings(Checks checks, Layers queue) {
    for (Setting setting : Setting.OF_QUEUE) {
      Object value = setting.get(queue.own());
      if (value != null && queue.rules().meaningless().test(setting.key())) {
        throw doesNotApply(checks, setting.key(), queue);
      }
      Object only = queue.rules().fixed().get(setting.key());
      if (only != null) {
        checks.require(
            setting.key(),
            value,
            only::equals,
            Setting.text(only)
                + " or remove it: "
                + queue.rules().description()
                + " allows nothing else");
      }
    }
    checkTarget(checks, queue);
    checkRetry(checks, queue.own());
    QueuePolicy policy = queue.policy();
    if (policy.deletion() == Deletion.IMMEDIATE) {
      checks.require(
          "retention",
          queue.own().getRetention(),
          Duration::isZero,
          "0s, or set " + checks.of("deletion") + " to deferred: immediate deletion keeps nothing");
    }
    if (policy.retrieval() == Retrieval.SERIAL) {
      checkSerial(checks, queue.own());
    }
    if (policy.kind() == QueueKind.DEAD_LETTER) {
      checkNoTenantLimits(checks, queue.own(), "a dead-letter queue");
    }
    if (queue.own().getMaxDeliveries() != null) {
      checks.require(
          "retry.give-up-after",
          queue.own().getRetry().getGiveUpAfter(),
          Duration::isZero,
          "0s, or remove " + checks.of("max-deliveries") + ", whose place it takes");
    }
    if (!policy.persistent()) {
      checks.require(
          "max-bytes",
          queue.own().getMaxBytes(),
          size -> !size.isNegative(),
          "a size: a queue in memory must have a limit");
    }
    if (policy.kind() == QueueKind.DEAD_LETTER && policy.deadLetterQueue().equals(queue.name())) {
      checkLastDeadLetterQueue(checks, policy);
    }
  }

  private static void checkSerial(Checks checks, QueueSettings own) {
    checkNoTenantLimits(checks, own, "a serial queue");
    checks.require(
        "on-outage",
        own.getOnOutage(),
        OnOutage.FAIL::equals,
        "fail: a serial queue tries one message only. Give it a long retry.give-up-after instead");
  }

  private static void checkNoTenantLimits(Checks checks, QueueSettings own, String kind) {
    String cure = "-1 or remove it: " + kind + " keeps one order for all tenants";
    checks.require(
        "per-tenant.max-in-flight", own.getPerTenant().getMaxInFlight(), max -> max < 0, cure);
    checks.require(
        "per-tenant.rate-limit", own.getPerTenant().getRateLimit(), rate -> rate < 0, cure);
  }

  private static void checkLastDeadLetterQueue(Checks checks, QueuePolicy policy) {
    String nowhere = " would move messages from this dead-letter queue into itself.";
    String another = "name another queue in " + checks.of("dead-letter-queue") + ".";
    if (policy.maxDeliveries() != null || policy.retry().giveUpAfter() != null) {
      String key = policy.maxDeliveries() != null ? "max-deliveries" : "retry.give-up-after";
      throw new ConfigurationException(checks.of(key) + nowhere, "Remove it, or " + another);
    }
    if (policy.timeToLive() != null && policy.onExpiry() == OnExpiry.DEAD_LETTER) {
      throw new ConfigurationException(
          checks.of("time-to-live") + nowhere,
          "Set " + checks.of("on-expiry") + " to discard, or " + another);
    }
  }

  private static void checkRetry(Checks checks, QueueSettings queue) {
    Duration delay = queue.getRetry().getDelay();
    if (delay != null) {
      checks.require(
          "retry.max-delay",
          queue.getRetry().getMaxDelay(),
          max -> max.compareTo(delay) >= 0,
          "at least " + checks.of("retry.delay"));
    }
  }

  private void checkTarget(Checks checks, Layers queue) {
    QueueSettings.Target target = queue.merged().getTarget();
    if (queue.kind() == QueueKind.TRANSFER) {
      checkUrl(checks.of("target.url"), needed(checks, "target.url", target.getUrl(), queue));
      needed(checks, "target.token", target.getToken(), queue);
    } else if (queue.kind() == QueueKind.RELAY) {
      BrokerType type = needed(checks, "target.type", target.getType(), queue);
      checks.require(
          "target.destination",
          target.getDestination(),
          name -> type != BrokerType.KAFKA || KAFKA_TOPIC.matcher(name).matches(),
          "a topic's name: at most 249 letters a-z or A-Z, digits, '.', '_' and '-'");
      checks.require(
          "target.destination",
          target.getDestination(),
          // RabbitMQ's default exchange has the empty name.
          name -> type == BrokerType.AMQP || !name.isBlank(),
          "the name of a queue or topic of the broker");
    } else if (queue.kind() == QueueKind.SHARED_SEND) {
      checks.require(
          "target.system",
          needed(checks, "target.system", target.getSystem(), queue),
          system -> !system.equals(settings.getSystemName()),
          "the rm.system-name of the receiving application, which must differ from this one's");
    }
  }

  /** Errors leave the URL out, because a mistyped one may hold a secret. */
  private void checkUrl(String key, String text) {
    String example =
        "Give the receiving application's address, such as https://billing.example.com.";
    URI url;
    try {
      url = new URI(text);
    } catch (URISyntaxException e) {
      throw new ConfigurationException(key + " is not a URL: " + e.getReason() + ".", example);
    }
    boolean plain = "http".equalsIgnoreCase(url.getScheme());
    if (url.getHost() == null || !(plain || "https".equalsIgnoreCase(url.getScheme()))) {
      throw new ConfigurationException(
          key + " is not an http or https URL with a valid host.", example);
    }
    if (url.getUserInfo() != null || url.getQuery() != null || url.getFragment() != null) {
      throw new ConfigurationException(
          key + " has credentials, a query or a fragment.",
          "Remove them. The secret belongs in target.token.");
    }
    if (plain
        && !LOOPBACK.matcher(url.getHost()).matches()
        && !settings.getTransfer().isAllowPlainHttp()) {
      throw new ConfigurationException(
          key + " would send messages and the token unencrypted to " + url.getHost() + ".",
          "Use https, or set rm.transfer.allow-plain-http=true on a network that you trust.");
    }
  }

  private static <T> T needed(Checks checks, String key, @Nullable T value, Layers queue) {
    if (value == null) {
      throw new ConfigurationException(
          checks.of(key) + " is missing, and " + queue.rules().description() + " needs it.",
          "Set it, or choose another " + checks.of("kind") + ".");
    }
    return value;
  }

  private static ConfigurationException doesNotApply(Checks checks, String key, Layers queue) {
    return new ConfigurationException(
        checks.of(key) + " does not apply to " + queue.rules().description() + ".",
        queue.kind() == QueueKind.SUBSCRIPTION
            ? "Remove it."
            : "Remove it, or choose another " + checks.of("kind") + ".");
  }
}
