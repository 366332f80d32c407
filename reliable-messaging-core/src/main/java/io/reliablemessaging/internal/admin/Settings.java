package io.reliablemessaging.internal.admin;

import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** A queue's {@link QueuePolicy} as one would write it under {@code rm.queues}, without secrets. */
final class Settings {

  private Settings() {}

  static Map<String, Object> of(QueueEntry queue) {
    Map<String, Object> shown = new LinkedHashMap<>();
    QueueDefinition.Subscription subscription = queue.definition().subscription();
    add(shown, "topic", subscription == null ? null : subscription.topic());
    add(shown, "", queue.policy());
    if (queue.policy().retry().giveUpAfter() != null) {
      shown.remove("max-deliveries");
    }
    shown.putIfAbsent("prefetch", "auto");
    return shown;
  }

  /** Where a queue forwards its messages, in a few words. */
  static @Nullable String target(QueueEntry queue) {
    QueuePolicy.Relay relay = queue.policy().relay();
    if (relay != null) {
      return Words.of(relay.type()) + " " + relay.destination();
    }
    QueuePolicy.Target target = queue.policy().target();
    return target == null || target.url() == null
        ? null
        : target.url().getHost() + " " + target.queue();
  }

  private static void add(Map<String, Object> shown, String key, @Nullable Object value) {
    if (value instanceof QueuePolicy.Target target) {
      // Neither the token nor the whole URL, which may hold a secret too.
      add(shown, "target.host", target.url() == null ? null : target.url().getHost());
      add(shown, "target.system", target.system());
      add(shown, "target.queue", target.queue());
    } else if (value instanceof QueuePolicy.Relay relay) {
      add(shown, "target.type", relay.type());
      add(shown, "target.destination", relay.destination());
      add(shown, "target.bean", relay.bean());
    } else if (value instanceof Record) {
      for (RecordComponent part : value.getClass().getRecordComponents()) {
        String name = Words.ofProperty(part.getName());
        Object inner = ReflectionUtils.invokeMethod(part.getAccessor(), value);
        add(shown, key.isEmpty() ? name : key + "." + name, inner);
      }
    } else if (value instanceof Duration time) {
      shown.put(key, time.toMillis() % 1000 == 0 ? time.toSeconds() + "s" : time.toMillis() + "ms");
    } else if (value != null) {
      shown.put(key, value instanceof Enum<?> constant ? Words.of(constant) : value);
    }
  }
}
