package io.reliablemessaging.testing;

import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A RabbitMQ broker from the local installation, which ends with this JVM. It, its Erlang
 * distribution and its own port mapper listen on free loopback ports.
 */
public final class RabbitServer implements AutoCloseable {

  /** The size of the largest message that it takes. */
  public static final int MAX_MESSAGE_BYTES = 1 << 20;

  /** The one on Debian's PATH is a wrapper that runs the system's own broker. */
  private static final Path PROGRAM = Path.of("/usr/lib/rabbitmq/bin/rabbitmq-server");

  private final ServerHome home = new ServerHome("rabbitmq", Map.of());
  private final List<String> command;
  private final Process portMapper;
  private Process broker;

  private RabbitServer() {
    int mapperPort = Ports.free();
    portMapper =
        home.serve(
            List.of("epmd", "-address", ServerHome.LOOPBACK, "-port", "" + mapperPort),
            "KILL",
            () -> probe(mapperPort));
    String settings =
        "listeners.tcp.1 = %s:%d%nmax_message_size = %d%n"
            .formatted(ServerHome.LOOPBACK, home.port(), MAX_MESSAGE_BYTES);
    command =
        List.of(
            "env",
            "HOME=" + home.resolve(""),
            "ERL_EPMD_PORT=" + mapperPort,
            "ERL_EPMD_ADDRESS=" + ServerHome.LOOPBACK,
            // For every Erlang process that the broker starts.
            "ERL_FLAGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}"
                + " +S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none",
            "RABBITMQ_NODENAME=rabbit@localhost",
            "RABBITMQ_DIST_PORT=" + Ports.free(),
            "RABBITMQ_CONF_ENV_FILE=" + home.write("rabbitmq-env.conf", ""),
            "RABBITMQ_CONFIG_FILE=" + home.write("rabbitmq.conf", settings),
            "RABBITMQ_ENABLED_PLUGINS_FILE=" + home.write("plugins", "[].\n"),
            "RABBITMQ_MNESIA_BASE=" + home.resolve("data"),
            "RABBITMQ_LOG_BASE=" + home.resolve("logs"),
            // The script then becomes the broker, so that a signal reaches that.
            "RUNNING_UNDER_SYSTEMD=true",
            PROGRAM.toString());
    broker = launch();
  }

  public static RabbitServer start() {
    if (!Files.isExecutable(PROGRAM)) {
      throw Prerequisite.missing("RabbitMQ installed on this machine");
    }
    return new RabbitServer();
  }

  private Process launch() {
    return home.serve(command, "KILL", () -> probe(home.port()));
  }

  private static void probe(int port) {
    Unchecked.call(
        () -> {
          new Socket(ServerHome.LOOPBACK, port).close();
          return port;
        });
  }

  public int port() {
    return home.port();
  }

  public void kill() {
    Processes.awaitExit(broker.destroyForcibly());
  }

  /** Kills it if it runs, and starts it on the same ports and files. */
  public void restart() {
    kill();
    broker = launch();
  }

  @Override
  public void close() {
    kill();
    Processes.awaitExit(portMapper.destroyForcibly());
  }
}
