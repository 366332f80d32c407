package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.testing.TestStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.transaction.annotation.Transactional;

/** From another program, through a trigger and {@code rm_send}, to a listener. */
@Timeout(60)
class TriggerTest {

  record Order(int id, String customer) {}

  static final List<Order> got = new CopyOnWriteArrayList<>();

  static class Listener {
    @JmsListener(destination = "orders")
    @Transactional
    void on(Order order) {
      got.add(order);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRowFromPsqlReachesARecordListenerUnlessItIsRolledBack(boolean temporaryStore) {
    got.clear();
    try (App app = new App(Stack.jdbc(TestStore.POSTGRESQL))) {
      app.with("rm.store.temporary=" + temporaryStore).start(Listener.class);
      app.database.runInClient(
          """
          create table orders (id integer, customer text);
          create function order_placed() returns trigger language plpgsql as $$
          begin
            perform rm_send('orders', to_jsonb(new)::text, key => 'order-' || new.id);
            return null;
          end $$;
          create trigger placed after insert on orders for each row execute function order_placed();

          begin;
          insert into orders values (1, 'undone');
          rollback;
          insert into orders values (2, 'O''Hara');
          """);

      App.until(() -> !got.isEmpty());
      assertThat(got).containsExactly(new Order(2, "O'Hara"));
    }
  }
}
