package io.reliablemessaging.internal.message;

import io.reliablemessaging.QueueClient;
import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * What a send says of its message beside the standard headers. The first three come from
 * properties.
 *
 * @param schedule whether it is a {@link Schedule}
 * @param partOf the id of the fan-out that it is a part of, or 0
 * @param awaits the id of the fan-out whose parts it waits for, or 0
 */
public record Marks(
    @Nullable String key,
    boolean replaces,
    @Nullable String tenant,
    boolean schedule,
    long partOf,
    long awaits) {

  private static final Marks NONE = new Marks(null, false, null, false, 0, 0);

  static Marks of(RmMessage message, @Nullable String deduplicationId) throws JMSException {
    String key = Outgoing.text(message, PropertyRules.KEY);
    String tenant = Outgoing.text(message, PropertyRules.TENANT);
    Object replace = message.getObjectProperty(PropertyRules.REPLACE);
    if (key == null && tenant == null && replace == null) {
      return NONE;
    }
    boolean replaces = "true".equalsIgnoreCase(String.valueOf(replace));
    try {
      Assert.isTrue(
          replace == null || replaces || "false".equalsIgnoreCase(replace.toString()),
          "The property " + PropertyRules.REPLACE + " must be true or false.");
      check(key, replaces, deduplicationId != null);
    } catch (IllegalArgumentException e) {
      throw new MessageFormatException(e.getMessage());
    }
    return new Marks(key, replaces, tenant, false, 0, 0);
  }

  /** Throws an IllegalArgumentException unless these go together. */
  public static void check(@Nullable String key, boolean replaces, boolean deduplicates) {
    int most = QueueClient.MAX_KEY_LENGTH;
    if (key != null && key.length() > most && key.codePointCount(0, key.length()) > most) {
      throw new IllegalArgumentException(
          "The key has %d characters. Use at most %d, or a hash of it."
              .formatted(key.codePointCount(0, key.length()), most));
    }
    Assert.isTrue(
        !replaces || key != null, "A message without a key can replace nothing. Give it a key.");
    Assert.isTrue(
        !replaces || !deduplicates,
        "A message that replaces others might be dropped as a duplicate, and leave none. Use replace or a deduplication id.");
  }

  public Marks asSchedule() {
    return new Marks(key, replaces, tenant, true, partOf, awaits);
  }

  public Marks inFanOuts(long newPartOf, long newAwaits) {
    return new Marks(key, replaces, tenant, schedule, newPartOf, newAwaits);
  }
}
