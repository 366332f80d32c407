package io.reliablemessaging.internal.store;

import io.reliablemessaging.internal.policy.Texts;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What only operators ask of a message's past. It follows the message from queue to queue.
 *
 * @param failures the first and the latest, oldest first
 * @param acknowledgedBy the {@link Host} that acknowledged it, if it is retained
 */
public record Trail(List<Attempt> failures, @Nullable String acknowledgedBy) {

  public static final Trail NONE = new Trail(List.of(), null);

  private static final int MOST_FAILURES = 10;

  /** Each change of state copies the failures, and the last error is stored in full anyway. */
  private static final int LONGEST_ERROR = 500;

  /** A delivery that failed. They are numbered from 1, over the message's whole life. */
  public record Attempt(int number, long at, long queueId, String host, @Nullable String error) {}

  /** How many deliveries have failed. */
  public int attempts() {
    return failures.isEmpty() ? 0 : failures.get(failures.size() - 1).number;
  }

  Trail failed(long at, long queueId, @Nullable String error) {
    List<Attempt> all = new ArrayList<>(failures);
    String start = error == null ? null : Texts.cut(error, LONGEST_ERROR);
    all.add(new Attempt(attempts() + 1, at, queueId, Host.NAME, start));
    if (all.size() > MOST_FAILURES) {
      all.remove(1);
    }
    return new Trail(List.copyOf(all), null);
  }

  /** The column {@code failures}, which is NULL with none. */
  public byte @Nullable [] encodeFailures() {
    if (failures.isEmpty()) {
      return null;
    }
    var bytes = new ByteArrayOutputStream();
    try (var out = new DataOutputStream(bytes)) {
      out.writeByte(failures.size());
      for (Attempt one : failures) {
        out.writeInt(one.number);
        out.writeLong(one.at);
        out.writeLong(one.queueId);
        out.writeUTF(one.host);
        out.writeUTF(Objects.requireNonNullElse(one.error, ""));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** Damaged failures are left out, since they must not keep a message from being delivered. */
  public static Trail of(byte @Nullable [] failures, @Nullable String acknowledgedBy) {
    if (failures == null) {
      return new Trail(List.of(), acknowledgedBy);
    }
    List<Attempt> all = new ArrayList<>();
    try (var in = new DataInputStream(new ByteArrayInputStream(failures))) {
      for (int left = in.readByte(); left > 0; left--) {
        all.add(new Attempt(in.readInt(), in.readLong(), in.readLong(), in.readUTF(), error(in)));
      }
    } catch (IOException e) {
      all.clear();
    }
    return new Trail(List.copyOf(all), acknowledgedBy);
  }

  private static @Nullable String error(DataInputStream in) throws IOException {
    String text = in.readUTF();
    return text.isEmpty() ? null : text;
  }
}
