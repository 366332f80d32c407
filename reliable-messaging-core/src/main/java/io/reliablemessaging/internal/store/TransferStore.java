package io.reliablemessaging.internal.store;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The positions of transfers, which commit with their messages. A relay queue uses the sender's
 * side.
 */
public interface TransferStore {

  /** How long the position of a stream is kept once its sender is known to have every answer. */
  int KEPT_DAYS = 90;

  /**
   * Takes a queue over, or returns null while another living node forwards it. The limits are those
   * of one batch.
   */
  @Nullable Outbox open(QueueEntry queue, long node, int maxMessages, long maxBytes);

  /** The node that last forwarded a queue, or 0. */
  long forwarder(long queueId);

  /** What is known to be durable of a stream, or null if none of it has arrived. */
  @Nullable Received received(long stream);

  /**
   * Commits a batch, and with it moves its stream on from a position.
   *
   * @throws Superseded if the stream is no longer there
   */
  List<Batch.Appended> receive(Batch batch, Received next, long from);

  /** Notes that the sender knows of all that has arrived, and so will send none of it again. */
  void confirm(Received stream);

  /** Any other stream stays: without its position, a resend would be stored twice. */
  void forgetConfirmed();

  /**
   * How much has arrived from one transfer queue of another system.
   *
   * @param reached the last position that was stored or refused
   * @param batch the batch which that position belongs to
   * @param refusals that batch's refusals so far, encoded, so that a resend gets the same answer
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Received(long stream, long reached, long batch, byte[] refusals) {}

  /**
   * How far a queue has got.
   *
   * @param stream a random name for this run of positions
   * @param batch a random name for the messages that were numbered last
   * @param confirmed the last position that the target has answered for
   * @param unconfirmed the messages at the positions that follow, with their data. One that has
   *     left the queue, as it may while that is of another kind, has none.
   */
  record Sent(long stream, long batch, long confirmed, List<? extends StoredMessage> unconfirmed) {}

  /**
   * A queue as the node that forwards it last committed it. One thread at a time uses it, and drops
   * it when a method throws: {@link Superseded}, for one, if another node has taken the queue over.
   */
  interface Outbox {

    /** The node's id when it took the queue over. */
    long owner();

    Sent sent();

    /** Whether the last batch left messages waiting. */
    boolean hasBacklog();

    /**
     * Settles the first unconfirmed messages. With {@code refill}, the same commit gives the next
     * batch its positions, behind the rest.
     *
     * @param refusals by position, why the target refused a message
     */
    void advance(int count, Map<Long, String> refusals, boolean refill);

    /** Makes the unconfirmed messages the first of a stream that the target has never seen. */
    void startNewStream();
  }

  /** Rolls back a commit, because another one has moved the stream since it was read. */
  final class Superseded extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public Superseded() {
      super("Another commit has moved the stream", null, false, false);
    }
  }
}
