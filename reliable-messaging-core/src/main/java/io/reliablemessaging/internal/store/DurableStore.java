package io.reliablemessaging.internal.store;

import io.reliablemessaging.Diagnosis;
import java.sql.Connection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A database that holds messages, and all else that the nodes share. */
public interface DurableStore extends AutoCloseable {

  /** The kind of store, as the endpoint names it. */
  String type();

  /** Where the store is, without credentials. */
  String location();

  MessageStore messages();

  QueueStore queues();

  NodeStore nodes();

  TransferStore transfers();

  DryRunStore dryRuns();

  /** Works in the application's open transaction, and leaves that to end it. */
  Joined join(Connection connection);

  /** Whether joined steps can wait for the commit. If not, each is a statement of its own. */
  boolean joinsAtCommit();

  /** Makes a commit of the application's durable, where the database does not do so itself. */
  void syncJoinedCommit();

  /**
   * Looks for what can go wrong in a store with no statement failing, and mends what it can.
   * Returns a number that changes when the catalog does, or when the tables are emptied.
   */
  long check();

  /** Changes when the store was emptied, or its ids went back. */
  long epoch();

  /** Says that the store was emptied. */
  void beginEpoch();

  /** Tries the store, and returns its {@link Fault} if it has one. Throws if it does not answer. */
  Diagnosis.@Nullable Problem fault();

  List<Snapshot> snapshots();

  /**
   * Something that keeps the database from removing deleted messages.
   *
   * @param horizon what it holds on to
   * @param millis for how long, or 0 where the server does not tell, as for another user's session
   */
  record Snapshot(String holder, String horizon, long millis) {}

  /** Only for a store that was opened through a {@link ShardRoute}. */
  ShardStore shard();

  /** Drops the tables of a temporary store. */
  void dropIfTemporary();

  @Override
  void close();

  /**
   * The steps that the provider takes in a transaction of the application's. They may be written as
   * late as its commit, which fails if they do.
   */
  interface Joined {

    /** Takes no lock that anyone waits for. */
    void append(List<Batch.Append> appends);

    /**
     * Returns whether all the claims were still held, as far as the transaction can see. If they
     * are required, it may instead be the commit that fails, with a {@link ClaimLostException} as a
     * cause.
     */
    boolean settle(Settlement settlement);

    /** Runs now, after the steps that wait. Its messages stay locked, and claims pass them. */
    KeyChange.Result change(KeyChange change);

    /** Writes the steps that still wait. */
    void flush();
  }
}
