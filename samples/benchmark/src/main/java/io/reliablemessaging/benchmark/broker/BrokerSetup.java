package io.reliablemessaging.benchmark.broker;

import io.reliablemessaging.benchmark.Database;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a broker is run.
 *
 * @param database where a JDBC store is; null for the broker's own journal
 * @param port the loopback port of a broker in its own JVM; 0 for one in process
 * @param bridgedQueues the queues that are forwarded to a second broker on {@code bridgePort}
 */
public record BrokerSetup(
    Path directory,
    @Nullable Database database,
    int port,
    int bridgePort,
    List<String> bridgedQueues,
    Duration bufferTimeout) {
  static final int POOL_SIZE = 32;

  static String loopback(int port) {
    return "tcp://127.0.0.1:" + port;
  }

  String url(String inProcess) {
    return port == 0 ? inProcess : loopback(port);
  }
}
