package io.reliablemessaging.internal.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.testing.TestStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

class SqlSendTransferTest {

  @Test
  void aMessageFromSqlTravelsInTheBinaryEncoding() throws Exception {
    List<Byte> versions = new CopyOnWriteArrayList<>();
    try (var systems = new TwoSystems(TestStore.POSTGRESQL)) {
      systems.way =
          (authorization, body) -> {
            Request.decode(body).entries().forEach(entry -> versions.add(entry.data()[0]));
            return systems.direct.handle(authorization, body);
          };
      Engine near = systems.startNear();
      new JdbcTemplate(systems.nearNodes.database.dataSource())
          .execute("select rm_send('out', n::text, tenant => 'acme') from generate_series(0, 2) n");

      TwoSystems.awaitForwarded(near, 3);
      assertThat(systems.arrived()).isEqualTo(TwoSystems.numbers(3));
      assertThat(versions).containsOnly((byte) 1);
    }
  }
}
