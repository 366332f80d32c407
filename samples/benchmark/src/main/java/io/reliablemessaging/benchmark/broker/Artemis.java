package io.reliablemessaging.benchmark.broker;

import jakarta.jms.ConnectionFactory;
import java.util.List;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.core.config.BridgeConfiguration;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.config.storage.DatabaseStorageConfiguration;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServers;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

final class Artemis implements Broker {
  private static final String IN_PROCESS = "vm://0";

  private final BrokerSetup setup;

  Artemis(BrokerSetup setup) {
    this.setup = setup;
  }

  @Override
  public void start() throws Exception {
    Configuration near = configuration("near", setup.url(IN_PROCESS));
    if (setup.database() != null) {
      DatabaseStorageConfiguration store = new DatabaseStorageConfiguration();
      store.setDataSource(setup.database().openPool(BrokerSetup.POOL_SIZE));
      store.setJdbcJournalSyncPeriodMillis(1);
      near.setStoreConfiguration(store);
    }
    if (!setup.bridgedQueues().isEmpty()) {
      startFarEnd(near);
    }
    launch(near);
  }

  private void startFarEnd(Configuration near) throws Exception {
    String url = BrokerSetup.loopback(setup.bridgePort());
    Configuration far = configuration("far", url);
    near.addConnectorConfiguration("far", url);
    for (String queue : setup.bridgedQueues()) {
      near.addQueueConfiguration(QueueConfiguration.of(queue).setRoutingType(RoutingType.ANYCAST));
      far.addQueueConfiguration(QueueConfiguration.of(queue).setRoutingType(RoutingType.ANYCAST));
      near.getBridgeConfigurations()
          .add(
              new BridgeConfiguration()
                  .setName(queue)
                  .setQueueName(queue)
                  .setForwardingAddress(queue)
                  .setStaticConnectors(List.of("far"))
                  .setUseDuplicateDetection(true));
    }
    launch(far);
  }

  private Configuration configuration(String name, String url) throws Exception {
    Configuration configuration =
        new ConfigurationImpl()
            .setName(name)
            .setSecurityEnabled(false)
            .setJMXManagementEnabled(false)
            .setMaxDiskUsage(-1)
            .setJournalType(JournalType.NIO)
            .setJournalMinFiles(8)
            .setJournalBufferTimeout_NIO((int) setup.bufferTimeout().toNanos())
            .addAddressSetting(
                "#", new AddressSettings().setAutoDeleteQueues(false).setAutoDeleteAddresses(false))
            .addAcceptorConfiguration(name, url);
    configuration.setBrokerInstance(setup.directory().resolve(name).toFile());
    return configuration;
  }

  private static void launch(Configuration configuration) throws Exception {
    ActiveMQServer server = ActiveMQServers.newActiveMQServer(configuration);
    server.start();
    if (!server.isActive()) {
      throw new IllegalStateException("Artemis did not start; its log says why");
    }
  }

  @Override
  public ConnectionFactory client() {
    return factory(setup.url(IN_PROCESS));
  }

  @Override
  public ConnectionFactory farClient() {
    return factory(BrokerSetup.loopback(setup.bridgePort()));
  }

  private static ConnectionFactory factory(String url) {
    ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(url);
    factory.setCacheDestinations(true);
    return factory;
  }
}
