package io.reliablemessaging.internal.store;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** Fixed-size keys for users' text, so that no collation or length limit takes part in a match. */
public final class Keys {

  public static final int TENANT_BITS = 53;

  private Keys() {}

  /** A 64-bit key that is never 0. It is stored, so it must never change. */
  public static long of(String text) {
    return nonZero(digest(text).getLong());
  }

  /** A 128-bit key, for where a collision would drop a message. */
  public static WideKey wide(long queueId, String id) {
    ByteBuffer digest = digest(queueId + ":" + id);
    return new WideKey(nonZero(digest.getLong()), digest.getLong());
  }

  /** A tenant's key, which is positive and short enough to be part of a message's place. */
  public static long tenant(String name) {
    return nonZero(of(name) >>> (Long.SIZE - TENANT_BITS));
  }

  private static long nonZero(long key) {
    return key == 0 ? 1 : key;
  }

  private static ByteBuffer digest(String text) {
    // Chars, not an encoding: that would give all lone surrogates one key.
    ByteBuffer chars = ByteBuffer.allocate(2 * text.length());
    chars.asCharBuffer().put(text);
    try {
      return ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(chars.array()));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * A deduplication id or a message's key: {@code key} is looked up and {@code check} confirms it.
   */
  public record WideKey(long key, long check) {}
}
