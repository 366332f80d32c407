package io.reliablemessaging.internal.message;

import jakarta.jms.MessageFormatException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputFilter;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ConfigurableObjectInputStream;
import org.springframework.util.ClassUtils;

/** Deserializes one object, within the allow-list and limits on what a few bytes may cost. */
final class GuardedObjectInput extends ConfigurableObjectInputStream {
  static final int MAX_DEPTH = 100;
  static final int MAX_REFERENCES = 1_000_000;
  static final int MAX_NESTED_ELEMENTS = 20_000_000;

  /** A sparse hash table has several slots for each entry that the stream holds. */
  private static final int ARRAY_SLOTS_PER_BYTE = 8;

  private final TrustedClasses trusted;
  private final IdentityHashMap<Object, Long> nestedElements = new IdentityHashMap<>();
  private long arraySlotsLeft;
  private @Nullable String refusal;

  private GuardedObjectInput(ByteBuffer bytes, TrustedClasses trusted) throws IOException {
    super(
        new ByteArrayInputStream(bytes.array(), bytes.arrayOffset(), bytes.limit()),
        ClassUtils.getDefaultClassLoader(),
        /* acceptProxyClasses= */ false);
    this.trusted = trusted;
    this.arraySlotsLeft = (long) ARRAY_SLOTS_PER_BYTE * bytes.limit();
    // Merged, so that a filter set for the whole JVM still applies.
    setObjectInputFilter(ObjectInputFilter.merge(this::check, getObjectInputFilter()));
    enableResolveObject(true);
  }

  static @Nullable Serializable read(ByteBuffer bytes, TrustedClasses trusted)
      throws MessageFormatException {
    try (GuardedObjectInput in = new GuardedObjectInput(bytes, trusted)) {
      return in.readWithinLimits();
    } catch (IOException | ClassNotFoundException | RuntimeException e) {
      throw Conversions.malformed("Cannot deserialize the ObjectMessage: " + e, e);
    }
  }

  private @Nullable Serializable readWithinLimits() throws IOException, ClassNotFoundException {
    try {
      return (Serializable) readObject();
    } catch (IOException e) {
      throw refusal == null ? e : new InvalidObjectException(refusal);
    } catch (StackOverflowError e) {
      throw new InvalidObjectException("a hashed collection contains itself");
    }
  }

  private ObjectInputFilter.Status check(ObjectInputFilter.FilterInfo info) {
    Class<?> type = info.serialClass();
    arraySlotsLeft -= Math.max(0, info.arrayLength());
    if (info.depth() > MAX_DEPTH) {
      refusal = "objects are nested more than " + MAX_DEPTH + " deep";
    } else if (info.references() > MAX_REFERENCES) {
      refusal = "it has more than " + MAX_REFERENCES + " objects and references";
    } else if (arraySlotsLeft < 0) {
      refusal = "it declares arrays or collections far larger than the message";
    } else if (type != null && !trusted.allows(type)) {
      refusal =
          type.getName()
              + " is not trusted; if it is safe, add "
              + type.getPackageName()
              + " to rm.trusted-packages";
    }
    return refusal == null ? ObjectInputFilter.Status.UNDECIDED : ObjectInputFilter.Status.REJECTED;
  }

  /**
   * Hashing a collection visits a shared child once for each path to it, so a few kilobytes of
   * nested sets can take years. This counts those paths before the parent hashes the collection.
   */
  @Override
  protected Object resolveObject(Object object) throws IOException {
    long count = 0;
    if (object.getClass().getPackageName().startsWith("java.util")) {
      try {
        if (object instanceof Collection<?> elements) {
          count = countPaths(elements);
        } else if (object instanceof Map<?, ?> map) {
          count = countPaths(map.keySet()) + countPaths(map.values());
        } else if (object instanceof Map.Entry<?, ?> entry) {
          count = countPaths(Arrays.asList(entry.getKey(), entry.getValue()));
        }
      } catch (RuntimeException unfinished) {
        // In a cyclic graph, a view cannot be walked until the collection behind it is read.
        return object;
      }
    }
    if (count > MAX_NESTED_ELEMENTS) {
      throw new InvalidObjectException(
          "its collections nest more than " + MAX_NESTED_ELEMENTS + " elements");
    }
    if (count > 0) {
      nestedElements.put(object, count);
    }
    return object;
  }

  private long countPaths(Collection<?> elements) {
    long count = 0;
    for (Object element : elements) {
      count += 1 + nestedElements.getOrDefault(element, 0L);
    }
    return count;
  }
}
