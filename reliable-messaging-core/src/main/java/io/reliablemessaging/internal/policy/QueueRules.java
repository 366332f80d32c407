package io.reliablemessaging.internal.policy;

import static io.reliablemessaging.internal.policy.Setting.KIND;
import static io.reliablemessaging.internal.policy.Setting.TARGET_SYSTEM;
import static io.reliablemessaging.internal.policy.Setting.TARGET_TOKEN;
import static io.reliablemessaging.internal.policy.Setting.TARGET_URL;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.Deletion;
import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.util.unit.DataSize;

/** Refuses queue settings that contradict the queue's kind or each other. */
final class QueueRules {

  private static final Pattern LOOPBACK =
      Pattern.compile("(?i)localhost|127(\\.\\d{1,3}){3}|\\[::1]");

  private final ReliableMessagingSettings settings;
  private final QueuePolicies policies;

  QueueRules(ReliableMessagingSettings settings) {
    this.settings = settings;
    this.policies = new QueuePolicies(settings);
  }

  void check() {
    Keys defaults = new Keys("rm.defaults");
    checkRetry(defaults, settings.getDefaults());
    if (settings.getDefaults().getKind() != null) {
      // No queue has the empty name, so it stands for every queue that is not declared.
      checkTarget(defaults, policies.queueLayers("", Map.of()));
    }
    for (String name : settings.getQueues().keySet()) {
      Keys keys = Keys.entry("rm.queues", name);
      Layers queue = policies.queueLayers(name, Map.of());
      if (policies.isNamedForDeadLetters(name)) {
        keys.require(
            "kind",
            queue.own().getKind(),
            kind -> kind == QueueKind.DEAD_LETTER,
            "dead-letter, since '" + name + "' is in use as a dead-letter-queue");
      }
      checkOwnSettings(keys, queue);
    }
    for (String name : settings.getTopics().keySet()) {
      Keys keys = Keys.entry("rm.topics", name);
      Layers topic = policies.topicLayers(name, true, Map.of());
      if (topic.own().getKind() != null) {
        throw doesNotApply(keys, KIND, topic);
      }
      checkOwnSettings(keys, topic);
    }
  }

  private void checkOwnSettings(Keys keys, Layers queue) {
    for (Setting<?> setting : Setting.ALL) {
      Object value = setting.in(queue.own());
      if (value != null && queue.rules().meaningless().contains(setting)) {
        throw doesNotApply(keys, setting, queue);
      }
      Object only = queue.rules().fixed().get(setting);
      if (only != null) {
        keys.require(
            setting.key(),
            value,
            only::equals,
            Setting.text(only)
                + " or remove it: "
                + queue.rules().description()
                + " allows nothing else");
      }
    }
    checkTarget(keys, queue);
    checkRetry(keys, queue.own());
    QueuePolicy policy = queue.policy();
    if (policy.deletion() == Deletion.IMMEDIATE) {
      keys.require(
          "retention",
          queue.own().getRetention(),
          Duration::isZero,
          "0s, or set " + keys.of("deletion") + " to deferred: immediate deletion keeps nothing");
    }
    if (!policy.persistent()) {
      keys.require(
          "max-bytes",
          queue.own().getMaxBytes(),
          (DataSize size) -> !size.isNegative(),
          "a size: a queue in memory must have a limit");
    }
    if (policy.kind() == QueueKind.DEAD_LETTER && policy.deadLetterQueue().equals(queue.name())) {
      checkLastDeadLetterQueue(keys, policy);
    }
  }

  private static void checkLastDeadLetterQueue(Keys keys, QueuePolicy policy) {
    String nowhere = " would move messages from this dead-letter queue into itself.";
    String another = "name another queue in " + keys.of("dead-letter-queue") + ".";
    if (policy.maxDeliveries() != null) {
      throw new ConfigurationException(
          keys.of("max-deliveries") + nowhere, "Remove it, or " + another);
    }
    if (policy.timeToLive() != null && policy.onExpiry() == OnExpiry.DEAD_LETTER) {
      throw new ConfigurationException(
          keys.of("time-to-live") + nowhere,
          "Set " + keys.of("on-expiry") + " to discard, or " + another);
    }
  }

  private static void checkRetry(Keys keys, QueueSettings queue) {
    Duration delay = queue.getRetry().getDelay();
    if (delay != null) {
      keys.require(
          "retry.max-delay",
          queue.getRetry().getMaxDelay(),
          max -> max.compareTo(delay) >= 0,
          "at least " + keys.of("retry.delay"));
    }
  }

  private void checkTarget(Keys keys, Layers queue) {
    if (queue.kind() == QueueKind.TRANSFER) {
      checkUrl(keys.of(TARGET_URL.key()), needed(keys, TARGET_URL, queue));
      needed(keys, TARGET_TOKEN, queue);
    } else if (queue.kind() == QueueKind.SHARED_SEND) {
      keys.require(
          TARGET_SYSTEM.key(),
          needed(keys, TARGET_SYSTEM, queue),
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

  private static String needed(Keys keys, Setting<String> setting, Layers queue) {
    String value = queue.get(setting);
    if (value == null) {
      throw new ConfigurationException(
          keys.of(setting.key()) + " is missing, and " + queue.rules().description() + " needs it.",
          "Set it, or choose another " + keys.of("kind") + ".");
    }
    return value;
  }

  private static ConfigurationException doesNotApply(Keys keys, Setting<?> setting, Layers queue) {
    return new ConfigurationException(
        keys.of(setting.key()) + " does not apply to " + queue.rules().description() + ".",
        queue.kind() == QueueKind.SUBSCRIPTION
            ? "Remove it."
            : "Remove it, or choose another " + keys.of("kind") + ".");
  }
}
