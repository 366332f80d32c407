package io.reliablemessaging.internal.store;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;

/** Claims from one queue, and remembers how far it has read. One thread at a time uses it. */
public interface Claimer {

  /** Claims the next messages in one transaction. */
  Result claim(Request request);

  /**
   * Does the upkeep of what it remembers, which consumers need not wait for. Returns true if claims
   * have overlooked a message, and will now find it.
   */
  boolean tend();

  /** Whether hand-overs get dearer until there is a claim. Any thread may ask. */
  boolean wantsClaim();

  /** A consumer's selector. */
  interface Matcher {

    /** The key of the correlation id that every match has, or 0. */
    long correlationKey();

    boolean matches(StoredMessage message, byte[] data);
  }

  /**
   * What consumers have room for. With a limit of 0 a claim only makes messages ready.
   *
   * @param dueFrom a time from which delayed messages or retries may have become due, or {@link
   *     Times#NEVER}
   * @param finishedGroups groups whose next message may now go
   * @param followers how many of the messages may be {@linkplain Claim#follows() followers}
   * @param lastHeld for each group that may get followers, the id of the caller's last message of
   *     it
   * @param settledTogether whether consumers are likely to settle neighbours in one go
   * @param suspectPermit a claim takes it to hold a crash suspect, and its caller releases it
   */
  record Request(
      long owner,
      int limit,
      long bytes,
      long dueFrom,
      Set<Long> finishedGroups,
      int followers,
      Map<Long, Long> lastHeld,
      boolean settledTogether,
      Semaphore suspectPermit) {

    public boolean due() {
      return dueFrom != Times.NEVER;
    }

    /** The same, with nothing to make ready. */
    public Request withoutHints() {
      return new Request(
          owner,
          limit,
          bytes,
          Times.NEVER,
          Set.of(),
          followers,
          lastHeld,
          settledTogether,
          suspectPermit);
    }
  }

  /**
   * What a claim got.
   *
   * @param more whether another claim may find more at once
   * @param pauseNanos how long to wait before claiming again in any case
   * @param nextDueAt when a waiting message is due, or {@link Times#NEVER} if that is not known
   * @param finishedGroups groups that the next claim must look at
   * @param madeReady whether messages became ready, which other consumers may want
   */
  record Result(
      List<Claim> claims,
      boolean more,
      long pauseNanos,
      long nextDueAt,
      Set<Long> finishedGroups,
      boolean madeReady) {}
}
