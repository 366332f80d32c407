package io.reliablemessaging.internal.transfer;

import static io.reliablemessaging.internal.transfer.Request.require;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/**
 * The body of a reply with status 200. After <em>behind</em> or <em>ahead</em>, the sender makes
 * its unanswered messages the start of a new stream.
 *
 * <pre>
 * magic         4      as in a {@link Request}
 * outcome       1      0 open, 1 full, 2 paused, 3 behind (a gap before the
 *                      first entry), 4 ahead (another batch is at its position)
 * reached       8
 * largest       8
 * count         4      of the batch's refusals so far
 * each refusal  8 + 1  a position, then 0 for too large or withdrawn, or 1 for unreadable
 * </pre>
 *
 * @param reached every position up to this one is durably stored, or among the refusals
 * @param largest the size of the largest message that the queue can take
 * @param refusals those of the request's batch, by position
 */
@SuppressWarnings("EnumOrdinal") // The ordinals are the codes on the wire.
record Reply(Outcome outcome, long reached, long largest, Map<Long, Refusal> refusals) {

  static final int MAX_BYTES = 64 << 10;

  enum Outcome {
    OPEN,
    FULL,
    PAUSED,
    /** The receiver lacks positions that it once confirmed. */
    BEHIND,
    /** The receiver has other messages at the request's positions. */
    AHEAD
  }

  enum Refusal {
    TOO_LARGE("The message is too large for the target, or for a proxy on the way to it"),
    UNREADABLE("The target cannot read the message");

    final String explanation;

    Refusal(String explanation) {
      this.explanation = explanation;
    }
  }

  byte[] encode() {
    byte[] refused = encode(refusals);
    return ByteBuffer.allocate(21 + refused.length)
        .putInt(Request.MAGIC)
        .put((byte) outcome.ordinal())
        .putLong(reached)
        .putLong(largest)
        .put(refused)
        .array();
  }

  static byte[] encode(Map<Long, Refusal> refusals) {
    ByteBuffer out = ByteBuffer.allocate(4 + 9 * refusals.size()).putInt(refusals.size());
    refusals.forEach((position, refusal) -> out.putLong(position).put((byte) refusal.ordinal()));
    return out.array();
  }

  /** Throws {@link IllegalArgumentException} for anything that is not a whole reply. */
  static Reply decode(byte[] body) {
    ByteBuffer in = ByteBuffer.wrap(body);
    try {
      require(in.getInt() == Request.MAGIC, "it is not version 1 of the transfer format");
      return new Reply(
          constant(Outcome.values(), in.get()), in.getLong(), in.getLong(), decodeRefusals(in));
    } catch (BufferUnderflowException e) {
      throw new IllegalArgumentException("it ends too early", e);
    }
  }

  static Map<Long, Refusal> decodeRefusals(ByteBuffer in) {
    Map<Long, Refusal> refusals = new HashMap<>();
    for (int left = in.getInt(); left > 0; left--) {
      refusals.put(in.getLong(), constant(Refusal.values(), in.get()));
    }
    return refusals;
  }

  private static <E> E constant(E[] constants, byte code) {
    require(code >= 0 && code < constants.length, "it has an unknown code");
    return constants[code];
  }
}
