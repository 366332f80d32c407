package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.MessageStore;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The message table of one store, and the transactions on it. */
public interface Table {

  /** How a piece of work uses the store. */
  enum Mode {
    /** All its changes commit together. */
    TRANSACTION,
    /** Its changes need not commit together, which saves a round trip. */
    STATEMENT,
    READ,
    /** A read whose cost follows the backlog, so a short statement time-out does not apply. */
    SLOW_READ,
    /** Background work that must get done even under a short statement time-out. */
    SLOW_TRANSACTION,

    /** A transaction that may have to rewrite the whole backlog. */
    MIGRATION;

    public boolean reads() {
      return this == READ || this == SLOW_READ;
    }

    public boolean isSlow() {
      return this == SLOW_READ || this == SLOW_TRANSACTION;
    }
  }

  /** What a table can do, or needs. */
  enum Trait {
    /** See {@link MessageStore#isDurable()}. */
    DURABLE,
    /** See {@link MessageStore#isExclusive()}. */
    EXCLUSIVE,
    /** It can hold {@link Bundles}, whose messages need ids that are set aside. */
    BUNDLES,
    /** Each insert of {@link Rows} into this system is atomic with no transaction around it. */
    ATOMIC_INSERT,
    /**
     * Deleted rows slow a scan from the head of a queue, so claims need {@link Bounds}. Turns are
     * drawn from the sequence of ids.
     */
    SLOW_HEAD
  }

  /** Calls must not nest: connections are few. */
  <T extends @Nullable Object> T use(Mode mode, Function<Rows, T> work);

  boolean has(Trait trait);

  /** See {@link MessageStore#now()}. */
  long now();

  /** Changes whenever ids may be given out again, which ends all that is known of them. */
  default long epoch() {
    return 0;
  }

  /** Is told whenever new messages have been stored. */
  default void appended() {}

  /** See {@link MessageStore#refusal()}. */
  default @Nullable String refusal() {
    return null;
  }

  /**
   * The open transactions that may yet commit a row with an id below one that the caller has seen.
   * Naming more is harmless, as long as each has the same name whenever it is named.
   */
  default Set<Long> openTransactions() {
    return Set.of();
  }

  /** Null unless {@link #openTransactions} leaves some out. */
  default @Nullable Horizon horizon(long queueId) {
    return null;
  }

  /** The id up to which a queue has no row that may yet commit. One thread at a time uses it. */
  interface Horizon {

    long id();

    /** Whether {@link #follow} has work to do even if no new row was seen. */
    boolean isDue();

    /** Moves towards an id that was seen committed. False asks for all rows to be read again. */
    boolean follow(long seenId);
  }
}
