package io.reliablemessaging.boot.listener;

import io.reliablemessaging.testing.TestStore;
import java.util.stream.Stream;

/** One way that an application reaches its database. */
record Stack(TestStore store, boolean jpa, boolean autoCommit, boolean lazy, boolean observed) {

  static Stack jdbc(TestStore store) {
    return new Stack(store, false, true, false, false);
  }

  /** Each manager meets each value of every other choice. Every database comes at least once. */
  static Stream<Stack> all() {
    Stream<Stack> others =
        Stream.of(jdbc(TestStore.MARIADB), new Stack(TestStore.H2, true, false, false, false));
    return Stream.concat(
            TestStore.databases()
                .flatMap(
                    store ->
                        Stream.of(
                            jdbc(store),
                            new Stack(store, false, false, true, true),
                            new Stack(store, true, true, true, true),
                            new Stack(store, true, false, false, false))),
            others)
        .distinct();
  }
}
