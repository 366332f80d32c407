package io.reliablemessaging.internal.engine;

import io.reliablemessaging.testing.TestStore;

class PostgresStoreTest extends StoreContract {

  PostgresStoreTest() {
    super(TestStore.POSTGRESQL);
  }
}
