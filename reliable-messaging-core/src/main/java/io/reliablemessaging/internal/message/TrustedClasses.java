package io.reliablemessaging.internal.message;

import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;

/** The classes that an {@code ObjectMessage} may deserialize. */
public final class TrustedClasses {
  // Named one by one, because their packages also hold classes that act when deserialized.
  private static final Pattern JDK_VALUES =
      Pattern.compile(
          """
      java\\.lang\\.(Boolean|Byte|Character|Short|Integer|Long|Float|Double|Number|Enum
          |String|StringBuffer|StringBuilder)
      |java\\.math\\..+
      |java\\.time\\..+
      |java\\.net\\.URI
      |java\\.sql\\.(Date|Time|Timestamp)
      |java\\.util\\.(UUID|Date|Calendar|GregorianCalendar|TimeZone|SimpleTimeZone|Locale|Currency
          |BitSet|ArrayList|LinkedList|ArrayDeque|Vector|Stack|Hashtable|Properties
          |(Hash|LinkedHash|Tree|Enum)(Map|Set)|(Regular|Jumbo)EnumSet|CollSer
          |(Arrays|Collections|ImmutableCollections|EnumSet|AbstractMap)\\$.+)
      |java\\.util\\.concurrent\\.(ConcurrentHashMap(\\$.+)?|CopyOnWriteArray(List|Set)
          |atomic\\.Atomic(Boolean|Integer|Long)
          |locks\\.(ReentrantLock(\\$.+)?|Abstract(Ownable|Queued)Synchronizer))
      |sun\\.util\\.calendar\\.ZoneInfo
      """,
          Pattern.COMMENTS);

  /** For a reader that only checks or copies bodies, and deserializes none. */
  public static final TrustedClasses ONLY_JDK = new TrustedClasses(List.of());

  private final List<String> packages;

  /** Trusts these packages and those below them, beside the JDK's value types and collections. */
  public TrustedClasses(Collection<String> packages) {
    this.packages = List.copyOf(packages);
  }

  /** An array runs no code, and its elements are checked one by one. */
  boolean allows(Class<?> type) {
    if (type.isArray()) {
      return true;
    }
    String name = type.getPackageName();
    for (String trusted : packages) {
      if (name.equals(trusted) || name.startsWith(trusted + ".")) {
        return true;
      }
    }
    return (type.isEnum() && name.startsWith("java."))
        || JDK_VALUES.matcher(type.getName()).matches();
  }
}
