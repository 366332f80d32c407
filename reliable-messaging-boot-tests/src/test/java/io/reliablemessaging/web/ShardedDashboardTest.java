package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueShards;
import io.reliablemessaging.testing.TcpProxy;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import io.reliablemessaging.testing.ThreadShard;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.openqa.selenium.Keys;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

@ExtendWith(Browser.Shared.class)
class ShardedDashboardTest {

  private static final String ACME = "<i>acme & co";
  private static final String GLOBEX = "globex";
  private static final String DOWN = "initech";

  static class Tenants extends ThreadShard implements QueueShards, AutoCloseable {

    private final TestDatabase acme = TestDatabase.create(TestStore.POSTGRESQL);
    private final TestDatabase globex = TestDatabase.create(TestStore.POSTGRESQL);
    private final TcpProxy brokenCable = TcpProxy.to(globex);

    @Bean
    DataSource dataSource() {
      brokenCable.tap(() -> (toServer, bytes) -> false);
      var unreachable = new DriverManagerDataSource(globex.through(brokenCable.port()).url());
      return new Router(
          this, Map.of(ACME, acme.dataSource(), GLOBEX, globex.dataSource(), DOWN, unreachable));
    }

    @Override
    public Collection<String> names() {
      return List.of(ACME, GLOBEX, DOWN);
    }

    @Override
    public void close() {
      brokenCable.close();
      acme.close();
      globex.close();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SERVLET", "REACTIVE"})
  void aShardIsChosenForFiguresAndActionsAndIsNamedWhenDown(
      WebApplicationType stack, Browser browser) {
    try (WebApp app =
        new WebApp(
            stack,
            List.of(Tenants.class),
            "rm.store.temporary=false",
            "management.endpoint.queues.access=unrestricted",
            "management.endpoint.queues.show-values=always")) {
      Tenants tenants = app.bean(Tenants.class);
      QueueClient client = app.bean(QueueClient.class);
      tenants.runIn(ACME, () -> client.to("orders").sendAll(List.of("a", "b")));
      tenants.runIn(GLOBEX, () -> client.to("orders").key("order-17").send("c"));
      browser.open(app.url() + "/actuator/queues/dashboard");
      browser.awaitText(".tile", "Pending\n3");
      browser.press("/", "order-17", Keys.ENTER);
      browser.awaitText(".match", "shard globex");

      browser.click(".match h2 a", "orders");
      browser.click("button", "Purge all");
      browser.awaitText("dialog", "Purge 3 messages?", "all shards that are up");
      browser.click("dialog button", "Cancel");
      browser.choose("#shard select", ACME);
      browser.awaitText(".tile", "Pending\n2");
      browser.click("button", "Purge all");
      browser.awaitText("dialog", "Purge 2 messages?", ACME);
      browser.click("dialog button", "Purge 2");
      browser.awaitText("#toasts .good", "Purged 2 messages");
      assertThat(app.bean(QueueAdmin.class).describe("orders").status().pending()).isOne();

      browser.choose("#shard select", "All shards");
      browser.awaitText(".notice.bad", "Shard 'initech' is down");
      browser.click("main a", "Queues");
      browser.click(".shards a", "initech is down");
      browser.awaitText("#offline", "the database of shard initech does not answer");
      browser.choose("#shard select", "All shards");
      browser.awaitText("#live", "Live");
      browser.leave();
      assertThat(browser.errors()).allMatch(error -> error.contains("status of 503"));
    }
  }
}
