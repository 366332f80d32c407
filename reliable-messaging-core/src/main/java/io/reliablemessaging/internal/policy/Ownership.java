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
 * One application's part in a queue's stored settings. Beside the value in force under its key,
 * each application that gives the key has a claim, {@code by.<application>/<key>}, with its value.
 * Releases that know no claims keep them as they are, and write values that match none.
 */
public final class Ownership {

  /** The name of an application that has none, or the start of one that was made up for it. */
  public static final String UNNAMED = "unnamed";

  private static final String CLAIM = "by.";

  private final String application;
  private final String prefix;

  public Ownership(@Nullable String application) {
    this.application = application == null ? UNNAMED : application;
    this.prefix = CLAIM + URLEncoder.encode(this.application, UTF_8) + "/";
  }

  /** Whether other applications may go by the same name. */
  public boolean isAnonymous() {
    return application.equals(UNNAMED);
  }

  public boolean hasClaimIn(Map<String, String> stored) {
    return stored.keySet().stream().anyMatch(key -> key.startsWith(prefix));
  }

  /** Whether this application gave the key, or gives now the value that nobody has claimed. */
  public boolean owns(Map<String, String> stored, String key, String value) {
    return stored.containsKey(prefix + key)
        || (value.equals(stored.get(key)) && !claims(stored, key).contains(value));
  }

  /** Puts values in force, and leaves the other keys alone. */
  public Map<String, String> give(Map<String, String> stored, Map<String, String> own) {
    Map<String, String> result = new TreeMap<>(stored);
    own.forEach(
        (key, value) -> {
          if (!isMadeUp(prefix)) {
            // The application may have just been given its name.
            result.keySet().removeIf(claim -> isMadeUp(claim) && claim.endsWith("/" + key));
          }
          result.put(key, value);
          result.put(prefix + key, value);
        });
    return result;
  }

  /**
   * Gives these values and ends the application's others. A value that nobody has claimed may be
   * this application's too, so it ends if it loses messages.
   *
   * @param unsure whether a claim under this name may be another application's
   */
  public Map<String, String> restate(
      Map<String, String> stored, Map<String, String> own, boolean unsure) {
    Map<String, String> result = new TreeMap<>(stored);
    stored.forEach(
        (claim, value) -> {
          if (claim.startsWith(prefix)) {
            String key = claim.substring(prefix.length());
            if (!own.containsKey(key) && (!unsure || losesMessages(key, value))) {
              result.remove(claim);
              endUnlessClaimed(result, key, value);
            }
          } else if (losesMessages(claim, value)) {
            endUnlessClaimed(result, claim, value);
          }
        });
    return give(result, own);
  }

  /** Another application's value, if there is one, takes the place of one that ends. */
  private static void endUnlessClaimed(Map<String, String> settings, String key, String value) {
    List<String> claimed = claims(settings, key);
    if (value.equals(settings.get(key)) && !claimed.contains(value)) {
      settings.compute(key, (same, ended) -> claimed.isEmpty() ? null : claimed.get(0));
    }
  }

  private static List<String> claims(Map<String, String> stored, String key) {
    return stored.entrySet().stream()
        .filter(entry -> isClaim(entry.getKey()) && entry.getKey().endsWith("/" + key))
        .map(Map.Entry::getValue)
        .toList();
  }

  public static boolean isClaim(String key) {
    return key.startsWith(CLAIM);
  }

  private static boolean isMadeUp(String claim) {
    return claim.startsWith(CLAIM + UNNAMED + "/") || claim.startsWith(CLAIM + UNNAMED + "%3A");
  }

  private static boolean losesMessages(String key, String value) {
    return (is(Setting.TIME_TO_LIVE, key) && !value.equals(Setting.text(Duration.ZERO)))
        || (is(Setting.ON_EXPIRY, key) && value.equals(Setting.text(OnExpiry.DISCARD)));
  }

  private static boolean is(Setting<?> setting, String key) {
    return key.equals(setting.key()) || key.equals(setting.defaultsKey());
  }
}
