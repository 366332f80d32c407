package io.reliablemessaging.internal.jms;

import io.reliablemessaging.QueueClient;
import io.reliablemessaging.internal.message.Outgoing;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.util.Assert;

/** A client whose sends are stored together, such as the one that a fan-out's callback gets. */
public final class Gathering implements QueueClient {

  private static final SecureRandom IDS = new SecureRandom();

  /** The fan-out that its messages are parts of, or 0. */
  final long fanOut;

  private final RmQueueClient client;

  // Guarded by this.
  private final List<Outgoing> messages = new ArrayList<>();
  private int parts;
  private boolean closed;

  private Gathering(RmQueueClient client, long fanOut) {
    this.client = client;
    this.fanOut = fanOut;
  }

  /** The id is positive, since it is a place, and random, so that it costs no statement. */
  static Gathering ofNewFanOut(RmQueueClient client) {
    return new Gathering(client, IDS.nextLong(1, Long.MAX_VALUE));
  }

  /** Stores all or none of what the callback sends, to whichever queues. */
  public static void together(RmQueueClient client, Consumer<QueueClient> sends) {
    var gathering = new Gathering(client, 0);
    sends.accept(gathering);
    List<Outgoing> all = new ArrayList<>();
    gathering.close(all);
    client.inSession(
        session -> {
          ClientSending.store(all, session);
          return all;
        });
  }

  /** Adds so many parts, among messages that also hold the parts of those. */
  synchronized void add(List<Outgoing> more, int count) {
    Assert.state(
        !closed,
        "The callback of afterAll has returned, so its fan-out can take no further part. Send all parts within it.");
    messages.addAll(more);
    parts += count;
  }

  /** Takes no more, adds what it has to a list, and returns the number of parts. */
  synchronized int close(List<Outgoing> into) {
    closed = true;
    into.addAll(messages);
    return parts;
  }

  @Override
  public Sending to(String queue) {
    return new ClientSending(client, RmQueueClient.queue(queue), this);
  }

  @Override
  public long cancel(String queue, String key) {
    return client.cancel(queue, key);
  }

  @Override
  public long reschedule(String queue, String key, Instant dueAt) {
    return client.reschedule(queue, key, dueAt);
  }
}
