package io.reliablemessaging.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.Keys.WideKey;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Table;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import io.reliablemessaging.testing.TestStore;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Cases that sends and receives reach too seldom to be tested through them. */
class JdbcRowsTest {

  @ParameterizedTest
  @EnumSource
  void twoDeduplicationIdsWithOneKeyDoNotFailTheirClaim(TestStore store) {
    try (var nodes = new TestNodes(store)) {
      Map<WideKey, Long> opened =
          Map.of(new WideKey(7, 1), Long.MAX_VALUE, new WideKey(7, 2), Long.MAX_VALUE);
      Map<WideKey, Long> stored =
          RowProbe.table(nodes.start())
              .use(
                  Mode.TRANSACTION,
                  rows -> {
                    rows.gates().replaceWindows(1, List.of(), opened);
                    return rows.gates().windows(List.of(7L));
                  });
      assertThat(stored).hasSize(1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRowThatHasMovedWithinItsStateIsNotFoundAtItsOldPlace(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine engine = nodes.start();
      TestNodes.send(engine, TestNodes.message("q", "later", 4, 0, 3_600_000));
      long queueId = engine.store().messages().heads(State.DELAYED, State.DELAYED).get(0).queueId();
      Table table = RowProbe.table(engine);
      RowKey key =
          table.use(
              Mode.READ, rows -> rows.range(State.DELAYED, queueId, 0, Long.MAX_VALUE, 1).get(0));
      var stale = new RowKey(key.id(), null, key.state(), queueId, key.place() - 1, key.size(), 1);

      List<Row> here = table.use(Mode.TRANSACTION, rows -> rows.lock(List.of(key), 0, false));
      List<Row> gone = table.use(Mode.TRANSACTION, rows -> rows.lock(List.of(stale), 0, false));
      assertThat(here).hasSize(1);
      assertThat(gone).isEmpty();
    }
  }
}
