package io.reliablemessaging.internal.admin;

import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.internal.catalog.LocalListeners;
import io.reliablemessaging.internal.policy.Texts;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a node tells the others about itself, for operators. Nodes of two releases read each other's
 * reports, so a later release may only append to the encoding.
 *
 * @param queues by id; those with nothing to tell are left out
 * @param lately likewise
 */
record NodeReport(
    Map<Long, Activity> queues,
    List<LocalListeners.Entry> listeners,
    QueueSweeper.Status sweeper,
    Map<Long, Lately> lately) {

  static final NodeReport EMPTY =
      new NodeReport(Map.of(), List.of(), new QueueSweeper.Status(null, 0, false, null), Map.of());

  private static final int LONGEST_TEXT = 1000;

  /** The rates are messages a second. */
  record Activity(
      int consumers,
      int blockedProducers,
      double sends,
      double acknowledgements,
      double redeliveries) {

    static final Activity NONE = new Activity(0, 0, 0, 0, 0);

    Activity plus(Activity other) {
      return new Activity(
          consumers + other.consumers,
          blockedProducers + other.blockedProducers,
          sends + other.sends,
          acknowledgements + other.acknowledgements,
          redeliveries + other.redeliveries);
    }

    Activity ratesSince(Activity before, double seconds) {
      return new Activity(
          0,
          0,
          (sends - before.sends) / seconds,
          (acknowledgements - before.acknowledgements) / seconds,
          (redeliveries - before.redeliveries) / seconds);
    }
  }

  /** The deliveries of about the last minute, and the sends that found no room just now. */
  record Lately(long failures, long successes, long refusals) {

    static final Lately NONE = new Lately(0, 0, 0);

    Lately plus(Lately other) {
      return new Lately(
          failures + other.failures, successes + other.successes, refusals + other.refusals);
    }
  }

  /** Ignores the time of the last sweep, so that an idle node stores no reports. */
  boolean tellsNoMoreThan(NodeReport other) {
    return queues.equals(other.queues)
        && lately.equals(other.lately)
        && listeners.equals(other.listeners)
        && sweeper.lastDeleted() == other.sweeper.lastDeleted()
        && sweeper.behind() == other.sweeper.behind()
        && Objects.equals(sweeper.lastError(), other.sweeper.lastError());
  }

  byte[] encode() {
    var bytes = new ByteArrayOutputStream();
    try (var out = new DataOutputStream(bytes)) {
      out.writeInt(queues.size());
      for (Map.Entry<Long, Activity> queue : queues.entrySet()) {
        Activity activity = queue.getValue();
        out.writeLong(queue.getKey());
        out.writeInt(activity.consumers);
        out.writeInt(activity.blockedProducers);
        out.writeDouble(activity.sends);
        out.writeDouble(activity.acknowledgements);
        out.writeDouble(activity.redeliveries);
      }
      out.writeInt(listeners.size());
      for (LocalListeners.Entry listener : listeners) {
        writeText(out, listener.name());
        writeText(out, listener.destination());
        out.writeBoolean(listener.topic());
        writeText(out, listener.subscription());
        writeText(out, listener.guarantee());
        writeText(out, listener.reason());
      }
      Instant lastRun = sweeper.lastRun();
      out.writeLong(lastRun == null ? 0 : lastRun.toEpochMilli());
      out.writeLong(sweeper.lastDeleted());
      out.writeBoolean(sweeper.behind());
      writeText(out, sweeper.lastError());
      out.writeInt(lately.size());
      for (Map.Entry<Long, Lately> queue : lately.entrySet()) {
        out.writeLong(queue.getKey());
        out.writeLong(queue.getValue().failures);
        out.writeLong(queue.getValue().successes);
        out.writeLong(queue.getValue().refusals);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** A node that has stored no report has no bytes. */
  static NodeReport decode(byte[] bytes) {
    if (bytes.length == 0) {
      return EMPTY;
    }
    try (var in = new DataInputStream(new ByteArrayInputStream(bytes))) {
      Map<Long, Activity> queues = new HashMap<>();
      for (int left = in.readInt(); left > 0; left--) {
        queues.put(
            in.readLong(),
            new Activity(
                in.readInt(), in.readInt(), in.readDouble(), in.readDouble(), in.readDouble()));
      }
      List<LocalListeners.Entry> listeners = new ArrayList<>();
      for (int left = in.readInt(); left > 0; left--) {
        listeners.add(
            new LocalListeners.Entry(
                in.readUTF(),
                in.readUTF(),
                in.readBoolean(),
                readOptional(in),
                in.readUTF(),
                readOptional(in)));
      }
      long lastRun = in.readLong();
      return new NodeReport(
          queues,
          listeners,
          new QueueSweeper.Status(
              lastRun == 0 ? null : Instant.ofEpochMilli(lastRun),
              in.readLong(),
              in.readBoolean(),
              readOptional(in)),
          readLately(in));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The report of a node of format 1 ends before this. */
  private static Map<Long, Lately> readLately(DataInputStream in) throws IOException {
    Map<Long, Lately> lately = new HashMap<>();
    for (int left = in.available() == 0 ? 0 : in.readInt(); left > 0; left--) {
      lately.put(in.readLong(), new Lately(in.readLong(), in.readLong(), in.readLong()));
    }
    return lately;
  }

  private static void writeText(DataOutput out, @Nullable String text) throws IOException {
    out.writeUTF(text == null ? "" : Texts.cut(text, LONGEST_TEXT));
  }

  private static @Nullable String readOptional(DataInput in) throws IOException {
    String text = in.readUTF();
    return text.isEmpty() ? null : text;
  }
}
