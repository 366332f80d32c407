package io.reliablemessaging.internal.engine;

import io.reliablemessaging.testing.TestStore;

class H2StoreTest extends StoreContract {

  H2StoreTest() {
    super(TestStore.H2);
  }
}
