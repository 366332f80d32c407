package io.reliablemessaging.engine;

import io.reliablemessaging.testing.TestStore;

class EmbeddedStoreTest extends StoreContract {

  EmbeddedStoreTest() {
    super(TestStore.EMBEDDED);
  }
}
