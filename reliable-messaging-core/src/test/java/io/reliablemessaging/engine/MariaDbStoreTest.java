package io.reliablemessaging.engine;

import io.reliablemessaging.testing.TestStore;

class MariaDbStoreTest extends StoreContract {

  MariaDbStoreTest() {
    super(TestStore.MARIADB);
  }
}
