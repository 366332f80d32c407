package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.boot.internal.settings.Address.Section;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses keys as files, the command line and system properties spell them. */
final class DottedKeys {

  private static final Pattern ENTRY =
      Pattern.compile("(?is)rm\\.(queues|topics)(?:\\.?\\[(.*)](?:\\.(.*))?|\\.(.*))");
  private static final Pattern INDEX = Pattern.compile("(\\[\\d{1,9}]|\\.\\d{1,9})$");

  private DottedKeys() {}

  static boolean isOurs(String written) {
    return written.regionMatches(true, 0, "rm.", 0, 3);
  }

  /** YAML reports an empty mapping as an empty value, so only then may the text name a group. */
  static Address parse(String written, boolean empty) {
    Matcher entry = ENTRY.matcher(written);
    if (!entry.matches()) {
      String text = written.substring("rm.".length());
      if (empty && text.matches("(?i)queues|topics")) {
        return Address.ofNode(null);
      }
      return lookUp(written, Address.ofNode(null), Key.OF_NODE, text, empty);
    }
    Section section = Section.valueOf(entry.group(1).toUpperCase(Locale.ROOT));
    String name = entry.group(2);
    String text = entry.group(3);
    if (name == null) {
      String rest = entry.group(4);
      int end = endOfName(rest);
      name = end < 0 ? rest : rest.substring(0, end);
      text = end < 0 ? null : rest.substring(end + 1);
    }
    Address queue = new Address(section, name, null);
    if (text != null) {
      return lookUp(written, queue, Key.OF_QUEUE, text, empty);
    }
    if (!empty) {
      throw new ConfigurationException(
          written + " has a value, but it stands where the name of a queue or topic belongs.",
          "Write rm.queues.<name>.<setting>, or rm.defaults.<setting> for all queues.");
    }
    return queue;
  }

  /** The setting is the last element, or the last two under retry and target. */
  private static int endOfName(String rest) {
    int last = rest.lastIndexOf('.');
    int before = rest.lastIndexOf('.', last - 1);
    return before > 0 && isGroup(Key.OF_QUEUE, rest.substring(before + 1, last)) ? before : last;
  }

  private static Address lookUp(
      String written, Address owner, List<Key> keys, String text, boolean empty) {
    String given = Spelling.relaxed(text);
    String list = INDEX.matcher(given).replaceFirst("");
    for (Key key : keys) {
      if (Spelling.relaxed(key.name()).equals(key.isList() ? list : given)) {
        return new Address(owner.section(), owner.name(), key);
      }
    }
    if (empty && isGroup(keys, text)) {
      return owner;
    }
    Optional<Key> meant = Spelling.nearest(keys, text);
    ConfigurationException unknown = Spelling.unknown(written, meant, keys);
    if (meant.isPresent() || owner.section() == Section.NODE) {
      throw unknown;
    }
    throw new ConfigurationException(
        unknown.getProblem(),
        unknown.getCure()
            + " If part of it is a name with dots, put the name in brackets: rm.queues[orders.eu], or \"[orders.eu]\" in YAML.");
  }

  private static boolean isGroup(List<Key> keys, String text) {
    String prefix = Spelling.relaxed(text) + ".";
    return keys.stream().anyMatch(key -> Spelling.relaxed(key.name()).startsWith(prefix));
  }
}
