package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.MessageStoreContract;
import io.reliablemessaging.internal.store.rows.RowStore;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;

class MemoryStoreTest extends MessageStoreContract {

  @AutoClose private final TestDatabase database = TestDatabase.create(TestStore.EMBEDDED);

  @Override
  protected TestDatabase database() {
    return database;
  }

  @Override
  protected MessageStore messages() {
    var table = new MemoryTable(clock, 64 << 20, new AtomicLong());
    return ((RowStore) durable.messages()).beside(table, Duration.ofSeconds(1));
  }
}
