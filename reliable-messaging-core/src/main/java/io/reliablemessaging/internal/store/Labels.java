package io.reliablemessaging.internal.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the application has said of a message that the store must find it by.
 *
 * @param role meaningless with no key
 * @param tenant its {@linkplain Keys#tenant key}, or 0
 * @param fanOut the id of the fan-out that it is a part of, or 0
 */
public record Labels(Keys.@Nullable WideKey key, Role role, long tenant, long fanOut) {

  public static final Labels NONE = new Labels(null, Role.PLAIN, 0, 0);

  /** The tenant of a row whose messages each have labels of their own. No tenant has this key. */
  public static final long MIXED = -1;

  /** What a message is to the others of its key. The {@link #code()} is stored. */
  public enum Role {
    PLAIN,
    /** While it waits, no older message of its key is delivered. */
    REPLACEMENT,
    /** The newest schedule of a key is the one in force. */
    SCHEDULE;

    private static final List<Role> BY_CODE = List.of(values());

    /** 0 stands for a role that the store has dropped, since it no longer matters. */
    public static Role of(int code) {
      return BY_CODE.get(Math.max(0, code - 1));
    }

    @SuppressWarnings("EnumOrdinal")
    public int code() {
      return ordinal() + 1;
    }
  }

  public static Labels of(Keys.@Nullable WideKey key, Role role, long tenant, long fanOut) {
    return key == null && tenant == 0 && fanOut == 0 ? NONE : new Labels(key, role, tenant, fanOut);
  }

  /** The first half of the key. Like the next two, it is 0 for a message with no key. */
  public long storedKey() {
    return key == null ? 0 : key.key();
  }

  public long storedCheck() {
    return key == null ? 0 : key.check();
  }

  public long storedRole() {
    return key == null ? 0 : role.code();
  }

  public boolean isMixed() {
    return tenant == MIXED;
  }

  public boolean isEmpty() {
    return key == null && tenant == 0 && fanOut == 0;
  }
}
