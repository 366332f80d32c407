package io.reliablemessaging.internal.store.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.memory.SortedRows.Entry;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class SortedRowsTest {

  @Test
  void agreesWithATreeWhileItGrowsAndEmpties() {
    var random = new Random(1);
    var rows = new SortedRows();
    var tree = new TreeSet<RowKey>();
    for (int step = 0; step < 20_000; step++) {
      RowKey key = key(random.nextInt(5) - 2, 1 + random.nextInt(300));
      boolean growing = step / 5000 % 2 == 0;
      if (growing && tree.add(key)) {
        var row =
            new Row(key, 0, 0, 0, 0, 0, null, 0, Labels.NONE, false, History.NONE, null, null);
        rows.add(new Entry(row, 0));
      } else {
        key = step % 3 == 0 && !tree.isEmpty() ? tree.first() : key;
        assertThat(rows.remove(key) != null).isEqualTo(tree.remove(key));
      }
      long place = key.place();
      assertThat(rows.size()).isEqualTo(tree.size());
      RowKey last = tree.floor(key(place, Long.MAX_VALUE));
      assertThat(rows.lastId(place))
          .isEqualTo(last != null && last.place() == place ? last.id() : 0);
      if (step % 20 == 0) {
        assertThat(rows.countAfter(place)).isEqualTo(tree.tailSet(key(place + 1, 0)).size());
        assertThat(rows.between(place, key.id(), place + 1, 200))
            .map(entry -> entry.row().key())
            .isEqualTo(tree.subSet(key, key(place + 2, 0)).stream().limit(200).toList());
      }
    }
    assertThat(tree).isEmpty();
  }

  private static RowKey key(long place, long id) {
    return new RowKey(id, null, State.READY, 1, place, 0, 1);
  }
}
