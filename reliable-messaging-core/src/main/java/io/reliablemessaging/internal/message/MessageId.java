package io.reliablemessaging.internal.message;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a JMSMessageID tells of where its message is stored. It reads {@code
 * ID:sender:sequence:time}, or {@code time-delay}, with both in hexadecimal milliseconds.
 *
 * @param time on the sender's clock
 */
public record MessageId(long time, long delay) {

  private static final String PREFIX = "ID:" + randomSender() + ":";
  private static final AtomicLong SEQUENCE = new AtomicLong();
  private static final Pattern END =
      Pattern.compile(":(\\p{XDigit}{11})(?:-(\\p{XDigit}{1,13}))?$");

  private static String randomSender() {
    byte[] bytes = new byte[12];
    new SecureRandom().nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }

  static String next(long time, long delay) {
    String id = PREFIX + SEQUENCE.incrementAndGet() + ":" + Long.toHexString(time);
    return delay == 0 ? id : id + "-" + Long.toHexString(delay);
  }

  /** Null for a text that is no message id. The time is 0 for an id that does not tell it. */
  public static @Nullable MessageId parse(String text) {
    if (!text.startsWith("ID:")) {
      return null;
    }
    Matcher end = END.matcher(text);
    return end.find()
        ? new MessageId(
            Long.parseLong(end.group(1), 16),
            Long.parseLong(Objects.requireNonNullElse(end.group(2), "0"), 16))
        : new MessageId(0, 0);
  }
}
