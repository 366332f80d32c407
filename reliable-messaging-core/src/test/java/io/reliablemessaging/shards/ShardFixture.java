package io.reliablemessaging.shards;

import static io.reliablemessaging.shards.ShardedShop.withTables;

import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** The databases of one test. */
abstract class ShardFixture {

  final Router tenants = new Router();
  final List<TestDatabase> databases = new ArrayList<>();

  @AfterEach
  void closeDatabases() {
    databases.forEach(TestDatabase::close);
  }

  TestDatabase database(TestStore store) {
    TestDatabase database = TestDatabase.create(store);
    databases.add(database);
    return database;
  }

  void addShards(String... names) {
    for (String name : names) {
      tenants.add(name, withTables(database(TestStore.POSTGRESQL).dataSource()));
    }
  }
}
