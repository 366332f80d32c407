package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.policy.Setting;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.env.OriginTrackedMapPropertySource;
import org.springframework.boot.env.PropertySourceInfo;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.StringUtils;

/**
 * One {@code rm} key and its value, as the user wrote them.
 *
 * @param exact the value with the white space around it, or null if the source made something other
 *     than text of it
 */
record Written(String source, String key, String value, @Nullable String exact) {

  /** A byte-order mark and a UTF-8 sequence, as they look when read as ISO-8859-1. */
  private static final Pattern MARK =
      Pattern.compile("(?is)(?:\\xEF\\xBB\\xBF|\\uFEFF)((?:rm|spring\\.datasource)\\..*)");

  private static final Pattern MISREAD = Pattern.compile("[\\xC2-\\xF4][\\x80-\\xBF]");

  /** A bare PORT needs its URL, so that a guessed setting such as RM_STORE_PORT=5432 is refused. */
  private static final Pattern LINK =
      Pattern.compile(
          "\\w+_(SERVICE_(HOST|PORT)=|PORT=(tcp|udp|sctp)://"
              + "|PORT_\\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?=)");

  private static final Pattern NAMED_PORT = Pattern.compile("(\\w+_SERVICE)_PORT_\\w+");

  /** Returns them in order of precedence. */
  static List<Written> allIn(ConfigurableEnvironment environment) {
    List<Written> all = new ArrayList<>();
    for (PropertySource<?> source : environment.getPropertySources()) {
      if (source instanceof EnumerablePropertySource<?> listed) {
        addListed(listed, all);
      } else if (!ConfigurationPropertySources.isAttachedConfigurationPropertySource(source)) {
        Setting.OF_NODE.stream()
            .map(setting -> "rm." + setting.key())
            .filter(source::containsProperty)
            .forEach(key -> all.add(of(source, key, key)));
      }
    }
    return all;
  }

  private static void addListed(EnumerablePropertySource<?> source, List<Written> all) {
    String prefix =
        source instanceof PropertySourceInfo info && info.getPrefix() != null
            ? info.getPrefix() + "_"
            : "";
    for (String name : source.getPropertyNames()) {
      Matcher marked = MARK.matcher(name);
      if (marked.matches()) {
        throw new ConfigurationException(
            marked.group(1)
                + " would be ignored, because its file starts with a byte-order mark ("
                + source.getName()
                + ").",
            "Save the file without a byte-order mark (BOM).");
      }
      String key =
          name.regionMatches(true, 0, prefix, 0, prefix.length())
              ? name.substring(prefix.length())
              : "";
      if (StringUtils.startsWithIgnoreCase(key, "rm.")
          || (source instanceof SystemEnvironmentPropertySource
              && StringUtils.startsWithIgnoreCase(key, "RM_")
              && !isServiceLink(name, source))) {
        all.add(of(source, name, key));
      }
    }
  }

  private static Written of(PropertySource<?> source, String name, String key) {
    String value = text(source.getProperty(name));
    if (MISREAD.matcher(key + " " + value).find()) {
      throw new ConfigurationException(
          key
              + " has UTF-8 text that was read as ISO-8859-1, as Spring Boot reads .properties files ("
              + source.getName()
              + ").",
          "Write each non-ASCII character as a \\uXXXX escape, or move the setting to application.yml.");
    }
    return new Written(source.getName(), key, value, exact(source, name));
  }

  private static @Nullable String exact(PropertySource<?> source, String name) {
    if (!(source.getProperty(name) instanceof CharSequence text)) {
      return null;
    }
    // YAML reports {} as an empty text, but unlike one that was written, it has no origin.
    boolean emptyMapping =
        text.isEmpty()
            && source instanceof OriginTrackedMapPropertySource file
            && file.getOrigin(name) == null;
    return emptyMapping ? null : text.toString();
  }

  /** Code, such as a test's dynamic properties, may give a whole list as one value. */
  private static String text(@Nullable Object value) {
    return value instanceof Collection<?> list
        ? StringUtils.collectionToCommaDelimitedString(list)
        : Objects.toString(value, "").strip();
  }

  boolean isVariable() {
    return StringUtils.startsWithIgnoreCase(key, "RM_");
  }

  /** Leaves out the value, which may be a token. */
  @Override
  public String toString() {
    return key + " in " + source;
  }

  /** Whether Kubernetes gave the pod this variable for a Service, such as {@code rm-store}. */
  private static boolean isServiceLink(String variable, PropertySource<?> source) {
    // A named port looks like a setting of a queue such as "service-port", which has no host.
    Matcher port = NAMED_PORT.matcher(variable);
    return LINK.matcher(variable + "=" + source.getProperty(variable)).lookingAt()
        || (port.matches() && source.containsProperty(port.group(1) + "_HOST"));
  }
}
