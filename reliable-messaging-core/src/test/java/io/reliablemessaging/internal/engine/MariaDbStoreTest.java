package io.reliablemessaging.internal.engine;

import io.reliablemessaging.testing.TestStore;

class MariaDbStoreTest extends StoreContract {

  MariaDbStoreTest() {
    super(TestStore.MARIADB);
  }
}
