package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.core.JdbcTemplate;

/** How a node leaves a database that answers. */
class ClosingTest {

  @AutoClose private final TestNodes nodes = new TestNodes(TestStore.POSTGRESQL);

  @Test
  void closingLetsWorkFinishAndLogsNoWarning() throws Exception {
    var root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    var events = new ListAppender<ILoggingEvent>();
    events.start();
    root.addAppender(events);
    try {
      Engine engine = nodes.start();
      var jdbc = new JdbcTemplate(nodes.database.dataSource());
      jdbc.execute(
          """
          CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(0.2); RETURN NEW; END';
          CREATE TRIGGER slow BEFORE INSERT ON rm_message FOR EACH ROW EXECUTE FUNCTION slow()
          """);
      var sent =
          new FutureTask<>(
              () -> {
                send(engine, "q", "text");
                return true;
              });
      new Thread(sent).start();
      String sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
      await()
          .pollInterval(Duration.ofMillis(5))
          .until(() -> sent.isDone() || jdbc.queryForObject(sleeping, Long.class) > 0);
      engine.close();
      assertThat(sent.get()).isTrue();
    } finally {
      root.detachAppender(events);
    }
    assertThat(events.list)
        .filteredOn(event -> event.getLevel().isGreaterOrEqual(Level.WARN))
        .isEmpty();
  }

  @Test
  void anInterruptedThreadStillGivesTheNodesMessagesBack() throws Exception {
    Engine other = nodes.start();
    Engine engine = nodes.start();
    send(engine, "q", "held");
    new Client(engine, "q").receive();
    Thread.currentThread().interrupt();
    engine.close();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(count(other, "q", State.READY)).isEqualTo(1);
  }
}
