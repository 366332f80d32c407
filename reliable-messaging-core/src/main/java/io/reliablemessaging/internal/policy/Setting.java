package io.reliablemessaging.internal.policy;

import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ScheduleSettings;
import java.beans.PropertyDescriptor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.unit.DataSize;

/**
 * A property of a settings class. To add a setting, add the property.
 *
 * @param key as users write it, such as {@code retry.max-delay}
 * @param group the property that holds this one, such as {@code retry}, or null at the top
 */
public record Setting(String key, PropertyDescriptor property, @Nullable Setting group) {

  /** The settings under {@code rm}, those of {@code rm.defaults} included. */
  public static final List<Setting> OF_NODE = of(ReliableMessagingSettings.class, null);

  /** The settings under the name of a queue or topic. */
  public static final List<Setting> OF_QUEUE = of(QueueSettings.class, null);

  /** The settings under the name of a schedule. */
  public static final List<Setting> OF_SCHEDULE = of(ScheduleSettings.class, null);

  /** What is stored with a queue. These keys and {@link #text} are part of the stored format. */
  private static final Set<String> STORED =
      Set.of(
          "kind",
          "deletion",
          "retention",
          "retrieval",
          "max-in-flight",
          "rate-limit",
          "per-tenant.max-in-flight",
          "per-tenant.rate-limit",
          "on-outage",
          "max-messages",
          "max-bytes",
          "time-to-live",
          "on-expiry",
          "dead-letter-queue",
          "deduplication-window",
          "accept-transfers",
          "target.system",
          "target.queue");

  /** Starts the stored key of a value from rm.defaults, which never replaces a queue's own. */
  static final String DEFAULTS = "defaults.";

  private static List<Setting> of(Class<?> bean, @Nullable Setting group) {
    List<Setting> settings = new ArrayList<>();
    for (PropertyDescriptor property : BeanUtils.getPropertyDescriptors(bean)) {
      String name = Words.ofProperty(property.getName());
      Setting setting = new Setting(group == null ? name : group.key + "." + name, property, group);
      if (property.getWriteMethod() != null) {
        settings.add(setting);
      } else if (setting.type() != Class.class && setting.type() != Map.class) {
        settings.addAll(of(setting.type(), setting));
      }
    }
    return List.copyOf(settings);
  }

  /** How errors spell a queue or topic under {@code rm.queues} or {@code rm.topics}. */
  public static String keyOf(String map, String name) {
    return name.matches("[a-z0-9-]+") ? map + "." + name : map + "[" + name + "]";
  }

  public Class<?> type() {
    return property.getPropertyType();
  }

  @Nullable Object get(QueueSettings settings) {
    return ReflectionUtils.invokeMethod(property.getReadMethod(), holderIn(settings));
  }

  void set(QueueSettings settings, @Nullable Object value) {
    ReflectionUtils.invokeMethod(property.getWriteMethod(), holderIn(settings), value);
  }

  private Object holderIn(QueueSettings settings) {
    return group == null ? settings : Objects.requireNonNull(group.get(settings));
  }

  boolean isStored() {
    return STORED.contains(key);
  }

  static String text(Object value) {
    return value instanceof Enum<?> constant ? Words.of(constant) : value.toString();
  }

  /** The reverse of {@link #text}. */
  @SuppressWarnings("unchecked")
  @Nullable Object parse(String text) {
    if (type().isEnum()) {
      return Words.parse(type().asSubclass(Enum.class), key, text);
    }
    if (type() == Duration.class) {
      return Duration.parse(text);
    }
    return type() == DataSize.class
        ? DataSize.parse(text)
        : DefaultConversionService.getSharedInstance().convert(text, type());
  }
}
