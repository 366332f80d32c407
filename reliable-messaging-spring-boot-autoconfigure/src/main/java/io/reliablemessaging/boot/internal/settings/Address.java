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
 * @param map {@code queues}, {@code topics} or {@code schedules}; empty for the node's settings
 * @param name the queue, topic or schedule
 * @param setting null if the key names only one of those, or a group of settings
 */
record Address(String map, String name, @Nullable Setting setting) {

  static final Address NODE = new Address("", "", null);

  /** Without brackets, the setting is the last element, or the last two in a group. */
  private static final Pattern QUEUE =
      entry("queues|topics", ".*", "(?:(?:retry|target|per[-_]?tenant)\\.)?[^.]*");

  /** Whatever follows body is part of it, even a field that is named like a setting. */
  private static final Pattern SCHEDULE = entry("schedules", ".*?", "body[.\\[].*|[^.]*");

  private static Pattern entry(String maps, String inBrackets, String setting) {
    return Pattern.compile(
        "(?is)rm\\.(%s)(?:\\.?\\[(%s)](?:\\.(.*))?|\\.(.*?)(?:\\.(%s))?)"
            .formatted(maps, inBrackets, setting));
  }

  /** Reads a key as files, the command line and system properties spell it. */
  static Address of(Written line) {
    Matcher entry = QUEUE.matcher(line.key());
    if (!entry.matches() && !entry.usePattern(SCHEDULE).matches()) {
      return NODE.find(line, line.key().substring("rm.".length()));
    }
    boolean inBrackets = entry.group(2) != null;
    String name = Objects.requireNonNullElse(entry.group(2), entry.group(4));
    Address owner = new Address(entry.group(1).toLowerCase(Locale.ROOT), name, null);
    String text = entry.group(inBrackets ? 3 : 5);
    if (text == null) {
      owner.refuseValue(line);
      return owner;
    }
    if (owner.isSchedule() && text.matches("(?is)body[.\\[].*")) {
      throw Value.notText(owner + ".body");
    }
    Address found = owner.find(line, text);
    if (!inBrackets) {
      found.refuseMisspeltGroup(line, text);
    }
    return found;
  }

  private void refuseValue(Written line) {
    if (line.value().isEmpty()) {
      return;
    }
    throw isSchedule()
        ? new ConfigurationException(
            line.key() + " has a value, but it stands where the name of a schedule belongs.",
            "Write rm.schedules.<name>.queue and rm.schedules.<name>.cron.")
        : new ConfigurationException(
            line.key() + " has a value, but it stands where the name of a queue or topic belongs.",
            "Write rm.queues.<name>.<setting>, or rm.defaults.<setting> for all queues.");
  }

  /** Else {@code orders.per-tenent.rate-limit} would limit a queue named orders.per-tenent. */
  private void refuseMisspeltGroup(Written line, String text) {
    if (setting == null || setting.group() != null) {
      return;
    }
    String path = name + "." + text;
    int start = 0;
    while (start < name.length()) {
      Optional<Setting> meant = Spelling.nearest(settings(), path.substring(start));
      if (meant.isPresent() && meant.get().group() != null) {
        throw new ConfigurationException(
            line.key() + " looks like a mistake for " + meant.get().key() + ".",
            "Write rm.%s.<name>.%s. If '%s' is the name, put it in brackets."
                .formatted(map, meant.get().key(), name));
      }
      start = path.indexOf('.', start) + 1;
    }
  }

  private Address find(Written line, String text) {
    Optional<Setting> found = Spelling.find(settings(), text, Spelling::relaxed);
    // YAML reports an empty mapping as an empty value, so only then may the key name a group.
    if (found.isPresent() || (line.value().isEmpty() && isGroup(text))) {
      return with(found.orElse(null));
    }
    throw Spelling.unknown(
        line.key(),
        Spelling.nearest(settings(), text),
        settings(),
        map.isEmpty()
            ? ""
            : " If part of it is a name with dots, put the name in brackets: rm.%s[orders.eu], or \"[orders.eu]\" in YAML."
                .formatted(map));
  }

  private boolean isGroup(String text) {
    String prefix = Spelling.relaxed(text) + ".";
    return (map.isEmpty() && text.matches("(?i)queues|topics|schedules"))
        || settings().stream().anyMatch(each -> Spelling.relaxed(each.key()).startsWith(prefix));
  }

  boolean isSchedule() {
    return map.equals("schedules");
  }

  /** The settings that the node, queue, topic or schedule has. */
  List<Setting> settings() {
    if (map.isEmpty()) {
      return Setting.OF_NODE;
    }
    return isSchedule() ? Setting.OF_SCHEDULE : Setting.OF_QUEUE;
  }

  Address with(@Nullable Setting other) {
    return new Address(map, name, other);
  }

  /** Returns the bean that has the setting, and declares its queue, topic or schedule. */
  Object beanIn(ReliableMessagingSettings settings) {
    return switch (map) {
      case "queues" -> settings.queue(name);
      case "topics" -> settings.topic(name);
      case "schedules" -> settings.schedule(name);
      default -> settings;
    };
  }

  @Override
  public String toString() {
    String owner = map.isEmpty() ? "rm" : Setting.keyOf("rm." + map, name);
    return setting == null ? owner : owner + "." + setting.key();
  }
}
