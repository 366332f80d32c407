package io.reliablemessaging.testing;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** PgBouncer in transaction mode, in front of the server of a PostgreSQL test database. */
public final class PgBouncer implements AutoCloseable {

  private final int port;
  private final Process process;

  private PgBouncer(int port, Process process) {
    this.port = port;
    this.process = process;
  }

  public static PgBouncer inFrontOf(TestDatabase database) {
    Path program = Prerequisite.program("pgbouncer");
    Login server = database.login();
    ServerHome home = new ServerHome("pgbouncer", Map.of());
    home.write("users", "\"%s\" \"%s\"%n".formatted(server.username(), server.password()));
    String configuration =
        """
        [databases]
        * = host=%s port=%d
        [pgbouncer]
        listen_addr = %s
        listen_port = %d
        unix_socket_dir =
        auth_type = plain
        auth_file = users
        pool_mode = transaction
        ignore_startup_parameters = extra_float_digits
        """
            .formatted(server.host(), server.port(), ServerHome.LOOPBACK, home.port());
    List<String> command =
        List.of(program.toString(), home.write("pgbouncer.ini", configuration).toString());
    return new PgBouncer(
        home.port(), home.serve(command, "KILL", server.atLocalPort(home.port())::ping));
  }

  /** The port to give to {@link TestDatabase#through(int)}. */
  public int port() {
    return port;
  }

  @Override
  public void close() {
    Processes.awaitExit(process.destroyForcibly());
  }
}
