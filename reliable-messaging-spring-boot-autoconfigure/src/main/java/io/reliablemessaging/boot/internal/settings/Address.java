package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.policy.Setting;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a written key refers to.
 *
 * @param map {@code queues} or {@code topics}; empty for the node's settings
 * @param name the queue or topic
 * @param setting null if the key names only a queue, a topic or a group of settings
 */
record Address(String map, String name, @Nullable Setting setting) {

  static final Address NODE = new Address("", "", null);

  /** Without brackets, the setting is the last element, or the last two under retry and target. */
  private static final Pattern ENTRY =
      Pattern.compile(
          "(?is)rm\\.(queues|topics)(?:\\.?\\[(.*)](?:\\.(.*))?|\\.(.*?)(?:\\.((?:retry\\.|target\\.)?[^.]*))?)");

  /** Reads a key as files, the command line and system properties spell it. */
  static Address of(Written line) {
    Matcher entry = ENTRY.matcher(line.key());
    if (!entry.matches()) {
      return NODE.find(line, Setting.OF_NODE, line.key().substring("rm.".length()));
    }
    String name = Objects.requireNonNullElse(entry.group(2), entry.group(4));
    Address owner = new Address(entry.group(1).toLowerCase(Locale.ROOT), name, null);
    String text = entry.group(entry.group(2) != null ? 3 : 5);
    if (text == null && !line.value().isEmpty()) {
      throw new ConfigurationException(
          line.key() + " has a value, but it stands where the name of a queue or topic belongs.",
          "Write rm.queues.<name>.<setting>, or rm.defaults.<setting> for all queues.");
    }
    return text == null ? owner : owner.find(line, Setting.OF_QUEUE, text);
  }

  private Address find(Written line, List<Setting> settings, String text) {
    Optional<Setting> found = Spelling.find(settings, text, Spelling::relaxed);
    // YAML reports an empty mapping as an empty value, so only then may the key name a group.
    if (found.isPresent() || (line.value().isEmpty() && isGroup(settings, text))) {
      return with(found.orElse(null));
    }
    Optional<Setting> meant = Spelling.nearest(settings, text);
    throw Spelling.unknown(
        line.key(),
        meant,
        settings,
        map.isEmpty()
            ? ""
            : " If part of it is a name with dots, put the name in brackets: rm.queues[orders.eu], or \"[orders.eu]\" in YAML.");
  }

  private boolean isGroup(List<Setting> settings, String text) {
    String prefix = Spelling.relaxed(text) + ".";
    return (map.isEmpty() && text.matches("(?i)queues|topics"))
        || settings.stream().anyMatch(each -> Spelling.relaxed(each.key()).startsWith(prefix));
  }

  Address with(@Nullable Setting other) {
    return new Address(map, name, other);
  }

  /** Returns the bean that has the setting, and declares its queue or topic. */
  Object beanIn(ReliableMessagingSettings settings) {
    if (map.isEmpty()) {
      return settings;
    }
    return map.equals("queues") ? settings.queue(name) : settings.topic(name);
  }

  @Override
  public String toString() {
    String owner = map.isEmpty() ? "rm" : Setting.keyOf("rm." + map, name);
    return setting == null ? owner : owner + "." + setting.key();
  }
}
