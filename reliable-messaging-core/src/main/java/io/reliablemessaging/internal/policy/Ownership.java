package io.reliablemessaging.internal.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reliablemessaging.OnExpiry;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Records which application gave each of a queue's stored settings. Beside the value in force,
 * {@code <key>=value}, each application that gives the key has an owner line, {@code
 * by.<application>/<key>=value}. A value that matches no owner line has no owner: a release that
 * knows no owners wrote it.
 */
public final class Ownership {

  /** The name of an application that has none, or the start of one that was made up for it. */
  public static final String UNNAMED = "unnamed";

  private static final String OWNER_LINE = "by.";

  private final String application;
  private final String prefix;

  public Ownership(@Nullable String application) {
    this.application = application == null ? UNNAMED : application;
    this.prefix = OWNER_LINE + URLEncoder.encode(this.application, UTF_8) + "/";
  }

  /** Whether other applications may go by the same name. */
  public boolean isAnonymous() {
    return application.equals(UNNAMED);
  }

  public boolean hasOwnerLineIn(Map<String, String> stored) {
    return stored.keySet().stream().anyMatch(key -> key.startsWith(prefix));
  }

  /** Whether this application gave the key, or gives now the value that has no owner. */
  public boolean owns(Map<String, String> stored, String key, String value) {
    return stored.containsKey(prefix + key)
        || (value.equals(stored.get(key)) && !ownedValues(stored, key).contains(value));
  }

  /** Puts values in force, and leaves the other keys alone. */
  public Map<String, String> give(Map<String, String> stored, Map<String, String> own) {
    Map<String, String> result = new TreeMap<>(stored);
    own.forEach(
        (key, value) -> {
          if (!isUnnamed(prefix)) {
            // An unnamed owner of this key may be this application, before it was given a name.
            result.keySet().removeIf(line -> isUnnamed(line) && line.endsWith("/" + key));
          }
          result.put(key, value);
          result.put(prefix + key, value);
        });
    return result;
  }

  /**
   * Gives these values and ends the application's others. A value that has no owner may be this
   * application's too, so it ends if it loses messages.
   *
   * @param unsure whether an owner line with this name may be another application's
   */
  public Map<String, String> restate(
      Map<String, String> stored, Map<String, String> own, boolean unsure) {
    Map<String, String> result = new TreeMap<>(stored);
    stored.forEach(
        (line, value) -> {
          if (line.startsWith(prefix)) {
            String key = line.substring(prefix.length());
            if (!own.containsKey(key) && (!unsure || losesMessages(key, value))) {
              result.remove(line);
              endUnlessOwned(result, key, value);
            }
          } else if (losesMessages(line, value)) {
            endUnlessOwned(result, line, value);
          }
        });
    return give(result, own);
  }

  /** Another application's value, if there is one, takes the place of one that ends. */
  private static void endUnlessOwned(Map<String, String> settings, String key, String value) {
    List<String> owned = ownedValues(settings, key);
    if (value.equals(settings.get(key)) && !owned.contains(value)) {
      settings.compute(key, (same, ended) -> owned.isEmpty() ? null : owned.get(0));
    }
  }

  private static List<String> ownedValues(Map<String, String> stored, String key) {
    return stored.entrySet().stream()
        .filter(entry -> isOwnerLine(entry.getKey()) && entry.getKey().endsWith("/" + key))
        .map(Map.Entry::getValue)
        .toList();
  }

  public static boolean isOwnerLine(String key) {
    return key.startsWith(OWNER_LINE);
  }

  private static boolean isUnnamed(String line) {
    return line.startsWith(OWNER_LINE + UNNAMED + "/")
        || line.startsWith(OWNER_LINE + UNNAMED + "%3A");
  }

  private static boolean losesMessages(String key, String value) {
    return (is("time-to-live", key) && !value.equals(Setting.text(Duration.ZERO)))
        || (is("on-expiry", key) && value.equals(Setting.text(OnExpiry.DISCARD)));
  }

  private static boolean is(String setting, String key) {
    return key.equals(setting) || key.equals(Setting.DEFAULTS + setting);
  }
}
