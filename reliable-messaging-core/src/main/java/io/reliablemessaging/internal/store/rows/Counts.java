package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.State;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Counts of rows, for {@link Inspection} and {@link MessageStore#usage}. Each is one statement, so
 * that a message which changes state meanwhile is counted once.
 */
public interface Counts {

  Inspection.Undelivered undelivered(long queueId, long now, int limit);

  Inspection.Tally inState(State state, long queueId, int limit);

  Map<Long, Long> byOrigin(long queueId, int limit);

  List<Inspection.Holder> holders(long queueId);

  MessageStore.Usage usage(@Nullable String system, long queueId);

  long bytes(long enough);
}
