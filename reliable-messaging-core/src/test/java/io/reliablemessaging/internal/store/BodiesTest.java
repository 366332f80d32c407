package io.reliablemessaging.internal.store;

import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;

/** {@code BinaryLogTest} has MariaDB's turn. H2 keeps each body in its message's row. */
class BodiesTest {

  abstract static class On extends BodiesContract {

    @AutoClose private final TestDatabase database;

    On(TestStore store) {
      database = TestDatabase.create(store);
    }

    @Override
    protected TestDatabase database() {
      return database;
    }
  }

  @Nested
  class Postgres extends On {
    Postgres() {
      super(TestStore.POSTGRESQL);
    }
  }

  @Nested
  class Embedded extends On {
    Embedded() {
      super(TestStore.EMBEDDED);
    }
  }
}
