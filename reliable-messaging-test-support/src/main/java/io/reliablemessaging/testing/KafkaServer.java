package io.reliablemessaging.testing;

import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A Kafka broker in a JVM of its own, on free loopback ports. It makes topics on first use, with
 * four partitions, and ends with this JVM. The class path needs {@code kafka_2.13}.
 */
public final class KafkaServer implements AutoCloseable {

  private static final String STARTED = "Kafka Server started";

  private static final String SETTINGS =
      """
      process.roles=broker,controller
      node.id=1
      listeners=PLAINTEXT://%1$s,CONTROLLER://%2$s
      advertised.listeners=PLAINTEXT://%1$s,CONTROLLER://%2$s
      controller.listener.names=CONTROLLER
      controller.quorum.voters=1@%2$s
      log.dirs=%3$s
      num.partitions=4
      offsets.topic.num.partitions=1
      offsets.topic.replication.factor=1
      group.initial.rebalance.delay.ms=0
      log.cleaner.dedupe.buffer.size=2097152
      # A broker that was killed can register again only when its session has ended.
      broker.heartbeat.interval.ms=500
      broker.session.timeout.ms=3000
      """;

  private static final String LOGGING =
      """
      <configuration>
        <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
          <encoder><pattern>%level %message%n</pattern></encoder>
        </appender>
        <logger name="kafka.server.KafkaRaftServer" level="INFO"/>
        <root level="WARN"><appender-ref ref="out"/></root>
      </configuration>
      """;

  private final String address = ServerHome.LOOPBACK + ":" + Ports.free();
  private final Path home = Scratch.directory("kafka");
  private final List<String> jvmOptions;
  private ChildJvm jvm;

  private KafkaServer(List<String> options) {
    String controller = ServerHome.LOOPBACK + ":" + Ports.free();
    write("server.properties", SETTINGS.formatted(address, controller, home.resolve("data")));
    String logging = "-Dlogback.configurationFile=" + write("logback.xml", LOGGING);
    jvmOptions = Stream.concat(Stream.of(logging), options.stream()).toList();
    jvm = launch();
  }

  /** The options override those of {@link ChildJvm}. */
  public static KafkaServer start(String... jvmOptions) {
    return new KafkaServer(List.of(jvmOptions));
  }

  private Path write(String name, String text) {
    return Unchecked.call(() -> Files.writeString(home.resolve(name), text));
  }

  private ChildJvm launch() {
    String settings = home.resolve("server.properties").toString();
    ChildJvm child = ChildJvm.start(jvmOptions, Main.class, settings);
    child.awaitLine(STARTED);
    return child;
  }

  /** For {@code bootstrap.servers}. */
  public String address() {
    return address;
  }

  /** Kills it if it runs, and starts it on the same ports and files. */
  public void restart() {
    close();
    jvm = launch();
  }

  /** Kills it. */
  @Override
  public void close() {
    jvm.kill();
  }

  /** Calls Kafka by name, so that modules with no use for it need not have it. */
  public static final class Main {

    private Main() {}

    public static void main(String[] settings) throws ReflectiveOperationException {
      String[] format = {"format", "-g", "-t", "cmVsaWFibGUtbWVzc2FnZQ", "-c", settings[0]};
      Class.forName("kafka.tools.StorageTool")
          .getMethod("execute", String[].class, PrintStream.class)
          .invoke(null, format, System.out);
      Class.forName("kafka.Kafka")
          .getMethod("main", String[].class)
          .invoke(null, (Object) settings);
    }
  }
}
