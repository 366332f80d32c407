package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.boot.internal.settings.Address.Section;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Parses environment variables, whose names have lost their case and punctuation. */
final class Variables {

  private static final Log log = LogFactory.getLog(Variables.class);

  private static final Pattern ENTRY = Pattern.compile("(?is)RM_(QUEUES|TOPICS)_(.*)");
  private static final Pattern GROUP =
      Pattern.compile("(?is)RM_(STORE|SWEEPER|PRODUCER|TRANSFER|DEFAULTS?|QUEUE|TOPIC)_.*");

  private static final String HOW_TO_SPELL =
      "Spell the name once where punctuation and case survive, and the variable finds it: "
          + "rm.queues[Orders.EU]= in a configuration file, or SPRING_APPLICATION_JSON={\"rm.queues[Orders.EU]\":\"\"} (rm.topics for a topic).";

  private final Supplier<Set<String>> knownNames;

  /** Takes the names of queues and topics as the application spells them elsewhere. */
  Variables(Supplier<Set<String>> knownNames) {
    this.knownNames = knownNames;
  }

  static boolean isOurs(String variable) {
    return variable.regionMatches(true, 0, "RM_", 0, 3);
  }

  /**
   * Returns null for a variable that is nothing like a setting, or that only fills a placeholder:
   * other programs use the prefix too.
   */
  @Nullable Address parse(String variable, boolean fillsPlaceholder) {
    Matcher entry = ENTRY.matcher(variable);
    Address address = entry.matches() ? parseEntry(variable, entry) : parseNode(variable);
    if (address != null || fillsPlaceholder) {
      return address;
    }
    if (entry.matches()) {
      throw Spelling.unknown(
          "The environment variable " + variable, Optional.empty(), Key.OF_QUEUE);
    }
    Optional<Key> meant = Spelling.nearest(Key.OF_NODE, variable.substring("RM_".length()));
    if (meant.isPresent() || GROUP.matcher(variable).matches()) {
      throw Spelling.unknown("The environment variable " + variable, meant, Key.OF_NODE);
    }
    log.warn(
        "The environment variable "
            + variable
            + " is not a setting of Reliable Messaging and has no effect on it");
    return null;
  }

  private static @Nullable Address parseNode(String variable) {
    String text = variable.substring("RM_".length());
    String given = Spelling.letters(text);
    String list = Spelling.letters(text.replaceFirst("_\\d{1,9}_?$", ""));
    return Key.OF_NODE.stream()
        .filter(key -> Spelling.letters(key.name()).equals(key.isList() ? list : given))
        .findFirst()
        .map(Address::ofNode)
        .orElse(null);
  }

  /** The longest ending that is a setting wins; what comes before it is the name. */
  private @Nullable Address parseEntry(String variable, Matcher entry) {
    Section section = Section.valueOf(entry.group(1).toUpperCase(Locale.ROOT));
    List<String> words = Arrays.asList(entry.group(2).split("_", -1));
    for (int i = 1; i < words.size(); i++) {
      String ending = Spelling.letters(String.join("", words.subList(i, words.size())));
      for (Key key : Key.OF_QUEUE) {
        if (Spelling.letters(key.name()).equals(ending)) {
          return new Address(section, name(variable, words.subList(0, i)), key);
        }
      }
    }
    return null;
  }

  private String name(String variable, List<String> words) {
    String given = Spelling.letters(String.join("", words));
    List<String> matches =
        knownNames.get().stream()
            .filter(name -> Spelling.letters(name).equals(given))
            .sorted()
            .toList();
    if (matches.size() == 1) {
      return matches.get(0);
    }
    if (matches.size() > 1) {
      throw new ConfigurationException(
          "The environment variable " + variable + " could mean any of " + matches + ".",
          "Give the setting in a configuration file or in SPRING_APPLICATION_JSON instead.");
    }
    if (words.size() > 1) {
      throw new ConfigurationException(
          "The environment variable "
              + variable
              + " does not show how the name "
              + String.join("_", words)
              + " is spelt, and no other setting or listener has such a name.",
          HOW_TO_SPELL);
    }
    String name = words.get(0).toLowerCase(Locale.ROOT);
    log.warn(
        "The environment variable "
            + variable
            + " is taken to mean '"
            + name
            + "', a name that no other setting or listener has. "
            + HOW_TO_SPELL);
    return name;
  }
}
