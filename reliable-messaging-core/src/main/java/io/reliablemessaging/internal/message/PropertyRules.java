package io.reliablemessaging.internal.message;

import jakarta.jms.MessageFormatException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Which names and values a message property may have, and which of them a send stores. */
public final class PropertyRules {
  public static final String GROUP_ID = "JMSXGroupID";
  public static final String DEDUPLICATION_ID = "JMS_RM_DeduplicationId";
  public static final String KEY = "JMS_RM_Key";
  public static final String REPLACE = "JMS_RM_Replace";
  public static final String DELIVER_AT = "JMS_RM_DeliverAt";
  public static final String TENANT = "JMS_RM_Tenant";
  public static final String PARTS = "JMS_RM_Parts";
  public static final String FAILED_PARTS = "JMS_RM_FailedParts";
  public static final String PAYLOAD_TYPE = "JMS_RM_PayloadType";
  public static final String SHARD = "JMS_RM_Shard";
  public static final String DELIVERY_COUNT = "JMSXDeliveryCount";
  public static final String ORIGINAL_QUEUE = "JMS_RM_OriginalQueue";
  public static final String DEAD_REASON = "JMS_RM_DeadReason";
  public static final String LAST_ERROR = "JMS_RM_LastError";

  private static final List<String> SELECTOR_WORDS =
      List.of("NULL", "TRUE", "FALSE", "NOT", "AND", "OR", "BETWEEN", "LIKE", "IN", "IS", "ESCAPE");

  private PropertyRules() {}

  /** Whether the selector grammar reserves this word, in any case. */
  public static boolean isSelectorWord(String word) {
    for (String reserved : SELECTOR_WORDS) {
      if (reserved.equalsIgnoreCase(word)) {
        return true;
      }
    }
    return false;
  }

  /** Section 3.5.1 asks for a selector identifier. Tracing headers also need hyphens and dots. */
  public static void checkName(@Nullable String name) {
    if (name == null || name.isEmpty()) {
      throw new IllegalArgumentException("A property name must not be null or empty");
    }
    if (isSelectorWord(name)) {
      throw new IllegalArgumentException(
          "The property name '" + name + "' is a reserved word of selectors; choose another");
    }
    for (int i = 0; i < name.length(); ) {
      int c = name.codePointAt(i);
      if (i == 0 ? !Character.isJavaIdentifierStart(c) : !isNamePart(c)) {
        throw new IllegalArgumentException(
            String.format(
                Locale.ROOT,
                "A property name cannot have U+%04X after '%s'; start with a letter, '_' or '$', and go on with those, digits, '-' or '.'",
                c,
                name.substring(0, i)));
      }
      i += Character.charCount(c);
    }
  }

  private static boolean isNamePart(int c) {
    return c == '-'
        || c == '.'
        || (Character.isJavaIdentifierPart(c) && !Character.isIdentifierIgnorable(c));
  }

  public static void checkValue(String name, @Nullable Object value) throws MessageFormatException {
    if (value != null && !isValue(value)) {
      throw new MessageFormatException(
          "Property '"
              + name
              + "' cannot hold a "
              + value.getClass().getTypeName()
              + "; use a String, boolean, byte, short, int, long, float or double");
    }
  }

  static boolean isValue(Object value) {
    return value instanceof String
        || value instanceof Integer
        || value instanceof Long
        || value instanceof Boolean
        || value instanceof Double
        || value instanceof Float
        || value instanceof Short
        || value instanceof Byte;
  }

  /** Properties about one delivery or one send are not stored, so that forwarding starts afresh. */
  static boolean isStored(String name) {
    return switch (name) {
      case DELIVERY_COUNT,
          SHARD,
          ORIGINAL_QUEUE,
          DEAD_REASON,
          LAST_ERROR,
          REPLACE,
          DELIVER_AT,
          BrokerScheduling.DELAY,
          BrokerScheduling.DELIVERY_TIME ->
          false;
      default -> true;
    };
  }
}
