package io.reliablemessaging.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Relays loopback connections to a test's server, and breaks them on demand. */
public final class TcpProxy implements AutoCloseable {

  /** Sees what passes on one connection, a byte to a character. */
  public interface Tap {
    /** Returns false to cut the connection in place of passing the bytes on. */
    boolean pass(boolean toServer, String bytes);
  }

  private final String targetHost;
  private final int targetPort;
  private final ServerSocket listener;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private volatile CompletableFuture<Boolean> flowing = CompletableFuture.completedFuture(true);
  private volatile @Nullable Supplier<Tap> taps;

  private TcpProxy(String targetHost, int targetPort) {
    this.targetHost = targetHost;
    this.targetPort = targetPort;
    this.listener =
        Unchecked.call(() -> new ServerSocket(0, 200, InetAddress.getByName(ServerHome.LOOPBACK)));
    spawn(this::accept);
  }

  public static TcpProxy to(int loopbackPort) {
    return new TcpProxy(ServerHome.LOOPBACK, loopbackPort);
  }

  public static TcpProxy to(TestDatabase database) {
    return new TcpProxy(database.login().host(), database.login().port());
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Gives a tap to each connection from now on. */
  public void tap(Supplier<Tap> source) {
    taps = source;
  }

  /** Closes every open connection. New ones are still accepted. */
  public void cut() {
    sockets.forEach(this::discard);
  }

  /** Holds back all bytes, of new connections too, until {@link #thaw()}. */
  public synchronized void freeze() {
    if (flowing.isDone()) {
      flowing = new CompletableFuture<>();
    }
  }

  public synchronized void thaw() {
    flowing.complete(true);
  }

  @Override
  public void close() {
    discard(listener);
    cut();
    thaw();
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        connect(listener.accept());
      } catch (IOException e) {
        // Either the proxy is closed, or the target is down and the client has been dropped.
      }
    }
  }

  private void connect(Socket client) throws IOException {
    try {
      Socket target = new Socket(targetHost, targetPort);
      sockets.add(client);
      sockets.add(target);
      Supplier<Tap> source = taps;
      Tap tap = source == null ? null : source.get();
      spawn(() -> relay(client, target, tap, true));
      spawn(() -> relay(target, client, tap, false));
    } catch (IOException e) {
      discard(client);
      throw e;
    }
  }

  private void relay(Socket from, Socket to, @Nullable Tap tap, boolean toServer) {
    byte[] buffer = new byte[32 * 1024];
    try {
      to.setTcpNoDelay(true);
      InputStream in = from.getInputStream();
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        flowing.join();
        if (tap != null && !tap.pass(toServer, new String(buffer, 0, count, ISO_8859_1))) {
          break;
        }
        to.getOutputStream().write(buffer, 0, count);
      }
    } catch (IOException e) {
      // One side is gone, and the other is closed below.
    }
    flowing.join();
    discard(from);
    discard(to);
  }

  private void discard(AutoCloseable socket) {
    sockets.removeIf(socket::equals);
    try {
      socket.close();
    } catch (Exception e) {
      // It is of no further use either way.
    }
  }

  private static void spawn(Runnable task) {
    Thread thread = new Thread(task, "tcp-proxy");
    thread.setDaemon(true);
    thread.start();
  }
}
