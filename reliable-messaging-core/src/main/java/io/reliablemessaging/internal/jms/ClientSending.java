package io.reliablemessaging.internal.jms;

import io.reliablemessaging.MissedTicks;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.SessionSends;
import io.reliablemessaging.internal.message.Marks;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.Schedule;
import io.reliablemessaging.internal.policy.Cron;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageProducer;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * One send of a {@link QueueClient}. Its options become properties and go through a producer, as
 * any sender's do. Messages that must be stored together are gathered from there, and sent as one.
 */
final class ClientSending implements QueueClient.Sending {

  private final RmQueueClient client;
  private final RmDestination queue;

  /** What its messages are stored with: a fan-out, mostly. */
  private final @Nullable Gathering partOf;

  private final Map<String, Object> properties = new LinkedHashMap<>();
  private int priority = Message.DEFAULT_PRIORITY;
  private long timeToLive;
  private long delay;
  private @Nullable Instant dueAt;
  private @Nullable String cron;
  private ZoneId zone = ZoneOffset.UTC;
  private @Nullable MissedTicks missed;
  private @Nullable Consumer<QueueClient> parts;

  ClientSending(RmQueueClient client, RmDestination queue, @Nullable Gathering partOf) {
    this.client = client;
    this.queue = queue;
    this.partOf = partOf;
  }

  static String text(String what, @Nullable String value) {
    if (value == null || value.isEmpty()) {
      throw new IllegalArgumentException("The " + what + " is null or empty. Give it a value.");
    }
    return value;
  }

  @Override
  public ClientSending key(String key) {
    Marks.check(text("key", key), false, false);
    return property(PropertyRules.KEY, key);
  }

  @Override
  public ClientSending after(Duration time) {
    Assert.notNull(time, "The delay is null. Give a Duration.");
    delay = RmQueueClient.millis("The delay " + time, time);
    dueAt = null;
    return this;
  }

  @Override
  public ClientSending at(Instant time) {
    client.millisUntil(time);
    dueAt = time;
    return this;
  }

  @Override
  public ClientSending replace() {
    return property(PropertyRules.REPLACE, true);
  }

  @Override
  public ClientSending cron(String expression, ZoneId newZone) {
    Assert.notNull(newZone, "The zone is null. Give one, such as ZoneOffset.UTC.");
    Cron.firing(text("cron expression", expression), newZone, client.now());
    cron = expression;
    zone = newZone;
    return this;
  }

  @Override
  public ClientSending missed(MissedTicks ticks) {
    Assert.notNull(ticks, "The rule for missed ticks is null. Give one of MissedTicks.");
    missed = ticks;
    return this;
  }

  @Override
  public ClientSending tenant(String tenant) {
    return property(PropertyRules.TENANT, text("tenant", tenant));
  }

  @Override
  public ClientSending afterAll(Consumer<QueueClient> callback) {
    Assert.notNull(callback, "The callback of afterAll is null. Give one that sends the parts.");
    parts = callback;
    return this;
  }

  @Override
  public ClientSending group(String group) {
    return property(PropertyRules.GROUP_ID, text("group", group));
  }

  @Override
  public ClientSending deduplicationId(String id) {
    return property(PropertyRules.DEDUPLICATION_ID, text("deduplication id", id));
  }

  @Override
  public ClientSending priority(int value) {
    Assert.isTrue(value >= 0 && value <= 9, () -> "The priority is " + value + ". Use 0 to 9.");
    priority = value;
    return this;
  }

  @Override
  public ClientSending timeToLive(Duration time) {
    Assert.isTrue(
        time != null && !time.isNegative(),
        () -> "The time to live is " + time + ". Use a positive time, or zero for no limit.");
    timeToLive = RmQueueClient.millis("The time to live " + time, time);
    return this;
  }

