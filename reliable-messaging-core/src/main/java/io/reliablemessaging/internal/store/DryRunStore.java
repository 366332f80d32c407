package io.reliablemessaging.internal.store;

import org.jspecify.annotations.Nullable;

/** Keeps what dry runs have counted, so that any node can act on just that. */
public interface DryRunStore {

  /** Also forgets the dry runs that were counted before a time. */
  void save(long id, Counted counted, long forgetBefore);

  @Nullable Counted find(long id);

  /** The messages of a queue that a dry run counted at a time. The store does not read the ids. */
  @SuppressWarnings("ArrayRecordComponent")
  record Counted(long queueId, long at, byte[] messageIds) {}
}
