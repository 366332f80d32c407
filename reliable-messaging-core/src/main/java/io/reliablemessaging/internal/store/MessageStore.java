package io.reliablemessaging.internal.store;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The messages of one store. Thread-safe. */
public interface MessageStore {

  /** The store's time, without asking it. */
  long now();

  /** Whether messages outlast the process. If not, a commit is too cheap to be worth sharing. */
  boolean isDurable();

  /** Whether this process alone can use the store, through one writer. */
  boolean isExclusive();

  /**
   * Appends and settles in one commit, and returns what became of each of the batch's appends.
   *
   * @throws ClaimLostException if a required claim is no longer held; nothing is written then
   */
  List<Batch.Appended> commit(Batch batch);

  /**
   * Makes a change in a commit of its own.
   *
   * @param unsentParts for each part that was cancelled before it was stored, its fan-out
   * @throws KeyChange.LockedException rather than keep a connection waiting
   */
  KeyChange.Result change(KeyChange change, List<Long> unsentParts);

  /** Prepares a change for a transaction that is not the store's. Only an exclusive store can. */
  KeyChange.Hold hold(KeyChange change);

  /** Why an append would be refused now, or null. It costs nothing while all is well. */
  @Nullable String refusal();

  /** Makes the means of claiming from a queue, which costs no I/O. */
  Claimer claimer(QueueEntry queue, Claimer.@Nullable Matcher matcher);

  /**
   * Ends claims, and ignores those that are no longer held. Returns new claims for the messages
   * that stay with this node for an immediate redelivery.
   */
  List<Claim> settle(List<Settlement> settlements);

  /**
   * Readies claims to be settled together and apart from all others. This may commit, so it must
   * precede the snapshot of an application's transaction that settles them.
   */
  void prepare(List<Claim> claims);

  /** Whether the store still shows a message as claimed by its owner. */
  boolean holds(Claim claim);

  /** One head for each queue and state in the span that has messages. Empty queues cost nothing. */
  List<Head> heads(State first, State last);

  /** Takes counts, none of which locks a message. */
  <T> T count(Function<Counts, T> count);

  Upkeep upkeep();

  Inspection inspection();

  /**
   * Says that a queue has messages in a state.
   *
   * @param time when the first is due or, if delivered, was acknowledged; meaningless otherwise
   */
  record Head(State state, long queueId, long time) {}
}
