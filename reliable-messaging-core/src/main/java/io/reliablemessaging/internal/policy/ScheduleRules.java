package io.reliablemessaging.internal.policy;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ScheduleSettings;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Refuses an entry of {@code rm.schedules} that could never make a message. */
final class ScheduleRules {

  private ScheduleRules() {}

  static void check(ReliableMessagingSettings settings) {
    var policies = new QueuePolicies(settings);
    settings
        .getSchedules()
        .forEach(
            (name, schedule) -> {
              var checks = new Checks(Setting.keyOf("rm.schedules", name));
              if (name.isEmpty()
                  || name.codePointCount(0, name.length()) > QueueClient.MAX_KEY_LENGTH) {
                throw new ConfigurationException(
                    checks.prefix() + " has a name that cannot be a message's key.",
                    "Use 1 to " + QueueClient.MAX_KEY_LENGTH + " characters.");
              }
              checkQueue(checks, needed(checks, "queue", schedule.getQueue()), policies);
              checkCron(checks, schedule);
              long most = settings.getProducer().getMaxMessageSize().toBytes();
              if (schedule.getBody().getBytes(StandardCharsets.UTF_8).length > most) {
                throw new ConfigurationException(
                    checks.of("body") + " is too long.",
                    "Shorten it, or raise rm.producer.max-message-size.");
              }
            });
  }

  private static void checkQueue(Checks checks, String queue, QueuePolicies policies) {
    Checks.queueName(checks.of("queue"), queue);
    QueuePolicy policy = policies.resolve(queue, Map.of());
    checks.require(
        "queue",
        queue,
        name -> policy.keepsItsMessages() && policy.persistent(),
        "a persistent queue of the kind local, shared-receive or relay");
    checks.require(
        "queue",
        queue,
        policies::allowsNewQueue,
        "a queue under rm.queues, or set rm.auto-create-queues=true");
  }

  private static void checkCron(Checks checks, ScheduleSettings schedule) {
    String cron = needed(checks, "cron", schedule.getCron());
    try {
      // What has a tick after the epoch has one after any time, since no field names a year.
      Cron.firing(cron, ZoneId.of(schedule.getZone()), 0);
    } catch (DateTimeException e) {
      throw new ConfigurationException(
          checks.of("zone") + " cannot be '" + schedule.getZone() + "'.",
          "Set it to a zone such as UTC or Europe/Oslo.",
          e);
    } catch (IllegalArgumentException e) {
      throw new ConfigurationException(
          checks.of("cron") + " cannot be '" + cron + "'.", String.valueOf(e.getMessage()), e);
    }
  }

  private static String needed(Checks checks, String key, @Nullable String value) {
    if (value == null) {
      throw new ConfigurationException(
          checks.of(key) + " is missing, and a schedule needs it.",
          "Set it, or remove the schedule.");
    }
    return value;
  }
}