  @Override
  public ClientSending property(String name, Object value) {
    PropertyRules.checkName(name);
    try {
      PropertyRules.checkValue(name, value);
    } catch (MessageFormatException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
    properties.put(name, value);
    return this;
  }

  @Override
  public String send(Object payload) {
    checkOptions();
    List<Outgoing> all = new ArrayList<>(1);
    var own = parts == null ? null : Gathering.ofNewFanOut(client);
    int count = 0;
    if (own != null) {
      try {
        Objects.requireNonNull(parts).accept(own);
      } finally {
        count = own.close(all);
      }
    }
    Integer partCount = own == null ? null : count;
    long awaits = own == null || count == 0 ? 0 : own.fanOut;
    return client.inSession(
        session -> {
          RmMessage message = message(payload, session);
          if (partCount != null) {
            message.setIntProperty(PropertyRules.PARTS, partCount);
            message.setIntProperty(PropertyRules.FAILED_PARTS, 0);
          }
          if (cron != null) {
            // Not through a producer: the trace of this send would be in every tick.
            MissedTicks rule = Objects.requireNonNullElse(missed, MissedTicks.ONE);
            all.add(new Schedule(cron, zone, rule, timeToLive).stamp(message, queue, priority));
            store(all, 1, session);
          } else if (partOf == null && awaits == 0) {
            produce(message, producer(session));
          } else {
            all.add(gather(message, awaits, session, producer(session)));
            store(all, 1, session);
          }
          return Objects.requireNonNull(message.getJMSMessageID());
        });
  }

  @Override
  public void sendAll(Iterable<?> payloads) {
    Assert.notNull(payloads, "The payloads are null. Give an Iterable.");
    checkOptions();
    Assert.isTrue(
        cron == null && parts == null && !has(PropertyRules.DEDUPLICATION_ID),
        "A schedule, afterAll and a deduplication id suit one message. Use send in place of sendAll.");
    client.inSession(
        session -> {
          List<Outgoing> all = new ArrayList<>();
          // One delay for all, or those that are converted later would be due first.
          MessageProducer producer = producer(session);
          for (Object payload : payloads) {
            all.add(gather(message(payload, session), 0, session, producer));
          }
          store(all, all.size(), session);
          return all;
        });
  }

  private boolean has(String property) {
    return properties.get(property) != null;
  }

  private long delay() {
    return dueAt == null ? delay : client.millisUntil(dueAt);
  }

  private void checkOptions() {
    boolean replaces = Boolean.TRUE.equals(properties.get(PropertyRules.REPLACE));
    boolean deduplicates = has(PropertyRules.DEDUPLICATION_ID);
    boolean delayed = delay > 0 || dueAt != null || has(PropertyRules.DELIVER_AT);
    String key = Objects.toString(properties.get(PropertyRules.KEY), "");
    Marks.check(key.isEmpty() ? null : key, replaces, deduplicates);
    if (cron != null) {
      Assert.isTrue(
          !key.isEmpty(), "A schedule needs a key, by which it is changed and ended. Give it one.");
      Assert.isTrue(
          !delayed && !replaces && !deduplicates && parts == null,
          "A schedule goes by its cron expression and its key alone. Leave out after, at, replace, afterAll and the deduplication id.");
      Assert.isNull(
          partOf, "A schedule never ends, so it cannot be a part. Send it outside afterAll.");
    }
    Assert.isTrue(
        cron != null || missed == null,
        "Only a schedule can miss ticks. Add cron, or leave out missed.");
    Assert.isTrue(
        parts == null || !(delayed || deduplicates || timeToLive != 0),
        "A message with afterAll comes once, when its parts have ended. Give the delay, time to live or deduplication id to the parts.");
    Assert.isTrue(
        timeToLive == 0 || timeToLive > delay(),
        "The message would expire before it is due, since its time to live counts from the send. Add the delay to it.");
  }

  private RmMessage message(Object payload, RmSession session) throws JMSException {
    RmMessage message =
        payload instanceof Unconverted ready
            ? ready.message(session)
            : client.convert(payload, session);
    for (Map.Entry<String, Object> property : properties.entrySet()) {
      message.setObjectProperty(property.getKey(), property.getValue());
    }
    return message;
  }

  private MessageProducer producer(RmSession session) throws JMSException {
    MessageProducer producer = client.producer(session);
    producer.setDeliveryDelay(delay());
    return producer;
  }

  private void produce(RmMessage message, MessageProducer producer) throws JMSException {
    producer.send(queue, message, DeliveryMode.PERSISTENT, priority, timeToLive);
  }

  private Outgoing gather(
      RmMessage message, long awaits, RmSession session, MessageProducer producer)
      throws JMSException {
    List<Outgoing> one = new ArrayList<>(1);
    session.gathered = one;
    try {
      produce(message, producer);
    } finally {
      session.gathered = null;
    }
    Outgoing outgoing = one.get(0);
    return outgoing.with(outgoing.marks().inFanOuts(partOf == null ? 0 : partOf.fanOut, awaits));
  }

  /** {@code own} of the messages are this send's. The others are their parts. */
  private void store(List<Outgoing> all, int own, RmSession session) throws JMSException {
    if (partOf != null) {
      partOf.add(all, own);
    } else {
      store(all, session);
    }
  }

  static void store(List<Outgoing> all, RmSession session) throws JMSException {
    Engine engine = session.engine();
    List<SessionSends.Addressed> addressed = new ArrayList<>(all.size());
    for (Outgoing one : all) {
      addressed.add(new SessionSends.Addressed(engine.sendTarget(one.destination()), one));
    }
    if (!all.isEmpty()) {
      session.work.sends(engine).sendAll(addressed);
    }
  }
}
