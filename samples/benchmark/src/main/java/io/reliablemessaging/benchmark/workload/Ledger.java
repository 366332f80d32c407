package io.reliablemessaging.benchmark.workload;

import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/**
 * Numbers each message and ticks it off on arrival, at one bit a delivery. The number is the start
 * of the body, so no provider pays for a property.
 */
final class Ledger {
  private static final int DIGITS = 8;
  private static final int CHUNK_BITS = 1 << 20;
  private static final int MOST_BODIES = 256;
  private static final int MOST_POOL_BYTES = 16 << 20;
  private static final HexFormat HEX = HexFormat.of();

  private final int bodySize;
  private final int subscribers;
  private final String[] fillers;
  private final AtomicReferenceArray<AtomicLongArray> arrived;
  private final AtomicInteger sent = new AtomicInteger();
  private final AtomicLong delivered = new AtomicLong();
  private final AtomicReference<@Nullable String> firstFault = new AtomicReference<>();
  private volatile long lastDelivery;

  Ledger(DataSize bodySize, int subscribers) {
    this(Math.toIntExact(bodySize.toBytes()), subscribers);
  }

  /** Each message is due once at each of the subscribers; a queue counts as one. */
  Ledger(int bodySize, int subscribers) {
    this.bodySize = bodySize;
    this.subscribers = subscribers;
    this.arrived = new AtomicReferenceArray<>(subscribers * (Integer.MAX_VALUE / CHUNK_BITS + 1));
    SplittableRandom random = new SplittableRandom(1);
    this.fillers = new String[Math.max(1, Math.min(MOST_BODIES, MOST_POOL_BYTES / bodySize))];
    Arrays.setAll(fillers, i -> randomText(random, bodySize - DIGITS));
  }

  private static String randomText(SplittableRandom random, int length) {
    return random
        .ints(length, '!', '~' + 1)
        .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
        .toString();
  }

  static int number(String body) {
    return HexFormat.fromHexDigits(body, 0, DIGITS);
  }

  /** The body of a message that must now arrive. */
  String nextBody() {
    int number = sent.getAndIncrement();
    return HEX.toHexDigits(number).concat(fillers[number % fillers.length]);
  }

  /** The body of a message that must never arrive. */
  String parkedBody() {
    return HEX.toHexDigits(-1).concat(fillers[0]);
  }

  void deliver(String body) {
    deliver(body, 0);
  }

  void deliver(String body, int subscriber) {
    int number = number(body);
    if (number < 0 || number >= sent.get()) {
      fault("A message arrived that was not due");
    } else if (body.length() != bodySize) {
      fault("Message " + number + " arrived with " + body.length() + " characters of " + bodySize);
    } else if (tickOff((long) number * subscribers + subscriber)) {
      lastDelivery = System.nanoTime();
      delivered.incrementAndGet();
    } else {
      fault("Message " + number + " arrived twice");
    }
  }

  private boolean tickOff(long slot) {
    int index = (int) (slot / CHUNK_BITS);
    if (arrived.get(index) == null) {
      arrived.compareAndSet(index, null, new AtomicLongArray(CHUNK_BITS / Long.SIZE));
    }
    long bit = 1L << (slot % Long.SIZE);
    int word = (int) (slot % CHUNK_BITS / Long.SIZE);
    return (arrived.get(index).getAndAccumulate(word, bit, (bits, added) -> bits | added) & bit)
        == 0;
  }

  void fault(String what) {
    firstFault.compareAndSet(null, what);
  }

  int sent() {
    return sent.get();
  }

  long delivered() {
    return delivered.get();
  }

  /** When the last message arrived, on the clock of {@link System#nanoTime}. */
  long lastDelivery() {
    return lastDelivery;
  }

  /**
   * Waits until that many messages have reached every subscriber; fails once none arrives for the
   * time given.
   */
  void await(int messages, Duration patience) {
    long due = (long) messages * subscribers;
    long began = System.nanoTime();
    while (delivered.get() < due) {
      checkFaults();
      long lastProgress = delivered.get() == 0 ? began : Math.max(began, lastDelivery);
      if (System.nanoTime() - lastProgress > patience.toNanos()) {
        throw new IllegalStateException(
            due - delivered.get() + " of " + due + " deliveries are missing");
      }
      LockSupport.parkNanos(5_000_000);
    }
    checkFaults();
  }

  void checkFaults() {
    String fault = firstFault.get();
    if (fault != null) {
      throw new IllegalStateException(fault);
    }
  }
}
