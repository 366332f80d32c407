package io.reliablemessaging.deployment;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.Unchecked;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** An application that sends in its transactions and uses their connections itself. */
final class Sales implements AutoCloseable {

  static final String QUEUE = "sales";

  interface Work {
    void run(Connection connection) throws Exception;
  }

  final JdbcTemplate jdbc;
  final ReliableMessagingConnectionFactory node;
  private final DataSource dataSource;
  private final JmsTemplate jms;

  Sales(DataSource dataSource) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setType(ReliableMessagingSettings.Store.Type.DATASOURCE);
    this.dataSource = dataSource;
    node = new ReliableMessagingConnectionFactory(settings, dataSource);
    jdbc = new JdbcTemplate(dataSource);
    jms = new JmsTemplate(node);
    jms.setReceiveTimeout(30_000);
  }

  void inTransaction(Work work) {
    new TransactionTemplate(new JdbcTransactionManager(dataSource))
        .executeWithoutResult(
            status ->
                Unchecked.call(
                    () -> {
                      work.run(DataSourceUtils.getConnection(dataSource));
                      return null;
                    }));
  }

  void send(Object body) {
    jms.convertAndSend(QUEUE, body);
  }

  /** Takes all that was committed before this call. */
  List<Object> drain() {
    send("end");
    List<Object> bodies = new ArrayList<>();
    for (Object body = next(); !body.equals("end"); body = next()) {
      bodies.add(body);
    }
    return bodies;
  }

  private Object next() {
    return jms.receiveAndConvert(QUEUE);
  }

  @Override
  public void close() {
    node.close();
  }
}
