package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.boot.internal.events.QueuedEvents;
import io.reliablemessaging.internal.policy.QueueNames;
import io.reliablemessaging.internal.policy.Setting;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/** Parses environment variables, whose names have lost their case and punctuation. */
final class Variables {

  private static final Log log = LogFactory.getLog(Variables.class);

  private static final Pattern ENTRY = Pattern.compile("(?is)RM_(QUEUES|TOPICS|SCHEDULES)_(.*)");
  private static final Pattern GROUP =
      Pattern.compile(
          "(?is)RM_(STORE|SWEEPER|PRODUCER|TRANSFER|DEFAULTS?|QUEUE|TOPIC|SCHEDULE)_.*");

  /** The settings whose value is the name of a queue. */
  private static final Set<String> NAMING_QUEUES =
      Set.of("dead-letter-queue", "defaults.dead-letter-queue", "queue");

  private final List<Written> lines;
  private final SingletonSupplier<Set<String>> queueNames;

  Variables(List<Written> lines, Environment environment, ConfigurableListableBeanFactory beans) {
    this.lines = lines;
    this.queueNames = SingletonSupplier.of(() -> queueNames(environment, beans));
  }

  /** The names of queues and topics as the application spells them elsewhere. */
  private Set<String> queueNames(Environment environment, ConfigurableListableBeanFactory beans) {
    Set<String> names = listenerNames(beans, environment);
    names.addAll(QueuedEvents.queueNames(beans));
    names.add(QueueNames.DLQ);
    for (Written line : lines) {
      Address address = line.isVariable() ? Address.NODE : Address.of(line);
      if (!address.isSchedule()) {
        names.add(address.name());
      }
      Setting setting = address.setting();
      if (setting != null && NAMING_QUEUES.contains(setting.key())) {
        names.add(environment.resolvePlaceholders(line.value()));
      }
    }
    return names;
  }

  private Set<String> scheduleNames() {
    return lines.stream()
        .filter(line -> !line.isVariable())
        .map(Address::of)
        .filter(Address::isSchedule)
        .map(Address::name)
        .collect(Collectors.toSet());
  }

  /**
   * Finds no setting for a variable that is nothing like one, or that only fills a placeholder:
   * other programs use the prefix too.
   */
  Address parse(String variable) {
    String subject = "The environment variable " + variable;
    String text = variable.substring("RM_".length());
    Matcher entry = ENTRY.matcher(variable);
    Address address =
        entry.matches()
            ? parseEntry(subject, entry)
            : Address.NODE.with(
                Spelling.find(Setting.OF_NODE, text, Spelling::letters).orElse(null));
    Pattern placeholder = Pattern.compile("\\$\\{" + Pattern.quote(variable) + "[:}]");
    if (address.setting() != null
        || lines.stream().map(Written::value).anyMatch(placeholder.asPredicate())) {
      return address;
    }
    if (entry.matches()) {
      throw Spelling.unknown(subject, Optional.empty(), mapOf(entry).settings(), "");
    }
    Optional<Setting> meant = Spelling.nearest(Setting.OF_NODE, text);
    if (meant.isPresent() || GROUP.matcher(variable).matches()) {
      throw Spelling.unknown(subject, meant, Setting.OF_NODE, "");
    }
    log.warn(subject + " is not a setting of Reliable Messaging and has no effect on it");
    return address;
  }

  private static Address mapOf(Matcher entry) {
    return new Address(entry.group(1).toLowerCase(Locale.ROOT), "", null);
  }

  /** The longest ending that is a setting wins; what comes before it is the name. */
  private Address parseEntry(String subject, Matcher entry) {
    Address owner = mapOf(entry);
    List<String> words = Arrays.asList(entry.group(2).split("_", -1));
    for (int i = 1; i < words.size(); i++) {
      String ending = String.join("", words.subList(i, words.size()));
      Optional<Setting> setting = Spelling.find(owner.settings(), ending, Spelling::letters);
      if (setting.isPresent()) {
        return new Address(owner.map(), name(subject, owner, words.subList(0, i)), setting.get());
      }
    }
    return Address.NODE;
  }

  private String name(String subject, Address owner, List<String> words) {
    Set<String> known = owner.isSchedule() ? scheduleNames() : queueNames.obtain();
    String given = Spelling.letters(String.join("", words));
    List<String> matches =
        known.stream().filter(name -> Spelling.letters(name).equals(given)).sorted().toList();
    if (matches.size() == 1) {
      return matches.get(0);
    }
    if (matches.size() > 1) {
      throw new ConfigurationException(
          subject + " could mean any of " + matches + ".",
          "Give the setting in a configuration file or in SPRING_APPLICATION_JSON instead.");
    }
    if (words.size() > 1) {
      throw new ConfigurationException(
          subject
              + " does not show how the name "
              + String.join("_", words)
              + " is spelt, and no other setting or listener has such a name.",
          howToSpell(owner.map()));
    }
    String name = words.get(0).toLowerCase(Locale.ROOT);
    log.warn(
        subject
            + " is taken to mean '"
            + name
            + "', a name that no other setting or listener has. "
            + howToSpell(owner.map()));
    return name;
  }

  private static String howToSpell(String map) {
    return "Spell the name once where punctuation and case survive, and the variable finds it: rm.%1$s[Orders.EU]= in a configuration file, or SPRING_APPLICATION_JSON={\"rm.%1$s[Orders.EU]\":\"\"}."
        .formatted(map);
  }

  /** Finds the destinations of the application's listeners without creating any bean. */
  private static Set<String> listenerNames(
      ConfigurableListableBeanFactory beans, Environment environment) {
    Set<String> names = new HashSet<>();
    for (String bean : beans.getBeanDefinitionNames()) {
      Class<?> type = beans.getType(bean, false);
      if (type != null && !type.getName().startsWith("org.springframework.")) {
        ReflectionUtils.doWithMethods(
            type,
            method ->
                AnnotatedElementUtils.getMergedRepeatableAnnotations(method, JmsListener.class)
                    .forEach(
                        listener ->
                            names.add(environment.resolvePlaceholders(listener.destination()))),
            ReflectionUtils.USER_DECLARED_METHODS);
      }
    }
    return names;
  }
}
