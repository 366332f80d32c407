package io.reliablemessaging.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;

/** A loopback port that this JVM holds until it ends, and on which nothing ever answers. */
public final class SilentTarget {

  private static final ServerSocket SOCKET = bind();

  private SilentTarget() {}

  /** A {@code target.url} for a transfer queue whose messages are to stay where they are. */
  public static String url() {
    return "http://127.0.0.1:" + SOCKET.getLocalPort();
  }

  private static ServerSocket bind() {
    try {
      var socket = new ServerSocket();
      socket.bind(new InetSocketAddress("127.0.0.1", 0));
      return socket;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
