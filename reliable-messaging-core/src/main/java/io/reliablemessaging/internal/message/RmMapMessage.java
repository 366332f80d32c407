package io.reliablemessaging.internal.message;

import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A message whose body is a set of named values, kept in the order in which they were first set.
 */
public final class RmMapMessage extends RmMessage implements MapMessage {
  private final Map<String, @Nullable Object> entries = new LinkedHashMap<>();
  private @Nullable Decoder stored;

  @Override
  public boolean getBoolean(String name) throws JMSException {
    return Conversions.asBoolean(entries().get(name));
  }

  @Override
  public byte getByte(String name) throws JMSException {
    return Conversions.asByte(entries().get(name));
  }

  @Override
  public short getShort(String name) throws JMSException {
    return Conversions.asShort(entries().get(name));
  }

  @Override
  public int getInt(String name) throws JMSException {
    return Conversions.asInt(entries().get(name));
  }

  @Override
  public long getLong(String name) throws JMSException {
    return Conversions.asLong(entries().get(name));
  }

  @Override
  public float getFloat(String name) throws JMSException {
    return Conversions.asFloat(entries().get(name));
  }

  @Override
  public double getDouble(String name) throws JMSException {
    return Conversions.asDouble(entries().get(name));
  }

  @Override
  public char getChar(String name) throws JMSException {
    return Conversions.asChar(entries().get(name));
  }

  @Override
  public @Nullable String getString(String name) throws JMSException {
    return Conversions.asString(entries().get(name));
  }

  @Override
  public byte @Nullable [] getBytes(String name) throws JMSException {
    return Conversions.asBytes(getObject(name));
  }

  @Override
  public @Nullable Object getObject(String name) {
    return Conversions.detached(entries().get(name));
  }

  @Override
  public Enumeration<String> getMapNames() {
    return Collections.enumeration(new ArrayList<>(entries().keySet()));
  }

  @Override
  public boolean itemExists(String name) {
    return entries().containsKey(name);
  }

  @Override
  public void setBoolean(String name, boolean value) throws JMSException {
    setObject(name, value);
  }

  @Override
  public void setByte(String name, byte value) throws JMSException {
    setObject(name, value);
  }

  @Override
  public void setShort(String name, short value) throws JMSException {
    setObject(name, value);
  }

  @Override
  public void setInt(String name, int value) throws JMSException {
    setObject(name, value);
  }

  @Override
  public void setLong(String name, long value) throws JMSException {
    setObject(name, value);
  }

  @Override
  public void setFloat(String name, float value) throws JMSException {
    setObject(name, value);
  }

  @Override
  public void setDouble(String name, double value) throws JMSException {
    setObject(name, value);
  }

  @Override
  public void setChar(String name, char value) throws JMSException {
    setObject(name, value);
  }

  @Override
  public void setString(String name, @Nullable String value) throws JMSException {
    setObject(name, value);
  }

  @Override
  public void setBytes(String name, byte @Nullable [] value) throws JMSException {
    setObject(name, value);
  }

  @Override
  public void setBytes(String name, byte @Nullable [] value, int offset, int length)
      throws JMSException {
    setObject(name, value == null ? null : Conversions.range(value, offset, length));
  }

  @Override
  public void setObject(@Nullable String name, @Nullable Object value) throws JMSException {
    if (name == null || name.isEmpty()) {
      throw new IllegalArgumentException("The name of a map entry must not be null or empty");
    }
    checkBodyWritable();
    entries.put(name, bodyValue(value));
  }

  @Override
  public void clearBody() {
    super.clearBody();
    entries.clear();
    stored = null;
  }

  @Override
  @Nullable Object body() {
    Map<String, @Nullable Object> copy = new LinkedHashMap<>();
    entries().forEach((name, value) -> copy.put(name, Conversions.detached(value)));
    return copy.isEmpty() ? null : copy;
  }

  @Override
  boolean mayBeReadAs(Class<?> type, Object body) {
    return type == Map.class || type == Object.class;
  }

  @Override
  void writeBody(Encoder out) {
    entries()
        .forEach(
            (name, value) -> {
              out.writeValue(name);
              out.writeValue(value);
            });
  }

  @Override
  void adoptBody(Decoder in) {
    stored = in.fork();
    while (in.hasMore()) {
      in.readName();
      in.skipValue();
    }
  }

  private Map<String, @Nullable Object> entries() {
    if (stored != null) {
      while (stored.hasMore()) {
        entries.put(stored.readName(), stored.readValue());
      }
      stored = null;
    }
    return entries;
  }
}
