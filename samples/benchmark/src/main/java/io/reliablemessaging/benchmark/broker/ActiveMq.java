package io.reliablemessaging.benchmark.broker;

import io.reliablemessaging.benchmark.Database;
import jakarta.jms.ConnectionFactory;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.store.PersistenceAdapter;
import org.apache.activemq.store.jdbc.JDBCPersistenceAdapter;
import org.apache.activemq.store.jdbc.adapter.MySqlJDBCAdapter;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;

final class ActiveMq implements Broker {
  private static final int ASYNC_WINDOW_BYTES = 1 << 20;

  private final BrokerSetup setup;

  ActiveMq(BrokerSetup setup) {
    this.setup = setup;
  }

  @Override
  public void start() throws Exception {
    BrokerService broker = new BrokerService();
    broker.setDataDirectoryFile(setup.directory().toFile());
    broker.setUseJmx(false);
    broker.setAdvisorySupport(false);
    broker.setUseShutdownHook(false);
    broker.setPersistenceAdapter(setup.database() == null ? kahaDb() : jdbc(setup.database()));
    if (setup.port() != 0) {
      broker.addConnector(BrokerSetup.loopback(setup.port()));
    }
    broker.start();
  }

  private PersistenceAdapter kahaDb() {
    // Together these spare each sync a write of file metadata; every send is still synced.
    System.setProperty("org.apache.activemq.kahaDB.files.skipMetadataUpdate", "true");
    KahaDBPersistenceAdapter store = new KahaDBPersistenceAdapter();
    store.setPreallocationStrategy("zeros");
    store.setDirectory(setup.directory().resolve("kahadb").toFile());
    return store;
  }

  private static PersistenceAdapter jdbc(Database database) {
    JDBCPersistenceAdapter store = new JDBCPersistenceAdapter();
    store.setDataSource(database.openPool(BrokerSetup.POOL_SIZE));
    store.setUseLock(false);
    if (database.isMariaDb()) {
      store.setAdapter(new MySqlJDBCAdapter());
    }
    return store;
  }

  @Override
  public ActiveMQConnectionFactory client() {
    ActiveMQConnectionFactory factory =
        new ActiveMQConnectionFactory(setup.url("vm://localhost?create=false"));
    factory.setCopyMessageOnSend(false);
    factory.setWatchTopicAdvisories(false);
    return factory;
  }

  @Override
  public ConnectionFactory asyncClient() {
    ActiveMQConnectionFactory factory = client();
    factory.setUseAsyncSend(true);
    factory.setProducerWindowSize(ASYNC_WINDOW_BYTES);
    return factory;
  }
}
