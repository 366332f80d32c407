package io.reliablemessaging.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/** Finds loopback ports for servers that a test starts. */
public final class Ports {

  private Ports() {}

  /** Keeps below the ephemeral range, where a client could take the port during a restart. */
  public static int free() {
    for (int attempt = 1; ; attempt++) {
      int port = ThreadLocalRandom.current().nextInt(20_000, 32_000);
      try (var socket = new ServerSocket(port, 1, InetAddress.getByName(ServerHome.LOOPBACK))) {
        return socket.getLocalPort();
      } catch (IOException e) {
        if (attempt == 100) {
          throw new IllegalStateException("Found no free port on " + ServerHome.LOOPBACK, e);
        }
      }
    }
  }
}
