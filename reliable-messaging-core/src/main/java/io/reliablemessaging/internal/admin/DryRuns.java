package io.reliablemessaging.internal.admin;

import io.reliablemessaging.DryRun;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.DryRunStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.StoredMessage;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * Remembers the ids of the messages that a dry run counted. No bound on ids or times would do: a
 * dead letter keeps its old id, and a send may commit long after later ones.
 */
record DryRuns(Engine engine) {

  private static final Duration KEPT = Duration.ofHours(1);
  private static final SecureRandom RANDOM = new SecureRandom();

  /** Ids in memory start at 1 in every process. This keeps them apart, and from the stored ones. */
  private static final long MEMORY_IDS = RANDOM.nextLong(Long.MIN_VALUE, Long.MIN_VALUE / 2);

  private static long idOf(Scan.Range range, StoredMessage message) {
    return (range.queue().policy().persistent() ? 0 : MEMORY_IDS) + message.id();
  }

  DryRun count(QueueEntry queue, Targets targets, Predicate<StoredMessage> counts) {
    LongStream.Builder found = LongStream.builder();
    targets.forEachPage(
        page ->
            page.messages().stream()
                .filter(counts)
                .forEach(one -> found.add(idOf(page.range(), one))));
    // A message that moves on during the count is met twice.
    long[] ids = sortedAndDistinct(found.build().toArray());
    long id = RANDOM.nextLong(Long.MAX_VALUE);
    long now = engine.now();
    var counted = new DryRunStore.Counted(queue.id(), now, encode(ids));
    engine.store().dryRuns().save(id, counted, now - KEPT.toMillis());
    return new DryRun(ids.length, "run-" + Long.toHexString(id));
  }

  /** Tells whether a dry run has counted a message. */
  BiPredicate<Scan.Range, StoredMessage> find(QueueEntry queue, String upTo) {
    DryRunStore.Counted counted =
        upTo.matches("run-\\p{XDigit}{1,16}")
            ? engine.store().dryRuns().find(Long.parseUnsignedLong(upTo.substring(4), 16))
            : null;
    if (counted == null
        || counted.queueId() != queue.id()
        || counted.at() < engine.now() - KEPT.toMillis()) {
      throw new IllegalArgumentException(
          "'upTo' is not from a dry run on queue %s in the last hour. Make the dry run again."
              .formatted(queue));
    }
    long[] ids = decode(counted.messageIds());
    // After a restart, the embedded store gives out again the ids of messages that are gone.
    long latest = engine.store().messages().isExclusive() ? counted.at() : Long.MAX_VALUE;
    return (range, one) ->
        (one.sentAt() <= latest || !range.queue().policy().persistent())
            && Arrays.binarySearch(ids, idOf(range, one)) >= 0;
  }

  private static long[] sortedAndDistinct(long[] ids) {
    Arrays.sort(ids);
    int size = 0;
    for (long id : ids) {
      if (size == 0 || id != ids[size - 1]) {
        ids[size++] = id;
      }
    }
    return size == ids.length ? ids : Arrays.copyOf(ids, size);
  }

  /** As differences, which mostly repeat. */
  private static byte[] encode(long[] ids) {
    var bytes = new ByteArrayOutputStream();
    try (var out =
        new DataOutputStream(new BufferedOutputStream(new DeflaterOutputStream(bytes)))) {
      out.writeInt(ids.length);
      for (int i = 0; i < ids.length; i++) {
        out.writeLong(ids[i] - (i == 0 ? 0 : ids[i - 1]));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  private static long[] decode(byte[] bytes) {
    var inflated = new InflaterInputStream(new ByteArrayInputStream(bytes));
    try (var in = new DataInputStream(new BufferedInputStream(inflated))) {
      long[] ids = new long[in.readInt()];
      for (int i = 0; i < ids.length; i++) {
        ids[i] = in.readLong() + (i == 0 ? 0 : ids[i - 1]);
      }
      return ids;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
