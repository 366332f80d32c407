package io.reliablemessaging.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reliablemessaging.BrokerType;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.Ports;
import io.reliablemessaging.testing.Scratch;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

final class Artemis extends TestBroker {

  private static final String END = "end of what was stored";

  private final Path home = Scratch.directory("artemis");
  private final String url = "tcp://127.0.0.1:" + Ports.free();
  private ChildJvm jvm = launch();

  public static void main(String[] urlAndHome) throws Exception {
    var configuration = new ConfigurationImpl();
    configuration.setBrokerInstance(new File(urlAndHome[1]));
    configuration
        .addAcceptorConfiguration("tcp", urlAndHome[0])
        .setSecurityEnabled(false)
        .setJMXManagementEnabled(false)
        .setMaxDiskUsage(-1)
        .setJournalType(JournalType.NIO);
    new EmbeddedActiveMQ().setConfiguration(configuration).start();
    System.out.println("Artemis has started");
    Thread.currentThread().join();
  }

  private ChildJvm launch() {
    ChildJvm child = ChildJvm.start(List.of("-Xmx1g"), Artemis.class, url, home.toString());
    child.awaitLine("Artemis has started");
    return child;
  }

  @Override
  BrokerType type() {
    return BrokerType.JMS;
  }

  @Override
  List<String> properties() {
    return List.of(
        "rm.primary=true", "spring.artemis.mode=native", "spring.artemis.broker-url=" + url);
  }

  @Override
  String create() {
    return newName();
  }

  @Override
  List<Arrival> read(String name) throws JMSException {
    try (var factory = new ActiveMQConnectionFactory(url);
        JMSContext context = factory.createContext(JMSContext.DUPS_OK_ACKNOWLEDGE)) {
      context.createProducer().setPriority(0).send(context.createQueue(name), END);
      JMSConsumer consumer = context.createConsumer(context.createQueue(name));
      List<Arrival> all = new ArrayList<>();
      while (true) {
        Arrival one = arrival(consumer.receive(Application.PATIENCE.toMillis()));
        if (one.body().equals(END)) {
          return all;
        }
        all.add(one);
      }
    }
  }

  private static Arrival arrival(Message message) throws JMSException {
    Map<String, String> headers = new HashMap<>();
    for (Object name : Collections.list((Enumeration<?>) message.getPropertyNames())) {
      headers.put((String) name, message.getStringProperty((String) name));
    }
    Object body = message.getBody(Object.class);
    String text = body instanceof byte[] bytes ? new String(bytes, UTF_8) : String.valueOf(body);
    return new Arrival(headers.get("RM_MessageId"), headers.get("JMSXGroupID"), text, headers);
  }

  @Override
  void kill() {
    jvm.kill();
  }

  @Override
  void restart() {
    kill();
    jvm = launch();
  }
}
