package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSContext;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** One commit of 200,000 messages of 1 KB fits a small heap. */
@Tag("ci")
class LargeTransactionTest {

  private static final int MESSAGES = 200_000;

  static final class Child {

    private Child() {}

    public static void main(String[] arguments) {
      try (var pool = new HikariDataSource()) {
        pool.setJdbcUrl(arguments[1]);
        pool.setUsername(arguments[2]);
        pool.setPassword(arguments[3]);
        try (var sales = new Sales(pool)) {
          if (arguments[0].equals("joined")) {
            sales.inTransaction(connection -> sendAll(sales::send));
          } else {
            try (JMSContext context = sales.node.createContext(JMSContext.SESSION_TRANSACTED)) {
              var queue = context.createQueue(Sales.QUEUE);
              sendAll(body -> context.createProducer().send(queue, body));
              context.commit();
            }
          }
        }
      }
      System.out.println("all committed");
    }

    private static void sendAll(Consumer<byte[]> send) {
      var random = new Random(1);
      for (int i = 0; i < MESSAGES; i++) {
        byte[] body = new byte[1024];
        random.nextBytes(body);
        send.accept(body);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "POSTGRESQL, joined, 128m", "POSTGRESQL, session, 512m",
    "MARIADB, joined, 128m", "MARIADB, session, 512m"
  })
  void allAreStored(TestStore store, String way, String heap) {
    try (TestDatabase database = TestDatabase.create(store);
        ChildJvm child =
            ChildJvm.start(
                List.of("-Xmx" + heap, "-XX:+ExitOnOutOfMemoryError"),
                Child.class,
                way,
                database.url(),
                database.username(),
                database.password())) {
      child.awaitLine("all committed");

      assertThat(
              new JdbcTemplate(database.dataSource())
                  .queryForObject("SELECT sum(messages) FROM rm_message", int.class))
          .isEqualTo(MESSAGES);
    }
  }
}
