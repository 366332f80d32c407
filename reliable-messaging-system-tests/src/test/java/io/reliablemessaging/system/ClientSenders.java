package io.reliablemessaging.system;

import io.reliablemessaging.MissedTicks;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.system.ClientCalls.Outcome;
import io.reliablemessaging.system.Event.Kind;
import io.reliablemessaging.system.NodeApplication.Settings;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.awaitility.Awaitility;

/** The traffic of the lanes that use the {@link QueueClient}. */
final class ClientSenders {

  private static final Log LOG = LogFactory.getLog(ClientSenders.class);
  private static final String SCHEDULE = "every-second";
  private static final Duration LONG_DELAY = Duration.ofSeconds(1);

  /** Far more than two readings of the store's clock can differ by. */
  private static final Duration CLOCK_MARGIN = Duration.ofMillis(500);

  /** A message that is about to be sent. */
  private record Planned(Lane lane, long id, Duration delay, Instant plannedAt) {

    /** Half of them surely wait for their removal. The others race with the listeners. */
    static Planned of(Lane lane, long id, SplittableRandom random) {
      Duration delay = random.nextBoolean() ? LONG_DELAY : shortDelay(random);
      return new Planned(lane, id, delay, Instant.now());
    }

    boolean cannotBeDue() {
      return Instant.now().isBefore(plannedAt.plus(delay).minus(CLOCK_MARGIN));
    }
  }

  private final int node;
  private final Ledger ledger;
  private final QueueClient queues;
  private final ClientCalls calls;
  private final AtomicLong nextId;

  ClientSenders(
      Settings settings, Ledger ledger, QueueClient queues, ClientCalls calls, AtomicLong nextId) {
    this.node = settings.number();
    this.ledger = ledger;
    this.queues = queues;
    this.calls = calls;
    this.nextId = nextId;
  }

  /** Returns how many messages it has tried to send. */
  int sendSome(Lane lane, SplittableRandom random) {
    int size = 1 + random.nextInt(lane.largestBatch);
    long first = nextId.getAndAdd(size);
    switch (lane) {
      case CANCELLED -> sendAndChange(first, random);
      case REPLACED -> sendVersions(first, size, random);
      case TICK -> schedule();
      case FAN_OUT -> fanOut(first, size, random);
      case TENANTS -> sendForTenants(first, size, random);
      default -> throw new IllegalArgumentException(lane.toString());
    }
    return size;
  }

  private void sendAndChange(long id, SplittableRandom random) {
    Lane lane = Lane.CANCELLED;
    Planned message = Planned.of(lane, id, random);
    if (calls.make(lane, id, 1, random, () -> send(queues, message)) != Outcome.CONFIRMED) {
      return;
    }
    LockSupport.parkNanos(shortDelay(random).toNanos());
    if (random.nextInt(4) > 0) {
      cancel(message, random);
    } else {
      Instant dueAt = Instant.now().plus(shortDelay(random));
      calls.make(
          lane,
          nextId.getAndIncrement(),
          0,
          random,
          () -> queues.reschedule(lane.queue(), key(id), dueAt));
    }
  }

  private void cancel(Planned message, SplittableRandom random) {
    long batch = nextId.getAndIncrement();
    calls.make(
        message.lane,
        batch,
        0,
        random,
        () -> {
          record(Kind.REMOVING, message, batch);
          long count = queues.cancel(message.lane.queue(), key(message.id));
          record(
              count > 0 || message.cannotBeDue() ? Kind.WAS_WAITING : Kind.NOT_COUNTED,
              message,
              batch);
        });
  }

  /** Sends messages of one key, each in place of the one before. */
  private void sendVersions(long first, int size, SplittableRandom random) {
    Lane lane = Lane.REPLACED;
    Planned stored = null;
    for (long id = first; id < first + size; id++) {
      Planned older = stored;
      Planned version = Planned.of(lane, id, random);
      Outcome outcome =
          calls.make(
              lane,
              id,
              1,
              random,
              () -> {
                if (older != null) {
                  record(Kind.REMOVING, older, version.id);
                }
                to(queues, lane)
                    .key(key(first))
                    .replace()
                    .after(version.delay)
                    .send(body(version.id));
              });
      if (outcome == Outcome.UNKNOWN) {
        // It may still commit, and then be newer than the next.
        return;
      }
      if (outcome == Outcome.CONFIRMED) {
        if (older != null && older.cannotBeDue()) {
          record(Kind.WAS_WAITING, older, id);
        }
        stored = version;
      }
    }
  }

  /** Every node sends the one schedule again and again, which must cost no tick and add none. */
  private void schedule() {
    try {
      to(queues, Lane.TICK)
          .key(SCHEDULE)
          .cron("* * * * * *", ZoneOffset.UTC)
          .missed(MissedTicks.ALL)
          .send("");
      long owed = Instant.now().plus(CLOCK_MARGIN).getEpochSecond() + 1;
      ledger.append(new Event(Kind.SCHEDULED, node, Lane.TICK, owed, 0));
    } catch (RuntimeException e) {
      LOG.warn("No confirmation for the schedule: " + e);
    }
  }

  void endSchedule() {
    Awaitility.await()
        .forever()
        .pollDelay(Duration.ZERO)
        .ignoreExceptions()
        .untilAsserted(() -> queues.cancel(Lane.TICK.queue(), SCHEDULE));
  }

  private void fanOut(long id, int size, SplittableRandom random) {
    List<Planned> parts =
        LongStream.range(id + 1, id + size)
            .mapToObj(
                part ->
                    random.nextInt(4) == 0
                        ? Planned.of(Lane.PART, part, random)
                        : new Planned(Lane.PART, part, Duration.ZERO, Instant.now()))
            .toList();
    Runnable send =
        () ->
            to(queues, Lane.FAN_OUT)
                .afterAll(client -> parts.forEach(part -> send(client, part)))
                .send(body(id));
    if (calls.make(Lane.FAN_OUT, id, size, random, send) == Outcome.CONFIRMED) {
      parts.stream().filter(part -> !part.delay.isZero()).forEach(part -> cancel(part, random));
    }
  }

  /** A burst of one tenant's messages is more than its limit lets through at once. */
  private void sendForTenants(long first, int size, SplittableRandom random) {
    Lane lane = Lane.TENANTS;
    LongStream.range(first, first + size)
        .boxed()
        .collect(Collectors.groupingBy(Lane::tenant))
        .forEach(
            (tenant, ids) -> {
              List<String> bodies = ids.stream().map(ClientSenders::body).toList();
              calls.make(
                  lane,
                  ids.get(0),
                  ids.size(),
                  random,
                  () -> to(queues, lane).tenant(tenant).sendAll(bodies));
            });
  }

  private static void send(QueueClient client, Planned message) {
    to(client, message.lane).key(key(message.id)).after(message.delay).send(body(message.id));
  }

  private static QueueClient.Sending to(QueueClient client, Lane lane) {
    return client.to(lane.queue()).property("lane", lane.name());
  }

  private static Duration shortDelay(SplittableRandom random) {
    return Duration.ofMillis(random.nextInt(30));
  }

  private static String key(long id) {
    return "key-" + id;
  }

  private static String body(long id) {
    return Long.toString(id);
  }

  private void record(Kind kind, Planned message, long batch) {
    ledger.append(new Event(kind, node, message.lane, message.id, batch));
  }
}
